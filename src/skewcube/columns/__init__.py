"""From batches of rows to bins and conditions."""
