"""Passes over the rows, and counts that add over blocks of them."""
