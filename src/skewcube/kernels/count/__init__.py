"""Counting encoded rows."""
