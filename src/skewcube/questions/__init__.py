"""What is asked of a table, and how its rows become the sums that answer it."""
