"""One axis of the grid for each column: its slots, their volumes, and their conditions.

An axis has a slot for each bin or category, then one for each group of far values, one for
missing values, and one for categories that the fit never saw.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from math import ceil, isinf
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from skewcube.anomaly.cuts import bin_edges
from skewcube.anomaly.far import HUGE, cut_near, split
from skewcube.columns.calendar_ends import calendar_ends
from skewcube.columns.cells import Cells
from skewcube.columns.conditions import Condition, Equals, Interval, Missing, in_order
from skewcube.columns.dictionaries import dictionary_of
from skewcube.columns.fields import Field
from skewcube.columns.layout import CategoryColumn, Column, OrderedColumn
from skewcube.columns.values import as_category_value, column_of, kind_of
from skewcube.errors import InputError
from skewcube.io.load import Table
from skewcube.kernels.count.codes import recode, tally

MAX_BINS = 64
MAX_CATEGORIES = 10_000
# Text with more values than this, most of them on one row each, names rows and describes none.
_FEW_CATEGORIES = 20


class Strays(NamedTuple):
    """Rows with a value that the grid does not cover, or that the fit never saw."""

    rows: np.ndarray
    volumes: np.ndarray
    """The share of the axis that the stray would add to it."""
    surprises: np.ndarray
    """What it adds to the score, as a share of the fitted rows. No cube adds more than 1."""


class Axis(ABC):
    """What the two kinds of axis share. Fitting one writes the fitted rows' slots to `codes`."""

    name: str
    column: Column
    ordered: int
    """How many leading slots are in order, so that a run of them is a condition."""
    far = range(0)
    """The slots of far values."""
    counts: np.ndarray
    """Fitted rows in each slot."""
    volumes: np.ndarray
    """Each slot's share of the axis. Those of far values come on top of a total of 1."""

    def _lay_out(self, counts: np.ndarray, widths: np.ndarray, far: Sequence[float] = ()) -> None:
        """`counts` has an item for each width and each far volume, then the missing rows."""
        # Where there are missing values, they take the room of one average slot.
        shares = np.append(widths / widths.sum(), (1 / len(widths) if counts[-1] else 0, 0))
        self.volumes = np.insert(shares / shares.sum(), len(widths), far)
        self.counts = np.append(counts, 0)

    @property
    def missing_slot(self) -> int:
        """The slot of missing values."""
        return len(self.counts) - 2

    @abstractmethod
    def encode(self, table: Table, codes: np.ndarray) -> Strays | None:
        """Write each row's slot to `codes`, and return the strays if there are any."""

    @abstractmethod
    def stray_conditions(self, table: Table, rows: np.ndarray) -> list[Condition]:
        """For each of these stray rows, a condition that it meets and no fitted row does."""

    def condition(self, start: int, stop: int) -> Condition:
        """The condition that holds the slots from `start` up to `stop`."""
        return self.column.condition(0, start, stop)


