"""One batch of rows: counting the values of a column, and writing their codes."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import replace
from threading import RLock
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from skewcube.columns.dictionaries import (
    Dictionary,
    dictionary_of,
    known_numbers,
    known_texts,
    with_words,
)
from skewcube.columns.values import WIDEST, column_of
from skewcube.io.load import Table
from skewcube.kernels.count.codes import recode

# Up to this many, looking up every value is quicker than finding which are in use.
_FEW_VALUES = 256


class Coder(NamedTuple):
    """A column's dictionary, with the indices in use and the value at each."""

    dictionary: Dictionary
    indices: list[int]
    values: list[Any]

    def write(self, codes: dict[Any, int], default: int, out: np.ndarray) -> None:
        """Write the code of each row's value to the bytes of `out`."""
        found = [codes.get(value, default) for value in self.values]
        if found == self.indices:
            out[:] = self.dictionary.indices
        else:
            lookup = np.full(self.dictionary.size + 1, default, np.uint8)
            lookup[self.indices] = found
            recode(self.dictionary.indices, lookup, out)


class Cells:
    """A batch of rows. It remembers its dictionaries, which both passes over the rows need."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.rows = table.frame.height
        self._series: dict[str, pl.Series] = {}
        # With each, the indices in use and their values, if counting looked all of them up.
        self._dictionaries: dict[str, tuple[Dictionary, tuple[list[int], list[Any]] | None]] = {}
        self._derived: dict[Hashable, Any] = {}
        self._deriving = RLock()

    def derived(self, key: Hashable, make: Callable[[], Any]) -> Any:
        """Something worked out from these rows, once for all the threads that ask."""
        with self._deriving:
            if key not in self._derived:
                self._derived[key] = make()
            return self._derived[key]

    def holding(self, name: str, series: pl.Series) -> Cells:
        """A batch of one column, which stands for the column of this name."""
        return Cells(replace(self.table, frame=series.alias(name).to_frame()))

    def series(self, name: str) -> pl.Series:
        if name not in self._series:
            self._series[name] = column_of(self.table, name)
        return self._series[name]

    def count_values(
        self, name: str, weights: np.ndarray | None = None, least: float = 0.0
    ) -> tuple[dict[Any, float], float]:
        """The weight of each value that has at least `least`, and that of all the others."""
        series, dtype = self.series(name), self.table.dtypes[name]
        if isinstance(dtype, pl.Boolean) and weights is None:
            true, missing = series.sum(), series.null_count()
            truths = {False: self.rows - true - missing, True: true, None: missing}
            return {value: float(count) for value, count in truths.items() if count}, 0.0
        others = 0.0
        if least > 0 and self._is_plain_text(name) and _mostly_distinct(series):
            series, weights, others = _without_rare(series, weights, least)
        dictionary = dictionary_of(self.table, name, series)
        tallies = dictionary.tally(weights)
        if dictionary.size <= _FEW_VALUES:
            least = 0.0  # Keeping these costs less than a further pass to find them again.
        else:
            rare = tallies[:-1] < least
            others += float(tallies[:-1][rare].sum())
            tallies[:-1][rare] = 0
        indices = tallies.nonzero()[0].tolist()
        values, listed = dictionary.values(indices), tallies[indices].tolist()
        # Where some texts went unnamed, finding the wanted ones again is quicker than naming all.
        if len(series) == self.rows and not (others and self._is_plain_text(name)):
            self._dictionaries[name] = dictionary, None if others else (indices, values)
        counts: dict[Any, float] = {}
        for value, count in zip(values, listed, strict=True):
            if count < least and value is not None:
                others += count
            else:
                # Categories a nanosecond apart are one value.
                counts[value] = counts.get(value, 0.0) + count
        return counts, others

    def translate(self, name: str, codes: dict[Any, int], default: int, out: np.ndarray) -> None:
        """Write the code of each row's value to the bytes of `out`."""
        self.coder(name, codes).write(codes, default, out)

    def coder(self, name: str, wanted: Collection[Any]) -> Coder:
        """What gives codes to these values. It may not tell the others apart."""
        dictionary, used = self._dictionaries.get(name) or (self._indexed(name, wanted), None)
        if used is not None:
            return Coder(dictionary, *used)
        if dictionary.size <= _FEW_VALUES:
            may_miss = self.series(name).null_count() > 0 or self.table.dtypes[name].is_float()
            indices = list(range(dictionary.size + may_miss))
        else:
            indices = dictionary.tally().nonzero()[0].tolist()
        return Coder(dictionary, indices, dictionary.values(indices))

    def _is_plain_text(self, name: str) -> bool:
        return isinstance(self.table.dtypes[name], pl.String) and name not in self.table.packed

    def _indexed(self, name: str, wanted: Collection[Any]) -> Dictionary:
        series, dtype = self.series(name), self.table.dtypes[name]
        if self._is_plain_text(name):
            return known_texts(series, [value for value in wanted if isinstance(value, str)])
        if dtype.is_temporal() or (dtype.is_numeric() and dtype not in WIDEST):
            words = self.table.words.get(name, ())
            return with_words(known_numbers(series, name, wanted), series, words)
        return dictionary_of(self.table, name, series)


def _mostly_distinct(series: pl.Series) -> bool:
    if len(series) < 1 << 16:
        return False
    return series.gather_every(len(series) // 2048).n_unique() > 1800


def _without_rare(
    series: pl.Series, weights: np.ndarray | None, least: float
) -> tuple[pl.Series, np.ndarray | None, float]:
    """Drop the rows whose hash bucket is too light to hold a value of weight `least`."""
    buckets = (series.hash().to_numpy() >> np.uint64(48)).astype(np.intp)
    kept = (np.bincount(buckets, weights) >= least)[buckets] | series.is_null().to_numpy()
    if weights is None:
        return series.filter(kept), None, float(len(kept) - np.count_nonzero(kept))
    return series.filter(kept), weights[kept], float(weights[~kept].sum())
