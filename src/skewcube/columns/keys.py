"""A 32-bit key for each row's value, the same in any batch, type or process."""

from functools import reduce

import numpy as np
import polars as pl

from skewcube.columns.values import WIDEST, numbers_of
from skewcube.io.arrow import stored_indices, text_hashes
from skewcube.kernels.columns.texts import scrambled, write_keys
from skewcube.kernels.interpret import on_arrays
from skewcube.runtime.arrays import read_only

_MISSING = np.uint64(0x5851F42D4C957F2D)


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
    elif isinstance(dtype, pl.Enum):
        words = np.append(text_hashes(dtype.categories), _MISSING)
        return words.take(stored_indices(series, len(words) - 1))
    else:
        words = text_hashes(series.cast(pl.String))
        missing = series.is_null().to_numpy() if series.null_count() else None
    return words if missing is None else np.where(missing, _MISSING, words)


def keys_of(*parts: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """The key of each row, given its word for each of some columns."""
    keys = np.empty(len(parts[0]), np.uint32) if out is None else out
    words = reduce(lambda earlier, own: on_arrays(scrambled)(earlier) + own, parts)
    write_keys(read_only(np.ascontiguousarray(words)), keys)
    return keys
