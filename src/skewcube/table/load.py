"""Any table, from memory or from files, as one Polars frame."""

import os
from typing import Any

import polars as pl

from skewcube.table.options import ReadOptions
from skewcube.table.reading.columns import convert
from skewcube.table.reading.frames import from_memory
from skewcube.table.reading.table import Table, Wanted, every_column

__all__ = ["Table", "load_column", "load_table"]


def load_table(data: Any, read: ReadOptions | None = None, wanted: Wanted | None = None) -> Table:
    """Read a whole table."""
    if isinstance(data, str | os.PathLike):
        parquet = str(data).endswith(".parquet")
        data = (pl.read_parquet if parquet else pl.read_csv)(data, glob=False)
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    return from_memory(data, read or ReadOptions(), wanted or every_column)


def load_column(values: Any, name: str) -> pl.Series:
    """A list, 1-D array or series, with the types that `load_table` gives."""
    return convert(values, name).series
