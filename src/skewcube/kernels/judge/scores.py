"""Scoring cubes whose sums are already known."""

from math import inf

import numpy as np

from skewcube.kernels.jit import kernel
from skewcube.kernels.measures.rule import TOLERANCE, Rule, effect_of, excess_of, is_skewed
from skewcube.kernels.measures.significance import is_real, weigh
from skewcube.kernels.simd.intrinsics import pointer


@kernel
def next_lead(
    rule: Rule,
    whole: np.ndarray,
    levels: np.ndarray,
    sign: int,
    lead: int,
    taken: np.ndarray,
    left: np.ndarray,
    explained: np.ndarray,
    most: np.ndarray,
) -> int:
    """Set a lead's rows aside, and return the next lead, or -1 if there is none.

    `left` holds each finding's sums, and `taken` the part that this lead takes. `explained` names
    the lead that took the most of each finding's excess so far, and `most` is that amount.
    """
    wide, table, best, bar = left.shape[1], pointer(whole, 0), -1, -inf
    for index in range(left.shape[0]):
        cube, part = pointer(left, index * wide), pointer(taken, index * wide)
        excess = sign * excess_of(rule, part)
        if index == lead:
            excess = inf
        if (index == lead or part[rule.rows] + part[rule.base] > 0.0) and excess > most[index]:
            explained[index], most[index] = lead, excess
        before = cube[rule.measures]
        for place in range(wide):
            cube[place] -= part[place]
        if cube[rule.measures] < TOLERANCE * before:
            cube[rule.measures] = 0.0  # Expected rows are not on a grid, and may not cancel.
        effect = effect_of(rule, cube)
        if most[index] < inf and sign * effect > 0.0 and is_skewed(rule, effect, cube[rule.size]):
            ratio = weigh(rule, cube, table, True, 0)
            if ratio > bar and is_real(rule, cube, table, True, sign, levels[index]):
                best, bar = index, ratio * (1.0 + TOLERANCE)
    return best


@kernel
def log_p_values(
    rule: Rule,
    cubes: np.ndarray,
    parents: np.ndarray,
    wholes: np.ndarray,
    signs: np.ndarray,
    out: np.ndarray,
) -> None:
    """Test each row of `cubes` inside that of `parents`, which may be the whole table."""
    wide = cubes.shape[1]
    for index in range(out.size):
        cube, parent = pointer(cubes, index * wide), pointer(parents, index * wide)
        out[index] = weigh(rule, cube, parent, wholes[index], signs[index])
