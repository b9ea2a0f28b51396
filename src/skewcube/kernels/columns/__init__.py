"""Reading and binning columns."""
