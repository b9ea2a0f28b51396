"""Scoring cubes whose sums are already known."""

from math import inf
from typing import Any

import numpy as np

from skewcube.kernels.jit import kernel, routine
from skewcube.kernels.measures.rule import (
    TOLERANCE,
    Rule,
    effect_of,
    is_large,
    is_product,
    is_skewed,
    rate_of,
)
from skewcube.kernels.measures.significance import is_real, weigh
from skewcube.kernels.simd.intrinsics import pointer, replaced, short_loops

# Inside the leads, a finding need only be plain at this level to count as holding there too.
_NOMINAL = 4.0
_RATE = Rule._fields.index("rate")


@routine
def _stands_out(rule: Rule, cube: Any, around: Any, whole: bool, sign: int, level: float) -> bool:
    effect = effect_of(rule, cube)
    skewed = sign * effect > 0.0 and is_skewed(rule, effect, cube[rule.size])
    return skewed and is_real(rule, cube, around, whole, sign, level)


@routine
def _strength_left(
    rule: Rule, tables: Any, own: Any, cube: Any, sign: int, level: float, spare: Any
) -> tuple[float, bool]:
    """The log likelihood ratio of a finding's rows left, or -inf if it is no lead on those.

    A lead is skewed on its rows left, which is also returned, or else it stands out both among the
    rest and inside the leads. And it must differ from the others, or it only mirrors.
    """
    short_loops()
    wide = rule.measures + 1
    whole, rest = pointer(tables, wide), pointer(tables, (1 + sign) * wide)
    others = pointer(tables, (1 - sign) * wide)
    both, inside, leads = spare, pointer(spare, wide), pointer(spare, 2 * wide)
    if not is_large(rule, cube[rule.observed], cube[rule.size]):
        return -inf, False
    # One share cannot rise unless others fall, and those are no further cause.
    if rule.per_treated and not is_real(rule, cube, rest, False, sign, level):
        return -inf, False
    for place in range(wide):
        both[place], leads[place] = cube[place] + others[place], whole[place] - rest[place]
        inside[place] = own[place] - cube[place]
    if _stands_out(rule, cube, whole, True, sign, level):
        may_mirror = not rule.anchored and others[rule.size] < whole[rule.size]
        beside = replaced(rule, _RATE, rate_of(rule, others))
        if may_mirror and not _stands_out(beside, cube, both, False, sign, level):
            return -inf, True
        return weigh(rule, cube, whole, True, 0), True
    beside = replaced(rule, _RATE, rate_of(rule, rest))
    if (
        not (rule.anchored or is_product(rule) or level <= 0.0)
        and _stands_out(beside, cube, rest, False, sign, level)
        and is_real(rule, inside, leads, False, sign, _NOMINAL)
    ):
        return weigh(beside, cube, rest, True, 0), False
    return -inf, False


@kernel
def next_lead(
    rule: Rule,
    tables: np.ndarray,
    sums: np.ndarray,
    left: np.ndarray,
    signs: np.ndarray,
    levels: np.ndarray,
    beside: np.ndarray,
    order: np.ndarray,
    spare: np.ndarray,
    favours: np.ndarray,
) -> tuple[int, float, bool]:
    """The finding worth most as a lead, or -1, and what `_strength_left` says of it.

    `tables` holds the sums of the rows that the lower leads left, of all rows, and of those that
    the higher leads left. A finding is worth its favour times its strength on its rows `left`, or
    times that `beside` the leads if any is given. Ties go to the first in `order`.
    """
    short_loops()
    wide, best, most = sums.shape[1], (-1, -inf, False), -inf
    for index in order:
        if not favours[index] or (beside.size and favours[index] * beside[index] <= most):
            continue
        own, cube = pointer(sums, index * wide), pointer(left, index * wide)
        strength, skewed = _strength_left(
            rule, pointer(tables, 0), own, cube, signs[index], levels[index], pointer(spare, 0)
        )
        worth = favours[index] * (beside[index] if beside.size and strength > -inf else strength)
        if worth > most:
            best, most = (index, strength, skewed), worth * (1.0 + TOLERANCE)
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
