"""Anomaly scores from the sparse cubes that hold each row (Section 1.1 of the paper)."""
