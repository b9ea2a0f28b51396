"""Scoring cubes whose sums are already known."""

from math import inf
from typing import Any

import numpy as np

from skewcube.kernels.jit import kernel, routine
from skewcube.kernels.measures.rule import Rule, effect_of, is_large, is_product, is_skewed
from skewcube.kernels.measures.significance import is_real, weigh
from skewcube.kernels.simd.intrinsics import pointer, short_loops

# Inside the leads, a finding need only be plain at this level to count as holding there too.
_NOMINAL = 4.0


@routine
def _stands_out(rule: Rule, cube: Any, around: Any, whole: bool, sign: int, level: float) -> bool:
    effect = effect_of(rule, cube)
    skewed = sign * effect > 0.0 and is_skewed(rule, effect, cube[rule.size])
    return skewed and is_real(rule, cube, around, whole, sign, level)


@kernel
def score_left(
    rule: Rule,
    beside_others: Rule,
    beside_rest: Rule,
    tables: np.ndarray,
    sums: np.ndarray,
    left: np.ndarray,
    sign: int,
    levels: np.ndarray,
    is_open: np.ndarray,
    spare: np.ndarray,
    strengths: np.ndarray,
    skewed: np.ndarray,
) -> None:
    """The log likelihood ratio of each finding's rows `left`, or -inf if it is no lead on those.

    `tables` holds the sums of all rows, of the others that the opposite leads left, and of the rest
    that the leads of this sign left. A lead is skewed on its rows left, or else it stands out both
    among the rest and inside the leads. And it must differ from the others, or it only mirrors.
    """
    short_loops()
    wide = left.shape[1]
    whole, others, rest = pointer(tables, 0), pointer(tables, wide), pointer(tables, 2 * wide)
    both, inside, leads = pointer(spare, 0), pointer(spare, wide), pointer(spare, 2 * wide)
    may_mirror = not rule.anchored and others[rule.size] < whole[rule.size]
    for index in range(left.shape[0]):
        cube, level, strengths[index] = pointer(left, index * wide), levels[index], -inf
        if not (is_open[index] and is_large(rule, cube[rule.observed], cube[rule.size])):
            continue
        for place in range(wide):
            both[place], leads[place] = cube[place] + others[place], whole[place] - rest[place]
            inside[place] = sums[index, place] - cube[place]
        skewed[index] = _stands_out(rule, cube, whole, True, sign, level)
        # One share cannot rise unless others fall, and those are no further cause.
        if rule.per_treated and not is_real(rule, cube, rest, False, sign, level):
            continue
        if skewed[index]:
            if not may_mirror or _stands_out(beside_others, cube, both, False, sign, level):
                strengths[index] = weigh(rule, cube, whole, True, 0)
        elif (
            not (rule.anchored or is_product(rule) or level <= 0.0)
            and _stands_out(beside_rest, cube, rest, False, sign, level)
            and is_real(rule, inside, leads, False, sign, _NOMINAL)
        ):
            strengths[index] = weigh(beside_rest, cube, rest, True, 0)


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
