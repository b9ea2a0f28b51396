"""A column's name and type: how it is summarised, and how its bounds become numbers and back."""

from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, partial
from math import floor, inf, isfinite, isnan
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from skewcube.columns.cells import Cells
from skewcube.columns.conditions import Contains
from skewcube.columns.items import ItemSummary, item_type, rows_with, summarise_items
from skewcube.columns.parts import PARTS, part_name, part_number, part_series, parts_of
from skewcube.columns.spelling import Value, spelled_name
from skewcube.columns.summary import NumberSummary, ValueSummary, summarise_numbers
from skewcube.columns.times import Time, plain_time, time_at, time_from, time_number
from skewcube.columns.values import declared_values, kind_of, numbers_of, require_column
from skewcube.errors import InputError, choices
from skewcube.io.load import Table
from skewcube.io.table import nulls

_TRUTH = {"true": True, "yes": True, "t": True, "y": True, "1": True} | dict.fromkeys(
    ["false", "no", "f", "n", "0"], False
)


@dataclass(frozen=True)
class Field:
    """One column of a table, a part of a timestamp, or whether a list holds one item.

    The name and type are always those of the table's column. The kind is None if it cannot be
    searched, and for a column of lists until `as_list` is called.
    """

    name: str
    kind: str | None
    dtype: Any
    declared: tuple[Any, ...] = ()
    part: str | None = None
    item: Value | None = None
    items: tuple[Value, ...] = ()  # Those that are looked for together with `item`.
    decimals: int | None = None  # In a comparison, what only one of the tables is rounded to.
    words: tuple[str, ...] = ()  # Those among its numbers, such as Exempt.

    @classmethod
    def of(cls, table: Table, name: str) -> Field:
        require_column(table, name)
        declared = tuple(dict.fromkeys(declared_values(table, name)))
        words = table.words.get(name, ())
        return cls(name, kind_of(table, name), table.dtypes[name], declared, words=words)

    @cached_property
    def label(self) -> str:
        """What tells it from the other fields of its column: the `subject` of its conditions."""
        if self.item is None:
            return spelled_name(self.name, self.part)
        return str(Contains(self.name, self.item))

    @property
    def is_derived(self) -> bool:
        return self.part is not None or self.item is not None

    @property
    def is_cut(self) -> bool:
        """Whether the column is cut into bins, rather than searched value by value."""
        return self.kind in ("number", "date", "ordered")

    @property
    def _value_type(self) -> Any:
        """The type of the values, which for a declared category is not the column's own."""
        if (inner := item_type(self.dtype)) is not None:
            return inner
        if self.declared and not isinstance(self.declared[0], str | bool):
            sample = self.declared[0]
            return pl.Float64() if isinstance(sample, Real) else pl.Series([sample]).dtype
        return self.dtype

    @property
    def holds(self) -> str:
        """What the values are, in words. Columns that hold the same can be compared."""
        if self.part is not None:
            first, *_, last = (part_name(self.part, own) for own in PARTS[self.part].values)
            return f"{self.part}s from {first} to {last}"
        lists = "" if item_type(self.dtype) is None else "lists of "
        return lists + self._values

    @property
    def _values(self) -> str:
        dtype = self._value_type
        if isinstance(dtype, pl.Datetime):
            return "dates and times" + (" with a time zone" if dtype.time_zone else "")
        if dtype.is_temporal():
            return f"{type(dtype).__name__.lower()}s"
        if self.declared and isinstance(self.declared[0], bool):
            return "true or false"
        return "numbers" if dtype.is_numeric() else "text"

    def as_category(self) -> Field:
        return replace(self, kind="category") if self.is_cut else self

    def as_list(self) -> Field:
        return self if item_type(self.dtype) is None else replace(self, kind="list")

    def with_part(self, part: str | None) -> Field:
        """The field of this timestamp's hour, weekday or month, or itself for None."""
        if part is None:
            return self
        if part not in parts_of(self.dtype) and self.kind != "empty":
            raise InputError(f"Column {self.name!r} holds {self.holds}, which have no {part}.")
        return Field(self.name, "number", self.dtype, part=part)

    def with_items(self, items: tuple[Value, ...]) -> list[Field]:
        """A yes or no for each of at most 254 items of this list."""
        return [Field(self.name, "boolean", self.dtype, item=own, items=items) for own in items]

    def view(self, cells: Cells) -> Cells:
        """A batch in which the column of this name holds this field's values."""
        if self.declared:
            return cells
        series, holding = cells.series(self.name), partial(cells.holding, self.name)
        if isinstance(self.dtype, pl.Datetime) and isinstance(series.dtype, pl.Date):
            return self.view(holding(series.cast(pl.Datetime("us"))))  # A date is its midnight.
        if self.item is not None:
            return holding(rows_with(cells, self.name, self.item, self.items))
        if (part := self.part) is not None:
            key = self.name, part
            return cells.derived(key, lambda: holding(part_series(series, part, self.dtype)))
        if self.dtype == pl.Float32 and cells.table.dtypes[self.name] == pl.Float64:
            # Beside a 32-bit table, 0.1 must be one value and not two.
            return holding(series.cast(pl.Float32))
        return cells

    def numbers(self, cells: Cells) -> tuple[np.ndarray, np.ndarray | None]:
        """The values of a column that is cut, and which are missing if any are."""
        series = self.view(cells).series(self.name)
        if series.null_count() == len(series):  # Beside another table, it may be of any type.
            series = nulls("", len(series), pl.Int64)
        if self.kind != "ordered":
            return numbers_of(series)
        ranks = {level: rank for rank, level in enumerate(self.declared)}
        own = [ranks[level] for level in declared_values(cells.table, self.name)]
        values, missing = numbers_of(series.to_physical())
        return np.array(own)[values] if own else values, missing

    def summarise(
        self, cells: Cells, weights: np.ndarray | None, least: float
    ) -> ValueSummary | NumberSummary | ItemSummary:
        """Summarise a batch. Categories with less weight than `least` may be forgotten."""
        if self.is_cut:
            return summarise_numbers(*self.numbers(cells), weights)
        if self.kind == "list":
            return summarise_items(cells, self.name, weights, least)
        counts, others = self.view(cells).count_values(self.name, weights, least)
        return ValueSummary(counts, others, least if others else 0.0)

    def value_at(self, number: Any) -> Value:
        """The value that a number from `numbers` stands for."""
        if self.kind == "ordered":
            return self.declared[number]
        return time_at(number, self.dtype) if self.kind == "date" else number

    def number_for(self, bound: Any) -> Any:
        """The inverse of `value_at`, for a bound that was saved or that a user wrote."""
        if (value := self.parse(bound)) is None:
            raise InputError(f"A bound on column {self.name!r} cannot be a missing value.")
        if self.kind == "empty" and isinstance(value, str):
            raise InputError(f"Every value of column {self.name!r} is missing, so it has no range.")
        if self.kind == "ordered":
            if value not in self.declared:
                known = choices(bound, self.declared)
                raise InputError(f"Column {self.name!r} has no category {bound!r}. {known}")
            return self.declared.index(value)
        if value in self.words:
            raise InputError(f"A bound on column {self.name!r} must be a number, not {value!r}.")
        return time_number(value) if isinstance(value, Time) else value

    def value_after(self, value: Value) -> Value | None:
        """The least value above this one that a column that is cut can hold, if there is one."""
        number = self.number_for(value)
        if not self.dtype.is_float() and isfinite(number):
            with suppress(OverflowError, IndexError, InputError):
                after = self.value_at(floor(number) + 1)
                # A time of day wraps round at midnight.
                return after if self.number_for(after) > number else None
            return None
        width = np.float32 if self.dtype == pl.Float32 and abs(number) < 3e38 else np.float64
        return None if number == inf else float(np.nextafter(width(number), width(inf)))

    def parse(self, value: Any) -> Any:
        """A value in this column's own type, from that type or from text. None stays None."""
        if isinstance(value, str) and value in self.words:
            return value
        with suppress(ValueError, KeyError, TypeError, OverflowError):
            return self._converted(_plain(value))
        raise InputError(
            f"Column {self.name!r} holds {self.holds}, so it cannot be compared with {value!r:.80}."
        )

    def _converted(self, value: Value | None) -> Value | None:
        if value is None or self.kind == "empty" or value in self.declared:
            return value
        if self.part is not None:
            return part_number(self.part, value)
        if item_type(self.dtype) == pl.Null:
            return value
        holds = self._values
        if holds == "true or false":
            return _TRUTH[str(value).lower()]
        if holds == "numbers":
            return _number(value)
        if holds != "text":
            return time_from(value, self._value_type)
        if not isinstance(value, str):
            raise TypeError(value)
        return value.encode().decode()  # Half of a surrogate pair is no text.


def _plain(value: Any) -> Value | None:
    """A value in one of the types that a condition holds."""
    value = plain_time(value)
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Value | None):
        return value
    if isinstance(value, Real | Decimal):
        return float(value)
    raise TypeError(value)


def _number(value: Any) -> float:
    if isinstance(value, str):
        value = int(value) if value.lstrip("+-").isdigit() else float(value)
    if isnan(value):
        raise ValueError(value)
    return value
