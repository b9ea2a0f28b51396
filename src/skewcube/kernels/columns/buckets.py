"""Merging rising numbers into buckets of neighbours."""

from typing import Any

import numpy as np

from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.simd.intrinsics import bit_length, pointer


@inline
def _distance(one: Any, other: Any) -> int:
    """The last bits of two numbers' floating-point forms to drop before they agree. -1 if equal."""
    bits = np.float64(one + 0.0).view(np.uint64) ^ np.float64(other + 0.0).view(np.uint64)
    return bit_length(bits) - (one == other)


@kernel
def merge_buckets(
    lows: np.ndarray,
    highs: np.ndarray,
    weights: np.ndarray,
    shift: int,
    merged_lows: np.ndarray,
    merged_highs: np.ndarray,
    merged_weights: np.ndarray,
    apart: np.ndarray,
) -> tuple[int, int]:
    """Merge neighbours at most `shift` apart, or the least more that fits. Returns buckets, shift.

    Each has a weight of 1 if `weights` is empty. `apart` is scratch space of 66 zeros.
    """
    low, high, tallies = pointer(lows, 0), pointer(highs, 0), pointer(apart, 1)
    if lows.size > merged_lows.size:
        for place in range(1, lows.size):
            tallies[_distance(low[place - 1], low[place])] += 1
        buckets, needed = 1, 64
        while needed > shift and buckets + tallies[needed] <= merged_lows.size:
            buckets, needed = buckets + tallies[needed], needed - 1
        shift = needed
    count, start = 0, 0
    while start < lows.size:
        end, top, weight = start, high[start], 0.0
        while end == start or (end < lows.size and _distance(low[start], low[end]) <= shift):
            top, weight = max(top, high[end]), weight + (weights[end] if weights.size else 1.0)
            end += 1
        merged_lows[count], merged_highs[count], merged_weights[count] = low[start], top, weight
        count, start = count + 1, end
    return count, shift
