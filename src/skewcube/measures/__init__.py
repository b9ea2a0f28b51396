"""What is asked of a table: each family's sums, scale, test, interval and words."""
