"""Counts that add over blocks of rows."""
