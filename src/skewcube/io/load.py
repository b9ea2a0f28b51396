"""Any table, from memory or from files, as one Polars frame."""

from typing import Any

import polars as pl

from skewcube.errors import OptionError
from skewcube.io.columns import convert
from skewcube.io.frames import from_memory
from skewcube.io.opening import needs_reading, read_whole
from skewcube.io.options import ReadOptions
from skewcube.io.table import Table, Wanted, every_column

__all__ = ["Table", "load_column", "load_table", "settings"]

_DEFAULTS = ReadOptions()


def load_table(data: Any, read: ReadOptions | None = None, wanted: Wanted | None = None) -> Table:
    """Read a whole table: a frame, a dict of columns, an array, a path, or "-" for standard input.

    Columns for which `wanted` is false cannot stop the run, and may come back as all null.

    >>> load_table({"age": [31, None], 7: ["a", "nan"]}).frame.to_dict(as_series=False)
    {'age': [31, None], '7': ['a', 'nan']}
    """
    read, wanted = settings(read, wanted)
    return (read_whole if needs_reading(data) else from_memory)(data, read, wanted)


def load_column(values: Any, name: str) -> pl.Series:
    """A list, 1-D array or series, with the types that `load_table` gives.

    A declared category that is not text comes back as its values.

    >>> load_column([1, None, 0], "truth").to_list()
    [1, None, 0]
    """
    column = convert(values, name)
    if column.levels is None:
        return column.series
    return convert(column.levels, name).series.gather(column.series.to_physical())


def settings(read: ReadOptions | None, wanted: Wanted | None) -> tuple[ReadOptions, Wanted]:
    """The arguments of `load_table`, with their defaults."""
    if not isinstance(read, ReadOptions | None):
        raise OptionError(f"read must be a skewcube.ReadOptions, not a {type(read).__name__}.")
    return read or _DEFAULTS, wanted or every_column
