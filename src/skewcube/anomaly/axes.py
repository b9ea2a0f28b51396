"""One axis of the grid for each column: its slots, their volumes, and their conditions.

An axis has a slot for each bin or category, then one for missing values, then one for
categories that the fit never saw.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from skewcube.anomaly.cuts import bin_edges
from skewcube.columns.conditions import Condition, Equals, Interval, Missing, Value
from skewcube.columns.dictionaries import dictionary_of
from skewcube.columns.fields import Field
from skewcube.columns.values import column_of, kind_of, numbers_of
from skewcube.errors import InputError
from skewcube.io.load import Table
from skewcube.kernels.columns.sparsity import bin_values
from skewcube.runtime.arrays import read_only

MAX_BINS = 64
MAX_CATEGORIES = 10_000
# Text with more values than this, most of them on one row each, names rows and describes none.
_FEW_CATEGORIES = 20
# Larger sizes count as infinite, so that no difference overflows.
_HUGE = 1e300


class Strays(NamedTuple):
    """Rows with a value that the grid does not cover, or that the fit never saw."""

    rows: np.ndarray
    seen: np.ndarray
    """Fitted rows that meet the stray's condition."""
    volumes: np.ndarray
    """The share of the axis that the stray would add to it."""
    surprises: np.ndarray
    """What it adds to the score, as a share of the fitted rows. No cube adds more than 1."""


class Axis(ABC):
    """What the two kinds of axis share."""

    name: str
    ordered: int
    """How many leading slots are in order, so that a run of them is a condition."""
    counts: np.ndarray
    """Fitted rows in each slot."""
    volumes: np.ndarray
    """Each slot's share of the axis."""

    def _lay_out(self, counts: np.ndarray, widths: np.ndarray, missing: int) -> None:
        # Where there are missing values, they take the room of one average slot.
        widths = np.append(widths / widths.sum(), (1 / len(widths) if missing else 0, 0))
        self.volumes = widths / widths.sum()
        self.counts = np.append(counts, (missing, 0))

    @property
    def missing_slot(self) -> int:
        """The slot of missing values."""
        return len(self.counts) - 2

    @abstractmethod
    def encode(self, table: Table, codes: np.ndarray) -> Strays | None:
        """Write each row's slot to `codes`, and return the strays if there are any."""

    @abstractmethod
    def stray_conditions(self, table: Table, rows: np.ndarray) -> list[Condition]:
        """For each of these stray rows, the condition that sets it apart."""

    @abstractmethod
    def _value_condition(self, start: int, stop: int) -> Condition: ...

    def condition(self, start: int, stop: int) -> Condition:
        """The condition that holds the slots from `start` up to `stop`."""
        return (
            Missing(self.name) if start == self.missing_slot else self._value_condition(start, stop)
        )


class Ranges(Axis):
    """Numbers, dates or durations, in bins. The outer bins are open."""

    def __init__(self, field: Field, ascending: np.ndarray, bins: int) -> None:
        """`ascending` is the column as sorted floats, with two finite values or more."""
        self.name, self.field = field.name, field
        first, last = _finite_part(ascending)
        present = int(ascending.searchsorted(np.nan))
        finite = ascending[first:last]
        starts = np.flatnonzero(np.append(True, finite[1:] != finite[:-1]))
        distinct = finite if len(starts) == len(finite) else finite[starts]
        self.edges = bin_edges(distinct, starts, len(finite), bins)
        self.low, self.high = float(finite[0]), float(finite[-1])
        self.infinite = first, present - last
        self.ordered = len(self.edges) - 1
        self.discrete = len(starts) <= bins
        scaled = (finite - self.low) / (self.edges[-1] - self.low)
        self.moments = float(scaled.mean()), float(scaled.std())
        """The mean and standard deviation, as shares of the range."""
        ends = np.concatenate(([0], ascending.searchsorted(self.edges[1:-1]), [present]))
        self._lay_out(np.diff(ends), np.diff(self.edges), len(ascending) - present)

    def _numbers(self, table: Table) -> np.ndarray:
        series, fitted = column_of(table, self.name), self.field.dtype
        dtype = series.dtype
        if series.null_count() == len(series):
            return np.full(len(series), np.nan)
        if {type(dtype), type(fitted)} == {pl.Date, pl.Datetime}:  # pandas has no plain dates.
            return _floats(series.cast(fitted))
        is_number = dtype.is_numeric() or dtype == pl.Boolean
        if is_number if fitted.is_numeric() else type(dtype) is type(fitted):
            return _floats(series)
        raise InputError(
            f"Column {self.name!r} held {self.field.holds} in the fit, but its type is now "
            f"{dtype}. Convert it to the type that it had."
        )

    def encode(self, table: Table, codes: np.ndarray) -> Strays | None:
        values = read_only(self._numbers(table))
        bin_values(values, self.edges[1:-1], self.missing_slot, codes)
        if self.counts[self.missing_slot]:
            rows = np.flatnonzero((values < self.low) | (values > self.high))
        else:
            rows = np.flatnonzero(~((values >= self.low) & (values <= self.high)))
        if not len(rows):
            return None
        values = values[rows].clip(-2 * _HUGE, 2 * _HUGE)
        distances = np.maximum(self.low - values, values - self.high)
        shares = distances / (distances + (self.edges[-1] - self.low))
        absent = np.isnan(values)
        seen = np.where(absent, 0, np.where(values < self.low, *self.infinite))
        # New rows often land just past the range by chance, so the square starts gently.
        surprises = np.where(absent, 1, shares**2 / np.maximum(seen, 0.5))
        return Strays(rows, seen, np.where(absent, 1 / (self.ordered + 1), shares), surprises)

    def stray_conditions(self, table: Table, rows: np.ndarray) -> list[Condition]:
        def condition(value: float) -> Condition:
            if value < self.low:
                return Interval(self.name, None, self.bound(self.low))
            if value > self.high:
                return Interval(self.name, self.bound(value), None)
            return Missing(self.name)

        return [condition(value) for value in self._numbers(table)[rows].tolist()]

    def _value_condition(self, start: int, stop: int) -> Condition:
        low = self.bound(self.edges.item(start)) if start else None
        high = self.bound(self.edges.item(stop)) if stop < self.ordered else None
        return Interval(self.name, low, high)

    def bound(self, number: float) -> Value:
        """A position on the axis, as a value of the column."""
        if self.field.kind == "date":
            return self.field.value_at(ceil(number))
        return int(number) if self.field.dtype.is_integer() and number.is_integer() else number


