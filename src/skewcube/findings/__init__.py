"""The result of a search: masks, tables, saving and checking on new data."""
