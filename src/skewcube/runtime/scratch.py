"""Scratch arrays that each thread reuses, since fresh memory costs more than a short kernel."""

from math import prod
from threading import local

import numpy as np
from numpy.typing import DTypeLike

_KEPT_BYTES = 1 << 23
_buffers = local()


def scratch(name: str, shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """An array of any content, good until this thread next asks for the same name."""
    needed = prod(shape) * np.dtype(dtype).itemsize
    buffer = getattr(_buffers, name, None)
    if buffer is None or buffer.size < needed:
        buffer = aligned(needed + needed // 4)
        if needed <= _KEPT_BYTES:
            setattr(_buffers, name, buffer)
    return np.ndarray(shape, dtype, buffer)


def aligned(size: int) -> np.ndarray:
    """Fresh bytes that start on a cache line, so that no vector load straddles two."""
    buffer = np.empty(size + 64, np.uint8)
    start = -buffer.__array_interface__["data"][0] % 64
    return buffer[start : start + size]
