"""Scratch arrays that each thread reuses, since fresh memory costs more than a short kernel."""

from math import prod
from threading import local
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from skewcube.runtime.arrays import aligned

_KEPT_BYTES = 1 << 23
_UNUSED: Any = (None, None, None)
_kept = local()


def scratch(name: str, shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """An array of any content, good until this thread next asks for the same name."""
    buffer, array, last_dtype = getattr(_kept, name, _UNUSED)
    if last_dtype is dtype and array.shape == shape:
        return array
    needed = prod(shape) * np.dtype(dtype).itemsize
    if needed > _KEPT_BYTES:
        return aligned(shape, dtype)
    if buffer is None or buffer.size < needed:
        buffer = aligned((needed + needed // 4,), np.uint8)
    array = np.ndarray(shape, dtype, buffer)
    setattr(_kept, name, (buffer, array, dtype))
    return array
