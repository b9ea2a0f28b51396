"""Numbering the cells that rows fall in, one axis at a time."""

from typing import Any

import numpy as np

from skewcube.kernels.jit import inline


@inline
def add_axis(cells: Any, codes: Any, stride: int, rows: int, target: Any) -> None:
    """Write to `target`, which may be `cells`, each row's cell moved `stride` for each code."""
    step = np.uint32(stride)
    for row in range(rows):
        target[row] = cells[row] + codes[row] * step
