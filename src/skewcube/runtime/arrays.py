"""The kinds of array that kernels take, and how callers prepare them."""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Bits = NDArray[np.bool_]
"""True stands for −1."""
Words = NDArray[np.uint64]
"""Bits, 64 to a word."""
Sets = NDArray[np.int32]
"""One set of columns to a row."""
Floats = NDArray[np.float64]

_LINE_BYTES = 64


def aligned(shape: tuple[int, ...], dtype: DTypeLike, *, zeroed: bool = False) -> NDArray[Any]:
    """A new array that starts on a cache line, so that no vector load straddles two."""
    size = prod(shape) * np.dtype(dtype).itemsize
    space = (np.zeros if zeroed else np.empty)(size + _LINE_BYTES, np.uint8)
    return np.ndarray(shape, dtype, space, -space.ctypes.data % _LINE_BYTES)


def zero_words(*shape: int) -> Words:
    """Zeroed words that start on a cache line."""
    return aligned(shape, np.uint64, zeroed=True)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view that cannot be written, so that a kernel is compiled once for any input."""
    view = array.view()
    view.flags.writeable = False
    return view


def spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Runs of whole numbers, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts + lengths - lengths.cumsum(), lengths)


def renumbered(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The small whole numbers in use, rising, and each one's place among those."""
    used = np.bincount(numbers.ravel()) > 0
    return np.flatnonzero(used), (used.cumsum() - 1)[numbers]


def is_many(given: Any) -> bool:
    """Whether an argument holds several items. Text is one."""
    return np.iterable(given) and not isinstance(given, str)
