"""Columns as the search sees them: a byte code for each row, and conditions as runs of codes."""

from dataclasses import dataclass, fields
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl

from skewcube.columns.cells import Cells
from skewcube.columns.conditions import Condition, Equals, Interval, Missing, Value, to_json
from skewcube.columns.fields import Field
from skewcube.io.table import word_marks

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
        value = self.values[page * AXIS_VALUES + low]
        if value is None:
            return Missing(self.field.name)
        whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
        return Equals(self.field.name, int(value) if whole else value)

    def encode(self, cells: Cells, out: np.ndarray) -> None:
        for axis, page in enumerate(self._pages):
            own = {value: code for code, value in enumerate(page)}
            cells.translate(self.field.name, own, len(page), out[axis, : cells.rows])

    def details(self) -> dict[str, Any]:
        return {}


@dataclass(frozen=True)
class OrderedColumn:
    """A column cut into bins. Missing values take the code after the last bin."""

    field: Field
    cuts: list[Any]  # The first number of each bin but the lowest.
    has_missing: bool
    shares: list[float] | None = None  # Of each code, under a reference that fixes them.
    flags: tuple[Value, Value] | None = None  # The two values, if they are 0 and 1 or -1 and 1.

    def widths(self) -> list[int]:
        return [len(self.cuts) + 1 + self.has_missing]

    def runs(self) -> list[Run]:
        width, bins = self.widths()[0], len(self.cuts) + 1
        runs = [(0, low, high) for low in range(bins) for high in range(low + 1, bins + 1)]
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
        levels = None
        if self.field.kind == "ordered":
            ranks = [0, *self.cuts, None]
            levels = self.field.declared[ranks[low] : ranks[high]]
        return Interval(name, self.bounds[low], self.bounds[high], levels)

    def encode(self, cells: Cells, out: np.ndarray) -> None:
        values, missing = self.field.numbers(cells)
        cuts = self.cuts
        dtype = cells.series(self.field.name).dtype
        if dtype.is_float() and pl.Float32 in (dtype, self.field.dtype):
            # As in NumPy, pandas and Polars, a 32-bit 0.7 is not below 0.7.
            cuts = [float(np.float32(cut)) if abs(cut) < 3e38 else cut for cut in cuts]
        # A stretch at a time, so that the values stay in cache from one cut to the next.
        for start in range(0, cells.rows, 1 << 16):
            stretch = values[start : start + (1 << 16)]
            codes = out[0, start : start + len(stretch)]
            codes[:] = 0
            for cut in cuts:
                codes += (stretch >= cut).view(np.uint8)
        if missing is not None:
            np.putmask(out[0, : cells.rows], missing, len(self.cuts) + 1)

    def details(self) -> dict[str, Any]:
        return {"cuts": [to_json(bound) for bound in self.bounds[1:-1]]}


Column = CategoryColumn | OrderedColumn


class Layout:
    """The columns of a search, laid out as axes, with every condition numbered."""

    def __init__(self, columns: list[Column]) -> None:
        self.columns = columns = list(map(_with_words, columns))
        widths = [column.widths() for column in columns]
        self.first_axes = list(accumulate(map(len, widths), initial=0))
        self.widths = np.array([width for own in widths for width in own], np.int64)
        self.owners = np.array([index for index, own in enumerate(widths) for _ in own], np.int64)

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

    def encode(self, cells: Cells, index: int, codes: np.ndarray) -> None:
        """Write the axes of one column into their rows of `codes`."""
        first, end = self.first_axes[index : index + 2]
        self.columns[index].encode(cells, codes[first:end])
        if self.columns[index].field.words:
            _encode_words(self.columns[index], cells, codes[first:end])


@dataclass(frozen=True)
class WordedColumn(OrderedColumn):
    """Numbers with some words among them, such as Exempt. Their codes follow that of missing."""

    @property
    def codes(self) -> dict[str, int]:
        """A reference has no share for a word, so under one the words count as missing."""
        words = () if self.shares else self.field.words
        return {word: code for code, word in enumerate(words, len(self.cuts) + 2)}

    def widths(self) -> list[int]:
        return [max(self.codes.values()) + 1] if self.codes else super().widths()

    def runs(self) -> list[Run]:
        bins = len(self.cuts) + 1
        ranges = [(0, low, high) for low in range(bins) for high in range(low + 1, bins + 1)]
        ranges.remove((0, 0, bins))
        return ranges + [(0, code, code + 1) for code in range(bins, self.widths()[0])]

    def condition(self, page: int, low: int, high: int) -> Condition:
        words = [word for word, code in self.codes.items() if code == low]
        return Equals(self.field.name, words[0]) if words else super().condition(page, low, high)


def _with_words(column: Any) -> Any:
    words = column.field.words
    if type(column) is not OrderedColumn or not words or len(column.cuts) + len(words) > 253:
        return column
    return WordedColumn(**{own.name: getattr(column, own.name) for own in fields(column)})


def _encode_words(column: Any, cells: Cells, out: np.ndarray) -> None:
    """Give their own codes to the rows that hold words, which so far count as missing."""
    name = column.field.name
    codes = getattr(column, "codes", {})
    if isinstance(column, CategoryColumn):
        codes = {value: code for code, value in enumerate(column.values[:AXIS_VALUES])}
    words = cells.table.words.get(name, ())
    for word, mark in zip(words, word_marks(words).view(np.int64), strict=True):
        if word in codes:
            out[0, : cells.rows][cells.series(name).to_numpy().view(np.int64) == mark] = codes[word]