class Ranges(Axis):
    """Numbers, dates or durations: the body in bins, and far values in groups."""

    def __init__(
        self, field: Field, table: Table, ascending: np.ndarray, bins: int, codes: np.ndarray
    ) -> None:
        """`ascending` is the column's sorted numbers, with two finite values or more."""
        self.name, self.field = field.name, field
        floats = ascending.astype(np.float64, copy=False)
        starts = np.flatnonzero(np.concatenate(([True], floats[1:] != floats[:-1], [True])))
        distinct = floats if len(starts) > len(floats) else floats[starts[:-1]]
        below, body, above = split(distinct, np.diff(starts))
        parts = [*below, body, *above]
        # The least and greatest fitted value of each part.
        self._lows = ascending[starts[[part.start for part in parts]]]
        self._highs = ascending[starts[[part.stop for part in parts]] - 1]
        self._body = len(below)

        inside = floats[starts[body.start] : starts[body.stop]]
        own = slice(body.start, body.stop)
        self.edges = bin_edges(distinct[own], starts[own] - starts[body.start], len(inside), bins)
        self.ordered = len(self.edges) - 1
        self.far = range(self.ordered, self.ordered + len(parts) - 1)
        self.discrete = body.stop - body.start <= bins
        scaled = (inside - inside[0]) / (self.edges[-1] - inside[0])
        self.moments = float(scaled.mean()), float(scaled.std())
        """The body's mean and standard deviation, as shares of its range."""

        self.column = OrderedColumn(field, self._cuts(), has_missing=True)
        # The body's bins take the first slots, so the groups below it wrap round to the end.
        self._slots = np.append(np.roll(np.arange(self.far.stop), self._body), self.far.stop)
        counts = np.empty((4, len(self._slots)), np.int32)
        self._place(Cells(table), codes)
        tally(codes, counts)
        volumes = [part.volume for part in above + below]
        self._lay_out(counts[0].astype(np.int64), np.diff(self.edges), volumes)

    def _cuts(self) -> list[Any]:
        """The body's cuts, and one in each gap between parts, close to the outer of the two."""
        gaps = []
        sides = zip(self._highs[:-1].tolist(), self._lows[1:].tolist(), strict=True)
        for place, (lower, upper) in enumerate(sides):
            cut = cut_near(lower, upper) if place < self._body else cut_near(upper, lower)
            gaps.append(cut if lower < cut <= upper and not isinf(upper) else upper)
        highest = self._highs.item(self._body)
        inner = [min(edge, highest) for edge in self.edges[1:-1].tolist()]
        return list(map(self._typed, gaps[: self._body] + inner + gaps[self._body :]))

    def _typed(self, number: float) -> float:
        """A position on the axis, as an integer where the column's own numbers are."""
        is_whole = self.field.dtype.is_integer() and float(number).is_integer()
        return ceil(number) if is_whole or self.field.kind == "date" else number

    def _place(self, cells: Cells, codes: np.ndarray) -> None:
        bins = np.empty((1, cells.rows), np.uint8)
        self.column.encode(cells, bins)
        recode(bins[0], self._slots, codes)

    def _comparable(self, table: Table) -> Cells:
        """A new table's column, in a type whose numbers mean what those of the fit did."""
        series, fitted = column_of(table, self.name), self.field.dtype
        dtype = series.dtype
        is_number = dtype.is_numeric() or dtype == pl.Boolean
        if series.null_count() == len(series):
            series = pl.Series(dtype=fitted).clear(len(series))
        elif {type(dtype), type(fitted)} == {pl.Date, pl.Datetime}:  # pandas has no plain dates.
            series = series.cast(fitted)
        elif not (is_number if fitted.is_numeric() else type(dtype) is type(fitted)):
            raise InputError(
                f"Column {self.name!r} held {self.field.holds} in the fit, but its type is now "
                f"{dtype}. Convert it to the type that it had."
            )
        return Cells(Table(series.alias(self.name).to_frame()))

    def encode(self, table: Table, codes: np.ndarray) -> Strays | None:
        cells = self._comparable(table)
        self._place(cells, codes)
        values, missing = _numbers(self.field, cells)
        low, high = self._lows[self._body], self._highs[self._body]
        outside = (values < low) | (values > high)
        if missing is not None:
            outside[missing] = not self.counts[self.missing_slot]
        rows = np.flatnonzero(outside)
        values, absent = values[rows], codes[rows] == self.missing_slot
        parts = self._lows.searchsorted(values, "right") - 1
        unseen = absent | (parts < 0) | (values > self._highs[parts])
        if not unseen.any():
            return None
        floats, absent = values[unseen].astype(float).clip(-2 * HUGE, 2 * HUGE), absent[unseen]
        distances = np.maximum(low - floats, floats - high)
        shares = distances / (distances + (self.edges[-1] - self.edges[0]))
        volumes = np.where(absent, 1 / (self.ordered + 1), shares)
        # New rows often land just past the range by chance, so the square starts gently.
        return Strays(rows[unseen], volumes, np.where(absent, 1, 2 * shares**2))

    def stray_conditions(self, table: Table, rows: np.ndarray) -> list[Condition]:
        values, missing = _numbers(self.field, self._comparable(table))
        values, absent = values[rows], np.zeros(len(rows)) if missing is None else missing[rows]
        parts = self._lows.searchsorted(values, "right").tolist()
        ends = [*(self.field.value_at(self._typed(low)) for low in self._lows.tolist()), None]

        def condition(value: float, part: int) -> Condition:
            start = self.field.value_at(self._typed(value)) if part else None
            return Interval(self.name, start, ends[part])

        strays = zip(values.tolist(), parts, absent, strict=True)
        return [Missing(self.name) if no else condition(v, part) for v, part, no in strays]

    def condition(self, start: int, stop: int) -> Condition:
        first = self._slots.tolist().index(start)
        if start in self.far and self.counts[start] > 1:
            part = first if first < self._body else first - self.ordered + 1
            value = self._lows.item(part)
            # An end of the calendar also stands for the dates past it.
            if value == self._highs.item(part) and value not in calendar_ends(self.field.dtype):
                value = as_category_value(value, self.field.dtype)
                return Equals(self.name, self.field.value_at(value))
        return super().condition(first, first + stop - start)


