"""The columns of a 2-D array, each in one run of memory."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from skewcube.runtime.threads import parallel_map

_TILE_BYTES = 1 << 19


def columns_of(array: np.ndarray, convert: Callable[[np.ndarray], Any]) -> Iterable[Any]:
    """`convert` takes each column of Booleans while it is in the cache."""
    if array.dtype.kind not in "biuf" or array.flags.f_contiguous:
        return array.T
    if array.dtype.kind != "b":
        return _transposed(array, lambda tile: tile)
    # Packing before transposing moves an eighth of the bytes.
    return parallel_map(
        lambda bits: convert(np.unpackbits(bits, count=len(array), bitorder="little").view(bool)),
        _transposed(array, _eight_rows_a_byte, 8),
    )


def _transposed(
    array: np.ndarray, squeeze: Callable[[np.ndarray], np.ndarray], ratio: int = 1
) -> np.ndarray:
    """Columns as rows, a cache-sized tile at a time. `squeeze` turns `ratio` rows into one."""
    height, width = array.shape
    out = np.empty((width, -(-height // ratio)), dtype=squeeze(array[:0]).dtype)
    step = max(64, _TILE_BYTES // (width * array.itemsize * ratio)) * ratio

    def copy(start: int) -> None:
        out[:, start // ratio : (start + step) // ratio] = squeeze(array[start : start + step]).T

    parallel_map(copy, range(0, height, step))
    return out


def _eight_rows_a_byte(tile: np.ndarray) -> np.ndarray:
    packed = np.zeros((-(-len(tile) // 8), tile.shape[1]), dtype=np.uint8)
    for bit in range(8):
        rows = tile[bit::8]
        packed[: len(rows)] |= rows * np.uint8(1 << bit)
    return packed
