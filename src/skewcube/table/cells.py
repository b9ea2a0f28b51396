"""The columns of one batch of rows, as arrays.

Nothing here uses Polars' own threads (`fill_null`, `unique` and `sort` do), since a forked process
waits for them forever.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from skewcube.errors import InputError, choices
from skewcube.kernels.codes import recode, tally
from skewcube.runtime.arrays import read_only
from skewcube.table.arrow import known_text_indices, stored_indices, text_indices
from skewcube.table.load import Table
from skewcube.table.reading.table import anonymous
from skewcube.table.times import plain_time, time_at, time_numbers

# Up to this many, looking up every value is quicker than finding which are in use.
_FEW_VALUES = 256


class Dictionary(NamedTuple):
    """A column as an index for each row. The last index, `size`, stands for a missing value."""

    indices: np.ndarray
    size: int
    labels: Callable[[list[int]], list[Any]]  # The values at some indices below `size`.

    def values(self, indices: list[int]) -> list[Any]:
        """The values at these rising indices, with None for missing."""
        if indices and indices[-1] == self.size:
            return [*self.labels(indices[:-1]), None]
        return self.labels(indices)

    def tally(self, weights: np.ndarray | None = None) -> np.ndarray:
        """The rows, or the weight, at each index."""
        if weights is not None or self.size > 4096:
            return np.bincount(self.indices, weights, self.size + 1)
        counts = np.empty((4, self.size + 1), np.int32)
        tally(self.indices, counts)
        return counts[0]


def require_column(table: Table, name: str) -> None:
    if name not in table.dtypes:
        raise InputError(f"There is no column {name!r}. {choices(name, table.dtypes)}")


def column_of(table: Table, name: str) -> pl.Series:
    """A column to compute on, without its name."""
    require_column(table, name)
    return anonymous(table.frame.get_column(name))


def kind_of(table: Table, name: str) -> str | None:
    """How a column is searched, going by its type; None if it cannot be."""
    dtype = table.dtypes[name]
    if isinstance(dtype, pl.Boolean):
        return "boolean"
    if isinstance(dtype, pl.String | pl.Categorical | pl.Enum):
        return "ordered" if name in table.ordered else "category"
    if dtype.is_numeric():
        return "number"
    if dtype.is_temporal():
        return "date"
    return "empty" if isinstance(dtype, pl.Null) else None


def declared_values(table: Table, name: str) -> list[Any]:
    """The values that a column's type allows, whether or not they occur."""
    dtype = table.dtypes[name]
    if isinstance(dtype, pl.Enum):
        levels = table.levels.get(name)
        return list(map(plain_time, levels)) if levels else dtype.categories.to_list()
    return [False, True] if isinstance(dtype, pl.Boolean) else []


def numbers_of(series: pl.Series) -> tuple[np.ndarray, np.ndarray | None]:
    """A numeric or date column's values, and which of them are missing if any are."""
    dtype = series.dtype
    if dtype.is_temporal():
        series = time_numbers(series)
    elif dtype in (pl.Int128, pl.UInt128, pl.Null):
        series = series.cast(pl.Float64)
    elif isinstance(dtype, pl.Boolean):
        series = series.cast(pl.UInt8)
    if series.dtype.is_float():
        values = series.to_numpy().astype(np.float64, copy=False)
        missing = np.isnan(values)
        return values, missing if missing.any() else None
    if series.null_count():
        return _filled(series, 0).to_numpy(), series.is_null().to_numpy()
    return series.to_numpy(), None


def dictionary_of(table: Table, name: str, series: pl.Series | None = None) -> Dictionary:
    """Any column as indices, or a `series` of some of its rows."""
    series, dtype = column_of(table, name) if series is None else series, table.dtypes[name]
    if isinstance(dtype, pl.String | pl.Null):
        indices, firsts = text_indices(
            series if isinstance(dtype, pl.String) else series.cast(pl.String)
        )
        return Dictionary(indices, len(firsts), partial(_texts_at, series, firsts))
    if isinstance(dtype, pl.Boolean | pl.Enum):
        known = declared_values(table, name)
        return Dictionary(stored_indices(series, len(known)), len(known), partial(_listed, known))
    if not isinstance(dtype, pl.Categorical):
        return _number_dictionary(series, name)
    physical = series.to_physical()
    highest: Any = physical.max()
    size = 0 if highest is None else highest + 1
    return Dictionary(stored_indices(physical, size), size, partial(_categories, series))


