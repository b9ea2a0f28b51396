"""Vectors and machine operations."""
