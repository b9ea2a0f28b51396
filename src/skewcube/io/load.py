"""Any table, from memory or from files, as one Polars frame."""

from typing import Any

import polars as pl

from skewcube.io.columns import convert, decoded
from skewcube.io.options import ReadOptions
from skewcube.io.sources import opened, settings
from skewcube.io.table import Table, Wanted

__all__ = ["Table", "load_column", "load_table"]


def load_table(data: Any, read: ReadOptions | None = None, wanted: Wanted | None = None) -> Table:
    """Read a whole table: a frame, a dict of columns, an array, a path, or "-" for standard input.

    Columns for which `wanted` is false cannot stop the run, and may come back as all null.

    >>> load_table({"age": [31, None], 7: ["a", "nan"]}).frame.to_dict(as_series=False)
    {'age': [31, None], '7': ['a', 'nan']}
    """
    (table,) = opened(data, *settings(read, wanted), frugal=None).parts[0].batches()
    return table


def load_column(values: Any, name: str) -> pl.Series:
    """A list, 1-D array or series, typed as in `load_table`. A category gives its own values.

    >>> load_column([1, None, 0], "truth").to_list()
    [1, None, 0]
    """
    column = convert(values, name)
    return decoded(column.series, column.levels)
