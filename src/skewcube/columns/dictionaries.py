"""Any column as an index for each row, and the value at each index."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from skewcube.columns.binning import places_among
from skewcube.columns.times import Time, time_at, time_number
from skewcube.columns.values import (
    WIDEST,
    as_category_value,
    column_of,
    declared_values,
    numbers_of,
    word_rows,
)
from skewcube.errors import InputError
from skewcube.io.arrow import known_text_indices, stored_indices, tallied, text_indices
from skewcube.io.load import Table
from skewcube.runtime.arrays import read_only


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
        return tallied(self.indices, self.size, weights)


def dictionary_of(table: Table, name: str, series: pl.Series | None = None) -> Dictionary:
    """Any column as indices, or a `series` of some of its rows."""
    series, dtype = column_of(table, name) if series is None else series, table.dtypes[name]
    if isinstance(dtype, pl.String) and name in table.packed:
        texts: pl.Series = series.dtype.categories  # type: ignore[attr-defined]
        return Dictionary(stored_indices(series, len(texts)), len(texts), partial(_listed, texts))
    if isinstance(dtype, pl.String | pl.Null):
        indices, firsts = text_indices(
            series if isinstance(dtype, pl.String) else series.cast(pl.String)
        )
        return Dictionary(indices, len(firsts), partial(_texts_at, series, firsts))
    if isinstance(dtype, pl.Boolean | pl.Enum):
        known = declared_values(table, name)
        return Dictionary(stored_indices(series, len(known)), len(known), partial(_listed, known))
    if not isinstance(dtype, pl.Categorical):
        return with_words(_number_dictionary(series, name), series, table.words.get(name, ()))
    physical = series.to_physical()
    highest: Any = physical.max()
    size = 0 if highest is None else highest + 1
    return Dictionary(stored_indices(physical, size), size, partial(_categories, series))


def known_texts(series: pl.Series, texts: list[str]) -> Dictionary:
    """Only these texts get indices of their own, so that a column of ids costs no memory."""
    labels = partial(_listed, [*texts, object()])
    return Dictionary(known_text_indices(series, texts), len(texts) + 1, labels)


def known_numbers(series: pl.Series, name: str, wanted: Collection[Any]) -> Dictionary:
    """Only these numbers or times get indices of their own, so that few values need naming."""
    values, missing = numbers_of(series)
    if series.dtype.is_temporal():
        numbers: list[Any] = [time_number(own) for own in wanted if isinstance(own, Time)]
    else:
        numbers = [own for own in wanted if isinstance(own, int | float)]
    if series.dtype.is_float():
        with np.errstate(over="ignore"):
            known = np.array(numbers, np.float32 if series.dtype == pl.Float32 else np.float64)
    else:
        values = values if values.dtype == np.uint64 else values.astype(np.int64, copy=False)
        limits = np.iinfo(values.dtype)
        known = np.array([int(n) for n in numbers if limits.min <= n <= limits.max], values.dtype)
    known = np.unique(known).astype(values.dtype)
    indices = places_among(values, known)
    if missing is not None:
        indices[missing] = len(known) + 1
    labels = partial(_listed, [*_named(known, series.dtype, name, slice(None)), object()])
    return Dictionary(read_only(indices), len(known) + 1, labels)


def with_words(numbers: Dictionary, series: pl.Series, words: Sequence[str]) -> Dictionary:
    """The words among some numbers get indices too, where they counted as missing."""
    if not words:
        return numbers
    size = numbers.size
    indices = np.where(numbers.indices == size, size + len(words), numbers.indices)
    for index, (_, rows) in enumerate(word_rows(series, words), size):
        indices[rows] = index

    def labels(wanted: list[int]) -> list[Any]:
        first = bisect_left(wanted, size)
        return [*numbers.labels(wanted[:first]), *(words[own - size] for own in wanted[first:])]

    return Dictionary(read_only(indices.astype(np.uint32)), size + len(words), labels)


def _listed(values: Sequence[Any] | pl.Series, indices: list[int]) -> list[Any]:
    return [values[index] for index in indices]


def _texts_at(series: pl.Series, rows: np.ndarray, indices: list[int]) -> list[Any]:
    return [series.item(row) for row in rows[indices].tolist()]


def _categories(series: Any, indices: list[int]) -> list[Any]:
    """It takes the series, since Polars forgets categories once no series of them is left."""
    return _listed(series.dtype.categories, indices)


def _number_dictionary(series: pl.Series, name: str) -> Dictionary:
    values, missing = numbers_of(series)
    if series.dtype in WIDEST:  # As floats, long codes would run together.
        values = np.array([value or 0 for value in series], object)
    distinct = np.unique(values if missing is None else values[~missing])
    indices = distinct.searchsorted(values).astype(np.uint32)
    if missing is not None:
        indices[missing] = len(distinct)
    labels = partial(_named, distinct, series.dtype, name)
    return Dictionary(read_only(indices), len(distinct), labels)


def _named(distinct: np.ndarray, dtype: Any, name: str, wanted: list[int] | slice) -> list[Any]:
    """The values that some of a column's numbers stand for."""
    numbers = distinct[wanted].tolist()
    if dtype.is_float():
        return [as_category_value(own, dtype) for own in numbers]
    try:
        return [time_at(own, dtype) for own in numbers] if dtype.is_temporal() else numbers
    except OverflowError:
        raise InputError(
            f"Column {name!r} holds dates outside the years 1 to 9999. "
            "Correct them, or exclude the column."
        ) from None
