"""Tables as parts that yield batches, so that one larger than memory can be read."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from skewcube.table.load import load_table, settings
from skewcube.table.options import ReadOptions
from skewcube.table.reading.datasets import Dataset, lazy_part
from skewcube.table.reading.parts import HeldPart, Part
from skewcube.table.reading.paths import is_files, list_files
from skewcube.table.reading.table import Wanted

__all__ = ["Part", "Source", "open_source"]


@dataclass(frozen=True)
class Source:
    """A table in parts. Every batch has the same columns and types, and there is at least one."""

    parts: list[Part]
    streamed: bool
    """False if the table is in memory, as one part with one batch."""
    notes: tuple[str, ...]
    size: int | None
    """The number of rows, where it is known."""


def open_source(
    data: Any, read: ReadOptions | None = None, wanted: Wanted | None = None, frugal: bool = True
) -> Source:
    """Open anything that `load_table` takes, for reading in batches.

    Unless `frugal`, a CSV file is loaded whole if the machine has ample memory for it.
    Streamed CSV files are read through once here, to fix their types from all rows.

    >>> source = open_source({"age": [31, 45]})
    >>> [batch.frame.height for part in source.parts for batch in part.batches()]
    [2]
    """
    read, wanted = settings(read, wanted)
    if isinstance(data, pl.LazyFrame):
        return Source([lazy_part(data, wanted)], True, (), None)
    if is_files(data):
        listing = list_files(data)
        dataset = Dataset(listing, read, wanted)
        if dataset.is_large(frugal):
            parts, notes, rows = dataset.parts()
            return Source(parts, True, notes, rows)
        name, table = listing.files[0].name, dataset.whole()
    else:
        name, table = "the table", load_table(data, read, wanted)
    return Source([HeldPart(name, table)], False, table.notes, table.frame.height)
