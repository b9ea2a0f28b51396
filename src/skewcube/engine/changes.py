"""What differs between two tables as wholes: their columns, their types and their size."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import polars as pl

from skewcube.columns.fields import Field
from skewcube.columns.items import item_type
from skewcube.columns.values import column_of
from skewcube.engine.feed import Feed
from skewcube.io.load import Table

ChangeKind = Literal["added", "removed", "retyped", "rows"]


@dataclass(frozen=True)
class Change:
    """A difference between two tables that no subgroup describes. It prints as a sentence."""

    kind: ChangeKind
    column: str | None
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class _Filled:
    """The values that are not missing, by column and side."""

    counts: Counter[tuple[str, int]] = field(default_factory=Counter)

    @classmethod
    def of(cls, names: Collection[str], table: Table, side: int) -> _Filled:
        counts: Counter[tuple[str, int]] = Counter()
        for name in names:
            column = column_of(table, name)
            blank = column.is_nan().sum() if column.dtype.is_float() else 0
            counts[name, side] = column.count() - int(blank)
        return cls(counts)

    def merge(self, other: _Filled) -> _Filled:
        return _Filled(self.counts + other.counts)


def shared_fields(feed: Feed, names: Sequence[Sequence[str]]) -> tuple[list[Field], list[Change]]:
    """One field for each column that two tables hold alike, and a change for each of the others.

    `names` holds the columns of each table that are to be compared.
    """
    current, baseline = (
        {name: Field.of(table, name) for name in own}
        for table, own in zip(feed.samples, names, strict=True)
    )
    changes = [
        Change("removed", name, f"Column {name!r} is gone: only the baseline has it.")
        for name in baseline
        if name not in current
    ] + [
        Change("added", name, f"Column {name!r} is new: only the current table has it.")
        for name in current
        if name not in baseline
    ]
    pairs = {name: (own, baseline[name]) for name, own in current.items() if name in baseline}
    joined = {name: _joined(*pair) for name, pair in pairs.items()}
    unlike = [name for name, own in joined.items() if own is None]
    # A column with no value says nothing by its type.
    filled = feed.fold(partial(_Filled.of, unlike), "Reading") if unlike else _Filled()
    for name in unlike:
        now, before = pairs[name]
        if filled.counts[name, 0] and filled.counts[name, 1]:
            text = f"Column {name!r} holds {_holds(now)}, but {_holds(before)} in the baseline."
            changes.append(Change("retyped", name, text))
        else:
            joined[name] = now if filled.counts[name, 0] else before
    return list(filter(None, joined.values())), changes


def _holds(field: Field) -> str:
    return str(field.dtype) if field.as_list().kind is None else field.holds


def _joined(current: Field, baseline: Field) -> Field | None:
    """One field for a column of both tables, or None if its types do not go together."""
    if "empty" in (current.kind, baseline.kind):
        return baseline if current.kind == "empty" else current
    items = item_type(current.dtype), item_type(baseline.dtype)
    if None not in items and pl.Null in items:
        return baseline if items[0] == pl.Null else current
    if _holds(current) != _holds(baseline):
        are_days = {current.holds, baseline.holds} == {"dates", "dates and times"}
        if are_days and current.kind == baseline.kind == "date":
            return baseline if current.dtype == pl.Date else current
        return None
    current = replace(current, words=tuple(sorted({*current.words, *baseline.words})))
    if current.dtype == pl.Float64 and baseline.dtype == pl.Float32:
        current = replace(current, dtype=baseline.dtype)
    if (current.kind, current.declared) == (baseline.kind, baseline.declared):
        return current
    declared = tuple(dict.fromkeys(current.declared + baseline.declared))
    return replace(current, kind="category", declared=declared)
