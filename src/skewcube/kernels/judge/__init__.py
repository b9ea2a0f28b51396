"""From sums to findings."""
