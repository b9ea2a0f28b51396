"""The same passes and counts on a Dask cluster."""
