"""Columns as the search sees them: a byte code for each row, and conditions as runs of codes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import accumulate
from typing import Any, ClassVar

import numpy as np
import polars as pl

from skewcube.columns.binning import write_bins
from skewcube.columns.cells import Cells
from skewcube.columns.conditions import (
    Condition,
    Contains,
    Equals,
    Except,
    Interval,
    Missing,
    one_of_values,
    to_json,
)
from skewcube.columns.fields import Field
from skewcube.columns.spelling import Value
from skewcube.columns.values import WIDEST, as_category_value, stored_cuts, word_rows
from skewcube.kernels.count.codes import recode
from skewcube.runtime.arrays import read_only

# A code is one byte and 255 marks padding, so a column with more values takes several axes.
AXIS_VALUES = 254

Run = tuple[int, int, int]  # An axis, its first code, and the code after its last.


@dataclass(frozen=True)
class CategoryColumn:
    """A column searched value by value. None among the values stands for missing."""

    field: Field
    values: list[Any]
    has_rest: bool  # Whether some rows hold none of the values.
    shares: list[float] | None = None  # Of each value, under a reference that fixes them.
    rest_has_missing: bool = False

    holds_values: ClassVar[bool] = True

    @cached_property
    def _pages(self) -> list[list[Any]]:
        return [
            self.values[at : at + AXIS_VALUES] for at in range(0, len(self.values), AXIS_VALUES)
        ]

    def widths(self) -> list[int]:
        pages = self._pages
        return [len(page) + (self.has_rest or len(pages) > 1) for page in pages]

    def runs(self) -> list[Run]:
        pages = enumerate(self._pages)
        return [(page, code, code + 1) for page, own in pages for code in range(len(own))]

    def condition(self, page: int, low: int, _high: int) -> Condition:
        field, value = self.field, self.values[page * AXIS_VALUES + low]
        if value is None:
            return Missing(field.name)
        if field.item is not None:
            return Contains(field.name, field.item)
        return one_of_values(field.name, [tidied(value)], field.part)

    def encode(self, cells: Cells, out: np.ndarray) -> None:
        coder = self.field.view(cells).coder(self.field.name, self.values)
        for axis, page in enumerate(self._pages):
            own = {value: code for code, value in enumerate(page)}
            coder.write(own, len(page), out[axis, : cells.rows])

    def details(self) -> dict[str, Any]:
        return _derivation(self.field)


@dataclass(frozen=True)
class OrderedColumn:
    """A column cut into bins. Missing values take the code after the last bin."""

    field: Field
    cuts: list[Any]  # The first number of each bin but the lowest.
    has_missing: bool
    shares: list[float] | None = None  # Of each code, under a reference that fixes them.
    flags: tuple[Value, Value] | None = None  # The two values, if they are 0 and 1 or -1 and 1.
    # The least and greatest number that each bin was seen to hold, or None if that is not known.
    extents: list[tuple[Any, Any] | None] | None = None
    is_whole: bool = False  # Whether all the numbers seen were whole.

    def widths(self) -> list[int]:
        return [len(self.cuts) + 1 + self.has_missing]

    def runs(self) -> list[Run]:
        width, bins = self.widths()[0], len(self.cuts) + 1
        runs = [(0, low, high) for low in range(bins) for high in range(low + 1, bins + 1)]
        if self.field.part is not None:  # The timestamp itself says which rows are missing.
            return [run for run in runs if run != (0, 0, bins)]
        runs += [(0, bins, width)] * self.has_missing
        return [run for run in runs if run != (0, 0, width)]

    @cached_property
    def bounds(self) -> list[Value | None]:
        return [None, *map(self.field.value_at, self.cuts), None]

    def condition(self, _page: int, low: int, high: int) -> Condition:
        name = self.field.name
        if low > len(self.cuts):
            return Missing(name)
        if self.flags and high == low + 1:
            return Equals(name, self.flags[low])
        start, below = self.bounds[low], self.bounds[high]
        if self.field.kind == "ordered":
            ranks = [0, *self.cuts, None]
            return Interval(name, start, below, self.field.declared[ranks[low] : ranks[high]])
        seen = self._extent(low, high)
        if self.field.part is not None:
            start, below = (seen[0], seen[1] + 1) if seen else (start, below)
            return Interval(name, start, below, part=self.field.part)
        if (only := self._only(seen)) is not None and high - low <= len(self.cuts):
            return Interval(name, start, below, only=only)
        ends = self.cuts[low - 1 : high] if low and below is not None else [0.5]
        if self.is_whole and all(abs(end) < 2**53 and end == int(end) for end in ends):
            return Interval(name, start, below, through=int(ends[-1]) - 1)
        return Interval(name, start, below)

    @cached_property
    def holds_values(self) -> bool:
        """Whether each bin holds one value, which can be named."""
        seen = self.extents or [None]
        # Only the ends can be too large to name.
        alone = all(own and own[0] == own[1] for own in seen)
        return alone and None not in (self._only(seen[0]), self._only(seen[-1]))

    def value_in(self, code: int) -> Any:
        """The value of a bin that holds one."""
        return self._only(self._extent(code, code + 1))

    def _extent(self, low: int, high: int) -> tuple[Any, Any] | None:
        first, last = (self.extents[low], self.extents[high - 1]) if self.extents else (None, None)
        return first and last and (first[0], last[1])

    def _only(self, seen: tuple[Any, Any] | None) -> Value | None:
        """The one value in an extent, if it holds one that can be named."""
        if not seen or seen[0] != seen[1] or (self.field.dtype in WIDEST and abs(seen[0]) >= 2**53):
            return None
        with suppress(OverflowError):
            return tidied(as_category_value(self.field.value_at(seen[0]), self.field.dtype))
        return None

    def encode(self, cells: Cells, out: np.ndarray) -> None:
        values, missing = self.field.numbers(cells)
        dtype = cells.table.dtypes[self.field.name]
        dtype = self.field.dtype if dtype == pl.Float64 else dtype
        write_bins(values, stored_cuts(self.cuts, dtype), out[0, : cells.rows])
        if missing is not None:
            np.putmask(out[0, : cells.rows], missing, len(self.cuts) + 1)

    def details(self) -> dict[str, Any]:
        details = _derivation(self.field) | {"cuts": list(map(to_json, self.bounds[1:-1]))}
        if self.field.part is not None and (seen := self._extent(0, len(self.cuts) + 1)):
            details["span"] = [seen[0], seen[1] + 1]
        elif self.field.kind != "ordered":
            alone = [own for own in map(self._only, self.extents or []) if own is not None]
            details |= {"alone": list(map(to_json, alone))} if alone else {}
        return details


@dataclass(frozen=True)
class SetColumn:
    """Three codes: for the rows that hold one of some values, another value, and none."""

    field: Field
    values: tuple[Value, ...]
    shares: list[float] | None = None  # Of each code, under a reference that fixes them.

    def widths(self) -> list[int]:
        return [3]

    def encode(self, cells: Cells, out: np.ndarray) -> None:
        name, view = self.field.name, self.field.view(cells)
        if self.field.kind == "list":
            out[0, : cells.rows] = 1 + view.series(name).is_null().to_numpy()
        else:
            view.translate(name, dict.fromkeys(self.values, 0) | {None: 2}, 1, out[0, : cells.rows])


Column = CategoryColumn | OrderedColumn


def tidied(value: Any) -> Any:
    """A whole number as an int, whichever type its column has."""
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return int(value) if whole else value


def _derivation(field: Field) -> dict[str, Any]:
    """What the saved findings say of a searched column beyond its name and type."""
    zone = getattr(field.dtype, "time_zone", None)
    words = list(field.words) or None
    given = {"part": field.part, "contains": field.item, "zone": zone, "words": words}
    return {key: own for key, own in given.items() if own is not None}


class Layout:
    """The columns of a search, laid out as axes, with every condition numbered."""

    def __init__(
        self, columns: list[Any], keyed: Sequence[Any] = (), fine: Sequence[Column] = ()
    ) -> None:
        self.keyed = keyed  # Each can `encode` a line of 32-bit keys.
        # Only a layout for given conditions holds a `SetColumn`, and it needs no numbering.
        columns = list(map(_with_words, columns))
        self.columns: list[Column] = columns
        # Fine columns have axes, and no conditions on the grid.
        self.every = [*columns, *map(_with_words, fine)]
        widths = [column.widths() for column in self.every]
        self.first_axes = list(accumulate(map(len, widths), initial=0))
        self.widths = np.array([width for own in widths for width in own], np.int64)
        self.owners = np.array([index for index, own in enumerate(widths) for _ in own], np.int64)
        finest = {own.field.label: at for at, own in enumerate(fine, len(columns))}
        # The place in `every` of the fine form of each column that has one.
        self.finer = {
            at: finest[own.field.label]
            for at, own in enumerate(columns if fine else ())
            if own.field.label in finest
        }

    @cached_property
    def runs(self) -> np.ndarray:
        """The axis, low and high of each condition, in order of column and then of value."""
        numbers = [
            number
            for column, first in zip(self.columns, self.first_axes, strict=False)
            for page, low, high in column.runs()
            for number in (first + page, low, high)
        ]
        return np.array(numbers, np.int64).reshape(-1, 3)

    def condition(self, axis: int, low: int, high: int) -> Condition:
        owner = int(self.owners[axis])
        return self.columns[owner].condition(axis - self.first_axes[owner], low, high)

    def fine_edges(self, index: int) -> list[int]:
        """For each code of an ordered column and for its end, the first code of its finest form."""
        grid: Any = self.columns[index]
        fine: Any = self.every[self.finer.get(index, index)]
        places = {cut: place for place, cut in enumerate(fine.cuts, 1)}
        edges = [0, *map(places.__getitem__, grid.cuts), len(fine.cuts) + 1]
        # The codes for missing and for words follow the bins.
        return [*edges, *range(edges[-1] + 1, fine.widths()[0] + 1)]

    def encode(self, cells: Cells, index: int, codes: np.ndarray) -> None:
        """Write the axes of one column, and that of its fine form, into their rows of `codes`."""
        finest = self.finer.get(index, index)
        own = codes[self.first_axes[finest] : self.first_axes[finest + 1]]
        self.every[finest].encode(cells, own)
        if finest != index:
            lookup = np.searchsorted(self.fine_edges(index)[1:], np.arange(256), "right")
            coarse = codes[self.first_axes[index]]
            recode(read_only(own[0, : cells.rows]), lookup.astype(np.uint8), coarse)


@dataclass(frozen=True)
class WordedColumn(OrderedColumn):
    """Numbers with some words among them, such as Exempt. Their codes follow that of missing."""

    @property
    def codes(self) -> dict[str, int]:
        """A reference has no share for a word, so under one only ranges are conditions."""
        words = () if self.shares else self.field.words
        return {word: code for code, word in enumerate(words, len(self.cuts) + 2)}

    def widths(self) -> list[int]:
        return [max(self.codes.values()) + 1] if self.codes else super().widths()

    def runs(self) -> list[Run]:
        bins = len(self.cuts) + 1
        ranges = [(0, low, high) for low in range(bins) for high in range(low + 1, bins + 1)]
        ranges.remove((0, 0, bins))
        end = self.widths()[0] if self.codes else bins
        return ranges + [(0, code, code + 1) for code in range(bins, end)]

    def encode(self, cells: Cells, out: np.ndarray) -> None:
        super().encode(cells, out)
        name, codes = self.field.name, self.codes
        # Beside another table, this one may have fewer of the words.
        words = cells.table.words.get(name, ()) if codes else ()
        for word, rows in word_rows(cells.series(name), words):
            out[0, : cells.rows][rows] = codes.get(word, len(self.cuts) + 1)

    def condition(self, page: int, low: int, high: int) -> Condition:
        if self.codes and (low, high) == (0, len(self.cuts) + 1):
            return Except(self.field.name, tuple(self.codes))  # A word is not missing either.
        words = [word for word, code in self.codes.items() if code == low]
        return Equals(self.field.name, words[0]) if words else super().condition(page, low, high)


def _with_words(column: Any) -> Any:
    words = column.field.words
    if type(column) is not OrderedColumn or not words or len(column.cuts) + len(words) > 253:
        return column
    return WordedColumn(**{own.name: getattr(column, own.name) for own in fields(column)})
