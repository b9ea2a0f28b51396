"""A fairness audit: each protected group against a reference group."""
