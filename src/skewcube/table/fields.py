"""A column's name and type: how it is summarised, and how its bounds become numbers and back."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from skewcube.errors import InputError, choices
from skewcube.table.cells import Cells, declared_values, kind_of, numbers_of
from skewcube.table.conditions import Value
from skewcube.table.load import Table
from skewcube.table.summary import NumberSummary, ValueSummary, summarise_numbers

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
_TRUTH = {"true": True, "yes": True, "t": True, "y": True, "1": True} | dict.fromkeys(
    ["false", "no", "f", "n", "0"], False
)


@dataclass(frozen=True)
class Field:
    """One column of a table. Its kind is None if it cannot be searched."""

    name: str
    kind: str | None
    dtype: Any
    declared: tuple[Any, ...] = ()

    @classmethod
    def of(cls, table: Table, name: str) -> "Field":
        try:
            dtype = table.frame.get_column(name).dtype
        except pl.exceptions.ColumnNotFoundError:
            known = choices(name, table.frame.columns)
            raise InputError(f"There is no column {name!r}. {known}") from None
        return cls(name, kind_of(table, name), dtype, tuple(declared_values(table, name)))

    @property
    def is_cut(self) -> bool:
        """Whether the column is cut into bins, rather than searched value by value."""
        return self.kind in ("number", "date", "ordered")

    @property
    def holds(self) -> str:
        """What the values are, in words. Columns that hold the same can be compared."""
        if isinstance(self.dtype, pl.Datetime):
            return "dates and times" + (" with a time zone" if self.dtype.time_zone else "")
        if self.dtype.is_temporal():
            return f"{type(self.dtype).__name__.lower()}s"
        sample = self.declared[0] if self.declared else ""
        if isinstance(sample, bool):
            return "true or false"
        return "numbers" if self.dtype.is_numeric() or isinstance(sample, Real) else "text"

    def as_category(self) -> "Field":
        return replace(self, kind="category") if self.is_cut else self

    def numbers(self, cells: Cells) -> tuple[np.ndarray, np.ndarray | None]:
        """The values of a column that is cut, and which are missing if any are."""
        series = cells.series(self.name)
        if self.kind != "ordered":
            return numbers_of(series)
        ranks = {level: rank for rank, level in enumerate(self.declared)}
        own = [ranks[level] for level in declared_values(cells.table, self.name)]
        values, missing = numbers_of(series.to_physical())
        return np.array(own)[values] if own else values, missing

    def summarise(
        self, cells: Cells, weights: np.ndarray | None, least: float
    ) -> ValueSummary | NumberSummary:
        """Summarise a batch. Categories with less weight than `least` may be forgotten."""
        if self.is_cut:
            return summarise_numbers(*self.numbers(cells), weights)
        counts, others = cells.count_values(self.name, weights, least)
        return ValueSummary(counts, others, least if others else 0.0)

    def value_at(self, number: Any) -> Value:
        """The value that a number from `numbers` stands for."""
        if self.kind == "ordered":
            return self.declared[number]
        if self.kind != "date":
            return number
        if isinstance(self.dtype, pl.Date):
            return _EPOCH.date() + timedelta(days=number)
        if isinstance(self.dtype, pl.Duration):
            return number * _MICROSECOND
        moment = _EPOCH + number * _MICROSECOND
        if isinstance(self.dtype, pl.Time):
            return moment.time()
        if not self.dtype.time_zone:
            return moment
        local = pl.Series([number]).cast(pl.Datetime("us", self.dtype.time_zone)).item()
        return datetime.fromisoformat(local.isoformat())

    def number_for(self, bound: Any) -> Any:
        """The inverse of `value_at`, for a bound that was saved or that a user wrote."""
        value = self.parse(bound)
        if self.kind == "ordered":
            if value not in self.declared:
                known = choices(bound, self.declared)
                raise InputError(f"Column {self.name!r} has no category {bound!r}. {known}")
            return self.declared.index(value)
        if isinstance(value, datetime):
            epoch = _EPOCH.replace(tzinfo=UTC) if value.tzinfo else _EPOCH
            return (value - epoch) // _MICROSECOND
        if isinstance(value, date):
            return (value - _EPOCH.date()).days
        if isinstance(value, time):
            value = datetime.combine(_EPOCH, value) - _EPOCH
        return value // _MICROSECOND if isinstance(value, timedelta) else value

    def parse(self, value: Any) -> Any:
        """A value in this column's own type, from that type or from text. None stays None."""
        value = value.item() if isinstance(value, np.generic) else value
        if value is None or self.kind == "empty" or value in self.declared:
            return value
        with suppress(ValueError, KeyError, TypeError):
            return self._converted(value)
        raise InputError(
            f"Column {self.name!r} holds {self.holds}, so it cannot be compared with {value!r}."
        )

    def _converted(self, value: Any) -> Any:
        holds, text = self.holds, isinstance(value, str)
        if holds == "true or false":
            return _TRUTH[str(value).lower()]
        if holds == "numbers":
            if text:
                value = int(value) if value.lstrip("+-").isdigit() else float(value)
            if isinstance(value, Real) and value == value:
                return value
        elif holds == "text":
            if text:
                return value
        elif isinstance(self.dtype, pl.Datetime):
            moment = datetime.fromisoformat(
                value
                if text
                else date.isoformat(value)
                if type(value) is date
                else datetime.isoformat(value)
            )
            zone = self.dtype.time_zone
            if zone and not moment.tzinfo:
                return (
                    pl.Series([moment])
                    .dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
                    .item()
                    .astimezone(UTC)
                )
            if zone or not moment.tzinfo:
                return moment
        elif isinstance(self.dtype, pl.Duration):
            if isinstance(value, timedelta):
                return value
        else:
            own: Any = date if isinstance(self.dtype, pl.Date) else time
            return own.fromisoformat(value if text else str(value))
        raise ValueError(value)