class Categories(Axis):
    """One slot for each value, all of one volume."""

    def __init__(self, field: Field, table: Table) -> None:
        self.name = field.name
        _, values, tallies = _indexed(table, field.name)
        seen = {value: int(tallies[index]) for index, value in values.items()}
        missing = seen.pop(None, 0)
        self.values = list(field.declared) or sorted(seen)
        self.slots = {value: slot for slot, value in enumerate([*self.values, None])}
        in_order = field.kind == "ordered" and len(self.values) <= MAX_BINS
        self.ordered = len(self.values) if in_order else 0
        counts = np.array([seen.get(value, 0) for value in self.values])
        self._lay_out(counts, np.ones(len(counts)), missing)

    def encode(self, table: Table, codes: np.ndarray) -> Strays | None:
        indices, values, tallies = _indexed(table, self.name)
        slots = np.zeros(len(tallies), np.uint16)
        for index, value in values.items():
            # A column of mixed types is read as text, but one row of it alone is not.
            slots[index] = self.slots.get(value, self.slots.get(str(value), self.missing_slot + 1))
        codes[:] = slots[indices]
        rows = np.flatnonzero((self.counts == 0)[codes])
        if not len(rows):
            return None
        ones = np.ones(len(rows))
        return Strays(rows, 0 * ones, ones / (np.count_nonzero(self.counts) + 1), ones)

    def stray_conditions(self, table: Table, rows: np.ndarray) -> list[Condition]:
        indices, values, _ = _indexed(table, self.name)
        strays = (values[index] for index in indices[rows].tolist())
        return [Missing(self.name) if v is None else Equals(self.name, v) for v in strays]

    def _value_condition(self, start: int, stop: int) -> Condition:
        if not self.ordered:
            return Equals(self.name, self.values[start])
        low = self.values[start] if start else None
        high = self.values[stop] if stop < self.ordered else None
        return Interval(self.name, low, high, tuple(self.values[start:stop]))


def fit_axis(table: Table, name: str, bins: int, categorical: bool) -> Axis | str:
    """The axis for a column, or the reason that it has none."""
    field, series = Field.of(table, name), column_of(table, name)
    if field.kind is None:
        return f"its type, {field.dtype}, has neither ranges nor categories"
    if categorical:
        field = field.as_category()
    if field.kind in ("number", "date"):
        ascending = np.sort(_floats(series))
        first, last = _finite_part(ascending)
        if first < last and ascending[first] < ascending[last - 1]:
            axis = Ranges(field, ascending, bins)
            try:
                axis.bound(axis.low), axis.bound(axis.high)
            except OverflowError:
                return "its dates lie outside the years 1 to 9999"
            return axis
    # Not by Polars' own `drop_nulls` and `n_unique`, which wait forever in a forked process.
    tallies = dictionary_of(table, name).tally()[:-1]
    present, distinct = int(tallies.sum()), int(np.count_nonzero(tallies))
    if not present:
        return "every value is missing"
    declared = categorical or field.kind == "ordered"
    if distinct > max(_FEW_CATEGORIES, present / 2) and not declared:
        return f"it looks like an identifier, with {distinct:,} values on {present:,} rows"
    if (size := len(field.declared) or distinct) > MAX_CATEGORIES:
        return f"it has {size:,} categories, and the limit is {MAX_CATEGORIES:,}"
    return Categories(field, table)


def _indexed(table: Table, name: str) -> tuple[np.ndarray, dict[int, Any], np.ndarray]:
    """An index for each row, the value of each index in use (None if missing), and its rows."""
    series = column_of(table, name)
    if kind_of(table, name) is None:
        raise InputError(
            f"Column {name!r} held categories in the fit, but its type is now {series.dtype}. "
            "Convert it to the type that it had."
        )
    found = dictionary_of(table, name)
    tallies = found.tally()
    used = np.flatnonzero(tallies).tolist()
    return found.indices, dict(zip(used, found.values(used), strict=True)), tallies


def _floats(series: pl.Series) -> np.ndarray:
    """Values as floats, with NaN for missing ones."""
    if series.dtype == pl.Float64:
        return series.to_numpy()
    values, missing = numbers_of(series)
    return values.astype(np.float64) if missing is None else np.where(missing, np.nan, values)


def _finite_part(ascending: np.ndarray) -> Sequence[int]:
    return ascending.searchsorted((-_HUGE, _HUGE)).tolist()
