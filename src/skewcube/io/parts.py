"""Runs of rows that can be sent to another process and read there, any number of times."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import polars as pl

from skewcube.io.columns import plain
from skewcube.io.files import blaming
from skewcube.io.frames import from_polars
from skewcube.io.grids import CellGrid
from skewcube.io.plan import GridPlan
from skewcube.io.table import Table, batch_rows, filled_out, nulls
from skewcube.runtime.forks import require_polars_threads


class Part(Protocol):
    """Some of a table's rows."""

    @property
    def name(self) -> str: ...

    def batches(self) -> Iterator[Table]: ...


Keys = Mapping[str, pl.Series]
"""The one value of each key=value folder above a file."""


def with_keys(frame: pl.DataFrame, keys: Keys, ordered: frozenset[str] = frozenset()) -> Table:
    columns = [key.new_from_index(0, frame.height).alias(name) for name, key in keys.items()]
    return Table(frame.hstack(columns) if columns else frame, ordered)


@dataclass(frozen=True)
class HeldPart:
    name: str
    table: Table

    def batches(self) -> Iterator[Table]:
        yield self.table


@dataclass(frozen=True)
class Source:
    """A table in parts. Every batch has the same columns and types, and there is at least one."""

    parts: list[Part]
    streamed: bool
    """False if the table is in memory, as one part with one batch."""
    notes: tuple[str, ...]
    size: int | None
    """The number of rows, where it is known."""

    @classmethod
    def holding(cls, name: str, table: Table) -> "Source":
        return cls([HeldPart(name, table)], False, table.notes, table.frame.height)


@dataclass(frozen=True)
class GridPart:
    name: str
    grid: CellGrid
    plan: GridPlan
    keys: Keys

    def batches(self) -> Iterator[Table]:
        for frame in self.plan.frames(self.grid):
            yield with_keys(frame, self.keys)


@dataclass(frozen=True)
class LazyPart:
    """A lazy frame, or a range of the rows of a file that Polars scans."""

    name: str
    frame: pl.LazyFrame
    schema: Mapping[str, Any]
    """The types to give. Null columns are not read."""
    rows: range | None = None
    keys: Keys = field(default_factory=dict)
    ordered: frozenset[str] = frozenset()

    def batches(self) -> Iterator[Table]:
        query = self._query()
        step = batch_rows(sum(dtype != pl.Null for dtype in self.schema.values()))
        with blaming(self.name):
            if self.rows is None:
                yield from map(self._table, query.collect_batches(chunk_size=step))
                return
            # Slices keep memory bounded: nothing is read ahead of the batch in hand.
            for start in self.rows[::step]:
                yield self._table(query.slice(start, min(step, self.rows.stop - start)).collect())

    def whole(self) -> Table:
        with blaming(self.name):
            return self._table(self._query().collect())

    def _query(self) -> pl.LazyFrame:
        require_polars_threads(self.name)
        places = {name: place for place, name in enumerate(self.frame.collect_schema())}
        used = [places[name] for name, dtype in self.schema.items() if dtype != pl.Null]
        # By place, since Polars takes some names for patterns. One column gives the height.
        return self.frame.select(pl.nth(used or [0])) if places else self.frame

    def _table(self, frame: pl.DataFrame) -> Table:
        def cast(column: pl.Series) -> pl.Series:
            dtype = self.schema[column.name]
            if column.dtype == dtype:
                return column
            if not column.count():
                return nulls(column.name, len(column), dtype)
            return plain(column).cast(dtype)

        used = [column for column in frame if self.schema.get(column.name, pl.Null) != pl.Null]
        columns = pl.DataFrame({column.name: cast(column) for column in used})
        full = filled_out(columns, list(self.schema), frame.height)
        return with_keys(from_polars(full).frame, self.keys, self.ordered)
