"""Dropping restatements among cubes that their rows may yet refute."""

from typing import Any

import numpy as np

from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.judge.hurdles import survives
from skewcube.kernels.measures.rule import Rule, effect_of
from skewcube.kernels.simd.intrinsics import pointer, short_loops

APART, RESTATES, INSIDE = range(3)
REFUTED, UNTRIED, CONFIRMED = range(-1, 2)


@inline
def relation(
    rule: Rule,
    lows: Any,
    highs: Any,
    size: int,
    cube: Any,
    outer: Any,
    own: Any,
    around: Any,
    level: float,
) -> int:
    """How a cube stands to a stronger one on its axes. One that is `INSIDE` may be real there."""
    short_loops()
    inside = True
    for axis in range(size):
        low, high, other = lows[cube[axis]], highs[cube[axis]], outer[axis]
        if low >= highs[other] or high <= lows[other]:
            return APART
        inside &= (low >= lows[other]) & (high <= highs[other])
    if (effect_of(rule, own) > 0.0) != (effect_of(rule, around) > 0.0):
        return APART
    return INSIDE if inside and survives(rule, own, around, False, level) else RESTATES


@inline
def _verdict(keys: np.ndarray, verdicts: np.ndarray, key: int) -> int:
    low, high = 0, keys.size
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return verdicts[low] if low < keys.size and keys[low] == key else UNTRIED


@kernel
def sweep(
    rule: Rule,
    levels: np.ndarray,
    bounds: np.ndarray,
    cubes: np.ndarray,
    sums: np.ndarray,
    verdicts: np.ndarray,
    pairs: np.ndarray,
    pair_verdicts: np.ndarray,
    groups: np.ndarray,
    winners: np.ndarray,
    standing: np.ndarray,
    wanted: np.ndarray,
) -> int:
    """Mark the cubes that stand, as far as is known, and list the trials that they still need.

    A group is the start and end of some cubes on the same axes, the strongest first; their size;
    and whether a cube must pass all its trials before it sweeps any away. `bounds` holds the
    conditions' lows and highs. A trial's key is its cube times the number of cubes, plus the cube
    that it lies in, or itself. `pairs` holds the rising keys of those in others that were tried.
    """
    short_loops()
    (total, depth), wide, count = cubes.shape, sums.shape[1], 0
    lows, highs = pointer(bounds, 0), pointer(bounds, bounds.shape[1])
    for group in range(groups.shape[0]):
        kept, size = 0, groups[group, 2]
        for index in range(groups[group, 0], groups[group, 1]):
            if count + kept >= wanted.size:
                return count
            cube, own = pointer(cubes, index * depth), pointer(sums, index * wide)
            stands, asked, place = verdicts[index] != REFUTED, count, 0
            while stands and place < kept:
                other, place = winners[place], place + 1
                outer, around = pointer(cubes, other * depth), pointer(sums, other * wide)
                kind = relation(rule, lows, highs, size, cube, outer, own, around, levels[size])
                stands = kind != RESTATES
                if kind == INSIDE:
                    wanted[asked] = index * total + other
                    verdict = _verdict(pairs, pair_verdicts, wanted[asked])
                    stands, asked = verdict != REFUTED, asked + (verdict == UNTRIED)
            standing[index] = stands
            if stands:
                wanted[asked], winners[kept] = index * total + index, index
                asked += verdicts[index] == UNTRIED
                kept, count = kept + (asked == count or not groups[group, 3]), asked
    return count
