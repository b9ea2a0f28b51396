"""Files, frames and databases, as batches of rows."""