def _listed(values: Sequence[Any], indices: list[int]) -> list[Any]:
    return [values[index] for index in indices]


def _texts_at(series: pl.Series, rows: np.ndarray, indices: list[int]) -> list[Any]:
    return [series.item(row) for row in rows[indices].tolist()]


def _categories(series: Any, indices: list[int]) -> list[Any]:
    """It takes the series, since Polars forgets categories once no series of them is left."""
    return _listed(series.dtype.categories, indices)


def as_category_value(value: Any, dtype: Any) -> Any:
    """A 32-bit fraction goes by its shortest decimal: 0.1, and not 0.10000000149011612."""
    if isinstance(dtype, pl.Float32) and isinstance(value, float) and abs(value) < 2**23:
        return float(str(np.float32(value)))
    return value


def _number_dictionary(series: pl.Series, name: str) -> Dictionary:
    values, missing = numbers_of(series)
    if series.dtype in (pl.Int128, pl.UInt128):  # As floats, long codes would run together.
        values = np.array([value or 0 for value in series], object)
    distinct = np.unique(values if missing is None else values[~missing])
    indices = distinct.searchsorted(values).astype(np.uint32)
    if missing is not None:
        indices[missing] = len(distinct)

    def labels(wanted: list[int]) -> list[Any]:
        numbers, dtype = distinct[wanted].tolist(), series.dtype
        if dtype.is_float():
            return [as_category_value(own, dtype) for own in numbers]
        try:
            return [time_at(own, dtype) for own in numbers] if dtype.is_temporal() else numbers
        except OverflowError:
            raise InputError(
                f"Column {name!r} holds dates outside the years 1 to 9999. "
                "Correct them, or exclude the column."
            ) from None

    return Dictionary(read_only(indices), len(distinct), labels)


def _filled(series: pl.Series, value: int) -> pl.Series:
    return series.zip_with(series.is_not_null(), pl.Series([value], dtype=series.dtype))


class Cells:
    """A batch of rows. It remembers its dictionaries, which both passes over the rows need."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.rows = table.frame.height
        self._series: dict[str, pl.Series] = {}
        # With each, the indices in use and their values, if counting looked all of them up.
        self._dictionaries: dict[str, tuple[Dictionary, tuple[list[int], list[Any]] | None]] = {}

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
        if least > 0 and isinstance(dtype, pl.String) and _mostly_distinct(series):
            series, weights, others = _without_rare(series, weights, least)
        dictionary = dictionary_of(self.table, name, series)
        tallies = dictionary.tally(weights)
        if dictionary.size > _FEW_VALUES:
            rare = tallies[:-1] < least
            others += float(tallies[:-1][rare].sum())
            tallies[:-1][rare] = 0
        indices = tallies.nonzero()[0].tolist()
        values, listed = dictionary.values(indices), tallies[indices].tolist()
        # Where some texts went unnamed, finding the wanted ones again is quicker than naming all.
        if len(series) == self.rows and not (others and isinstance(dtype, pl.String)):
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
        dictionary, used = self._dictionaries.get(name) or (self._indexed(name, codes), None)
        if used is None:
            if dictionary.size <= _FEW_VALUES:
                may_miss = self.series(name).null_count() > 0 or self.table.dtypes[name].is_float()
                indices = list(range(dictionary.size + may_miss))
            else:
                indices = dictionary.tally().nonzero()[0].tolist()
            used = indices, dictionary.values(indices)
        found = [codes.get(value, default) for value in used[1]]
        if found == used[0]:
            out[:] = dictionary.indices
        else:
            lookup = np.full(dictionary.size + 1, default, np.uint8)
            lookup[used[0]] = found
            recode(dictionary.indices, lookup, out)

    def _indexed(self, name: str, codes: dict[Any, int]) -> Dictionary:
        series = self.series(name)
        if not isinstance(self.table.dtypes[name], pl.String):
            return dictionary_of(self.table, name, series)
        # Only the wanted texts are indexed, so that a column of ids costs no memory.
        texts = [value for value in codes if isinstance(value, str)]
        labels = partial(_listed, [*texts, object()])
        return Dictionary(known_text_indices(series, texts), len(texts) + 1, labels)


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
