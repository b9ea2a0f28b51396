"""Files and frames, turned into columns and conditions."""
