"""Files and frames of every kind, turned into one form of table."""
