"""Tables as parts that yield batches, so that one larger than memory can be read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from skewcube.table.load import Table, load_table
from skewcube.table.options import ReadOptions
from skewcube.table.reading.table import Wanted


class Part(Protocol):
    """Some of a source's rows. It can be pickled, and read any number of times."""

    @property
    def name(self) -> str: ...

    def batches(self) -> Iterator[Table]: ...


@dataclass(frozen=True)
class Source:
    """A table in parts. Every batch has the same columns and types."""

    parts: list[Part]
    streamed: bool
    notes: tuple[str, ...]
    size: int | None


@dataclass(frozen=True)
class _Loaded:
    name: str
    table: Table

    def batches(self) -> Iterator[Table]:
        yield self.table


def open_source(data: Any, read: ReadOptions | None = None, wanted: Wanted | None = None) -> Source:
    """Open a table for reading in batches."""
    table = load_table(data, read, wanted)
    return Source([_Loaded("the table", table)], False, table.notes, table.frame.height)
