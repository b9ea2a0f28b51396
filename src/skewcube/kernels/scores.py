"""Scoring cubes whose sums are already known."""

from math import inf

import numpy as np

from skewcube.kernels.intrinsics import pointer
from skewcube.kernels.jit import kernel
from skewcube.kernels.rule import TOLERANCE, Rule, is_skewed, skew_of
from skewcube.kernels.significance import weigh


@kernel
def strongest(rule: Rule, sums: np.ndarray, levels: np.ndarray, sign: int) -> int:
    """The skewed, significant cube with the largest likelihood ratio, or -1. Ties go to the first.

    The last row of `sums` is the table that the others are scored against.
    """
    count, wide = sums.shape[0] - 1, sums.shape[1]
    whole, best, bar = pointer(sums, count * wide), -1, -inf
    for index in range(count):
        cube = pointer(sums, index * wide)
        skew = skew_of(rule, cube)
        if sign * skew > 0.0 and is_skewed(rule, skew):
            ratio = weigh(rule, cube, whole, True, 0)
            level = levels[index]
            if (
                ratio > bar
                and ratio + rule.slack >= level
                and (ratio >= level or weigh(rule, cube, whole, True, sign) <= -level)
            ):
                best, bar = index, ratio * (1.0 + TOLERANCE)
    return best


@kernel
def log_p_values(
    rule: Rule,
    sums: np.ndarray,
    cubes: np.ndarray,
    parents: np.ndarray,
    signs: np.ndarray,
    out: np.ndarray,
) -> None:
    """Test each of `cubes` inside its parent. Both are rows of `sums`; row 0 is the whole table."""
    wide = sums.shape[1]
    for index in range(cubes.size):
        cube, parent = pointer(sums, cubes[index] * wide), pointer(sums, parents[index] * wide)
        out[index] = weigh(rule, cube, parent, parents[index] == 0, signs[index])
