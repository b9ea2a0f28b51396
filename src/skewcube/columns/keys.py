"""A 32-bit key for each row's value, the same in any batch, type or process."""

from functools import reduce

import numpy as np
import polars as pl

from skewcube.columns.values import WIDEST, numbers_of
from skewcube.io.arrow import text_hashes

_ODD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_STRETCH = 1 << 15
_MISSING = np.uint64(0x5851F42D4C957F2D)


def _mixed(words: np.ndarray) -> np.ndarray:
    """Scramble 64-bit words."""
    for _ in range(2):
        words = (words ^ words >> _HALF) * _ODD
    return words


def number_words(values: np.ndarray) -> np.ndarray:
    """A word for each number. A whole one has the same word as a float or as an integer."""
    if values.dtype.kind != "f":
        return values.astype(np.int64, copy=False).view(np.uint64)
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    return np.where(whole == values, whole, values.view(np.int64)).view(np.uint64)


def words_of(series: pl.Series) -> np.ndarray:
    """A word for each value. All missing values share one."""
    dtype = series.dtype
    if (dtype.is_numeric() and dtype not in WIDEST) or dtype.is_temporal() or dtype == pl.Boolean:
        values, missing = numbers_of(series)
        words = number_words(values)
    else:
        words = text_hashes(series.cast(pl.String))
        missing = series.is_null().to_numpy() if series.null_count() else None
    return words if missing is None else np.where(missing, _MISSING, words)


def keys_of(*parts: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """The key of each row, given its word for each of some columns."""
    keys = np.empty(len(parts[0]), np.uint32) if out is None else out
    # A stretch at a time, so that the words stay in cache from one step to the next.
    for start in range(0, len(keys), _STRETCH):
        words = (own[start : start + _STRETCH] for own in parts)
        joined = reduce(lambda earlier, own: _mixed(earlier) + own, words)
        keys[start : start + _STRETCH] = _mixed(joined) >> _HALF
    return keys