class Categories(Axis):
    """One slot for each value, all of one volume."""

    def __init__(self, field: Field, table: Table, codes: np.ndarray) -> None:
        self.name = field.name
        indices, found, tallies = _indexed(table, field.name)
        seen = {value: int(tallies[index]) for index, value in found.items()}
        values = list(field.declared) or in_order(set(seen) - {None})
        self._slots = {value: slot for slot, value in enumerate([*values, None])}
        self.ordered = len(values) if field.kind == "ordered" and len(values) <= MAX_BINS else 0
        if self.ordered:
            self.column = OrderedColumn(field, list(range(1, self.ordered)), has_missing=True)
        else:
            self.column = CategoryColumn(field, list(self._slots), has_rest=True)
        self._lay_out(np.array([seen.get(v, 0) for v in self._slots]), np.ones(len(values)))
        self._place(indices, found, codes)

    def _place(self, indices: np.ndarray, values: dict[int, Any], codes: np.ndarray) -> None:
        slots, unseen = np.zeros(max(values, default=0) + 1, np.uint16), self.missing_slot + 1
        for index, value in values.items():
            # A column of mixed types is read as text, but one row of it alone is not.
            slots[index] = self._slots.get(value, self._slots.get(str(value), unseen))
        codes[:] = slots[indices]

    def encode(self, table: Table, codes: np.ndarray) -> Strays | None:
        indices, values, _ = _indexed(table, self.name)
        self._place(indices, values, codes)
        rows = np.flatnonzero((self.counts == 0)[codes])
        if not len(rows):
            return None
        ones = np.ones(len(rows))
        return Strays(rows, ones / (np.count_nonzero(self.counts) + 1), ones)

    def stray_conditions(self, table: Table, rows: np.ndarray) -> list[Condition]:
        indices, values, _ = _indexed(table, self.name)
        strays = (values[index] for index in indices[rows].tolist())
        return [Missing(self.name) if v is None else Equals(self.name, v) for v in strays]


def fit_axis(
    table: Table, name: str, bins: int, categorical: bool, codes: np.ndarray
) -> Axis | str:
    """The axis for a column, with each row's slot in `codes`; or the reason that it has none."""
    field = Field.of(table, name)
    if field.kind is None:
        return f"its type, {field.dtype}, has neither ranges nor categories"
    if categorical:
        field = field.as_category()
    if field.kind in ("number", "date"):
        values, missing = _numbers(field, Cells(table))
        ascending = np.sort(values if missing is None else values[~missing])
        first, last = 0, len(ascending)
        if ascending.dtype.kind == "f":
            first, last = ascending.searchsorted((-HUGE, HUGE)).tolist()
        if first < last and float(ascending[first]) < float(ascending[last - 1]):
            return Ranges(field, table, ascending, bins, codes)
        if first < last and ascending.item(first) in calendar_ends(field.dtype):
            return "its dates lie at or past an end of the years 1 to 9999"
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
    return Categories(field, table, codes)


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


def _numbers(field: Field, cells: Cells) -> tuple[np.ndarray, np.ndarray | None]:
    """A column's numbers, and which are missing. A date past the calendar counts as its end."""
    values, missing = field.numbers(cells)
    ends = calendar_ends(field.dtype)
    return values.clip(ends[0], ends[1]) if ends else values, missing
