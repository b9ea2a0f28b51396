"""Any table, from memory or from files, as one Polars frame."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import polars as pl

from skewcube.io.census import text_readings
from skewcube.io.columns import convert, decoded
from skewcube.io.grids import tidy
from skewcube.io.options import ReadOptions
from skewcube.io.readings import outline
from skewcube.io.sources import opened, settings
from skewcube.io.table import Table, Wanted

__all__ = ["Table", "load_column", "load_table", "with_cells_read"]


def load_table(data: Any, read: ReadOptions | None = None, wanted: Wanted | None = None) -> Table:
    """Read a whole table: a frame, a dict of columns, an array, a path, or "-" for standard input.

    Columns for which `wanted` is false cannot stop the run, and may come back as all null.

    >>> load_table({"age": [31, None], 7: ["a", "nan"]}).frame.to_dict(as_series=False)
    {'age': [31, None], '7': ['a', 'nan']}
    """
    (table,) = opened(data, *settings(read, wanted), frugal=None).parts[0].batches()
    return table


def with_cells_read(table: Table, names: Collection[str], read: ReadOptions | None) -> Table:
    """The table, with the text in these columns read as a CSV file's cells would be."""
    texts = [table.frame[name] for name in names if table.dtypes.get(name) == pl.String]
    if not texts:
        return table
    readings, _ = text_readings([texts], read or ReadOptions())
    columns = {own.name: readings[own.name].apply(tidy(own)) for own in texts}
    frame = pl.DataFrame({own.name: columns.get(own.name, own) for own in table.frame})
    return replace(table, frame=frame, words={**table.words, **outline(readings).words})


def load_column(values: Any, name: str) -> pl.Series:
    """A list, 1-D array or series, typed as in `load_table`. A category gives its own values.

    >>> load_column([1, None, 0], "truth").to_list()
    [1, None, 0]
    """
    column = convert(values, name)
    return decoded(column.series, column.levels)
