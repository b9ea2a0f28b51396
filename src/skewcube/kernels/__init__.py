"""Compiled loops: arrays in, arrays out. Nothing else imports Numba."""
