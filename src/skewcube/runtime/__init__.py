"""Threads, progress, optional packages and safe writing."""
