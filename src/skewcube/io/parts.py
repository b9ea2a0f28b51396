"""Runs of rows that can be sent to another process and read there, any number of times."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import polars as pl

from skewcube.errors import InputError
from skewcube.io.files import File
from skewcube.io.table import Table

Frames = Callable[[], Iterable[pl.DataFrame]]


class Part(Protocol):
    """Some of a table's rows."""

    @property
    def name(self) -> str: ...

    def batches(self) -> Iterator[Table]: ...


@dataclass(frozen=True)
class HeldPart:
    name: str
    table: Table

    def batches(self) -> Iterator[Table]:
        yield self.table


@dataclass(frozen=True)
class FilePart:
    """Rows that are read anew in each pass."""

    name: str
    frames: Frames
    like: Table
    """What is known of the columns, whatever the rows."""
    keys: Sequence[pl.Series] = ()
    """The one value of each key=value folder above the file."""
    watched: File | None = None

    def batches(self) -> Iterator[Table]:
        self._check()
        for frame in self.frames():
            self._check()
            keys = [key.new_from_index(0, frame.height) for key in self.keys]
            yield replace(self.like, frame=frame.hstack(keys) if keys else frame)

    def _check(self) -> None:
        if self.watched and self.watched.has_changed():
            raise InputError(f"{self.name} changed while it was being read.")


@dataclass(frozen=True)
class Source:
    """A table in parts. Every batch has the same columns and types, and there is at least one."""

    parts: list[Part]
    streamed: bool
    """False if the table is in memory, as one part with one batch."""
    notes: tuple[str, ...] = ()
    size: int | None = None
    """The number of rows, where it is known."""

    @classmethod
    def holding(cls, name: str, table: Table) -> Source:
        return cls([HeldPart(name, table)], False, table.notes, table.frame.height)
