"""Which columns to search, and how to cut them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from skewcube.columns.fields import Field
from skewcube.columns.items import item_type
from skewcube.columns.layout import Column
from skewcube.columns.parts import parts_of
from skewcube.columns.plan import MAX_BINS, plan_column, plan_items, plan_part
from skewcube.columns.spelling import spelled_name
from skewcube.columns.values import column_of
from skewcube.errors import InputError, OptionError
from skewcube.io.load import Table
from skewcube.measures.question import Question

DEFAULT_BINS = 8


def _is_many(given: Any) -> bool:
    return np.iterable(given) and not isinstance(given, str)


def _names(names: Any) -> tuple[str, ...]:
    return tuple(map(str, names)) if _is_many(names) else () if names is None else (str(names),)


def _checked_bins(bins: Any, about: str) -> int | list[Any]:
    if isinstance(bins, Integral) and 2 <= int(bins) <= MAX_BINS:
        return int(bins)
    if about and _is_many(bins):
        cuts = list(bins)
        if 0 < len(cuts) < MAX_BINS and all(cut is not None for cut in cuts):
            return cuts
    raise OptionError(
        f"bins{about} must be a whole number from 2 to {MAX_BINS}, not {bins!r}. "
        'For your own cuts, name the column: bins={"age": [25, 45]}, or --cuts age=25,45.'
    )


@dataclass(frozen=True)
class Selection:
    """The user's choice of columns and bins."""

    columns: tuple[str, ...] | None
    exclude: tuple[str, ...]
    categorical: tuple[str, ...]
    bins: int
    own_bins: dict[str, int | list[Any]]
    parts: bool = False  # Whether a timestamp also offers its hour, weekday and month.

    @classmethod
    def of(
        cls, columns: Any, exclude: Any, categorical: Any, bins: Any, parts: bool = False
    ) -> "Selection":
        own = dict(bins) if isinstance(bins, Mapping) else {None: bins}
        default: Any = _checked_bins(own.pop(None, DEFAULT_BINS), "")
        return cls(
            None if columns is None else _names(columns),
            _names(exclude),
            _names(categorical),
            default,
            {str(name): _checked_bins(cuts, f" for {name!r}") for name, cuts in own.items()},
            parts,
        )

    def includes(self, name: str) -> bool:
        return (self.columns is None or name in self.columns) and name not in self.exclude

    def fields(self, question: Question, samples: Sequence[Table]) -> list[Field]:
        """The columns to consider, in the table's order, with a timestamp's parts after it."""
        first = samples[0]
        stated = question.stated_columns
        for name in (*(self.columns or ()), *self.categorical, *self.own_bins, *stated):
            Field.of(first, name)
        for name in self.exclude:
            Field.of(samples[-1] if name in samples[-1].frame.columns else first, name)
        own = question.columns
        names = [[n for n in t.frame.columns if self.includes(n) and n not in own] for t in samples]
        if not names[0]:
            raise InputError("There are no columns left to search. Check columns and exclude.")
        if set(names[0]) != set(names[-1]):
            raise InputError(_mismatch(*names))
        categorical = {*self.categorical, *stated}
        fields = [Field.of(first, name) for name in names[0]]
        if len(samples) == 2:
            fields = [_joined(field.name, samples) for field in fields]
        fields = [field.as_category() if field.name in categorical else field for field in fields]
        fields = [_listed(field, samples) if field.kind is None else field for field in fields]
        for field in fields:
            if field.name in self.own_bins and field.kind in ("category", "boolean", "list"):
                raise OptionError(f"Column {field.name!r} is categorical, so it takes no bins.")
        return [
            field.with_part(part) for field in fields for part in (None, *self._parts(field, first))
        ]

    def _parts(self, field: Field, table: Table) -> list[str]:
        """A part that the table has a column for would only say the same again."""
        if not self.parts or field.kind != "date":
            return []
        taken = {name.lower() for name in table.dtypes if self.includes(name)}
        return [part for part in parts_of(field.dtype) if part not in taken]

    def plan(
        self,
        fields: Sequence[Field],
        summaries: Mapping[str, Sequence[Any]],
        question: Question,
        min_support: float,
    ) -> tuple[list[Column], dict[str, str], list[str]]:
        """The columns to search, the reason for each that is skipped, and notes.

        `summaries` holds one for each side, under the label of each field that has a kind.
        """
        columns: list[Column] = []
        skipped, notes = {}, []
        counted = len(question.table_names)
        for field in fields:
            own = summaries.get(field.label, [])
            plan: list[Column] | Column | str
            if field.kind is None:
                plan = f"its type, {field.dtype}, cannot be searched"
            elif field.kind == "list":
                plan, said = plan_items(field, own, counted, min_support)
                notes += said
            elif field.part is not None:
                plan = plan_part(field, own, summaries[spelled_name(field.name)], self.bins)
            else:
                bins = self.own_bins.get(field.name, self.bins)
                reference = question.reference_of(field.name)
                plan = plan_column(field, own, counted, bins, min_support, reference)
            if isinstance(plan, str):
                skipped[field.name] = plan
            else:
                columns += plan if isinstance(plan, list) else [plan]
        return columns, skipped, notes


def _listed(field: Field, samples: Sequence[Table]) -> Field:
    """A column of lists, if every table that has items in it has items of one kind."""
    sides = [Field.of(table, field.name).as_list() for table in samples]
    if any(own.kind not in ("list", "empty") for own in sides):
        return field
    typed = [own for own in sides if item_type(own.dtype) not in (None, pl.Null)]
    return field if len({own.holds for own in typed}) > 1 else (*typed, field.as_list())[0]


def _mismatch(current: list[str], baseline: list[str]) -> str:
    only = [
        f"only the {side} has {', '.join(map(repr, extra[:10]))}"
        for side, own, other in (
            ("current table", current, baseline),
            ("baseline", baseline, current),
        )
        if (extra := sorted(set(own) - set(other)))
    ]
    return f"The tables' columns differ: {'; '.join(only)}. Rename them, or exclude them."


def _is_empty(table: Table, name: str) -> bool:
    """Whether a table in memory has no value in a column, which then says nothing by its type."""
    column = column_of(table, name)
    empty = column.is_nan().all() if column.dtype.is_float() else not column.count()
    return empty and len(column) > 0


def _joined(name: str, samples: Sequence[Table]) -> Field:
    """One field for a column of both tables."""
    current, baseline = (Field.of(table, name) for table in samples)
    if "empty" in (current.kind, baseline.kind):
        return baseline if current.kind == "empty" else current
    if None in (current.kind, baseline.kind):
        return current if current.kind is None else baseline
    if current.holds != baseline.holds:
        for table, other in zip(samples, (baseline, current), strict=True):
            if _is_empty(table, name):
                return other
        if {current.holds, baseline.holds} == {"dates", "dates and times"} and (
            current.kind == baseline.kind == "date"
        ):
            return baseline if current.dtype == pl.Date else current
        raise InputError(
            f"Column {current.name!r} holds {current.holds} in the current table but "
            f"{baseline.holds} in the baseline. Give it one type in both, or exclude it. "
            "In a CSV file, the text option keeps codes as text."
        )
    current = replace(current, words=tuple(sorted({*current.words, *baseline.words})))
    if current.dtype == pl.Float64 and baseline.dtype == pl.Float32:
        current = replace(current, dtype=baseline.dtype)
    if (current.kind, current.declared) == (baseline.kind, baseline.declared):
        return current
    declared = tuple(dict.fromkeys(current.declared + baseline.declared))
    return replace(current, kind="category", declared=declared)
