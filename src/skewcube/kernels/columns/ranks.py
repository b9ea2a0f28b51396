"""Placing numbers among rising cuts."""

import numpy as np

from skewcube.kernels.jit import kernel
from skewcube.kernels.simd.intrinsics import pointer


@kernel
def count_cuts(values: np.ndarray, cuts: np.ndarray, counts: np.ndarray) -> None:
    """Write how many of the cuts, of which there is at least one, each value reaches.

    No branch depends on a value, so the searches of neighbouring rows run side by side.
    """
    source, table, target = pointer(values, 0), pointer(cuts, 0), pointer(counts, 0)
    for row in range(values.size):
        value, base, left = source[row], np.int64(0), cuts.size
        while left > 1:
            half = left >> 1
            base += half & -np.int64(value >= table[base + half - 1])
            left -= half
        target[row] = base + np.int64(value >= table[base])
