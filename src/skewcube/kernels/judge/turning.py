"""Turning a set's table so that the axis which matters least comes second.

The screen first tries cubes inside the parent that frees that axis, and so rules out the most.
"""

from typing import Any

from skewcube.kernels.jit import inline, routine
from skewcube.kernels.judge.work import Work
from skewcube.kernels.measures.rule import Rule
from skewcube.kernels.simd.intrinsics import pointer, short_loops
from skewcube.kernels.simd.vectors import LANES, load, load_pair, store

# Only axes with this many conditions for each code have enough cubes to repay the turn.
_CONDITIONS_PER_CODE = 3


@inline
def _unevenness(rule: Rule, last: Any, step: int, run: int) -> float:
    """How much the bins of one axis differ, but for a constant. `last` is the last cell."""
    hits, bases, squares = pointer(last, rule.observed), pointer(last, rule.base), 0.0
    cell, observed, base = step - run, 0.0, 0.0
    while cell <= 0:
        own = hits[cell] - observed
        squares += own * own / (bases[cell] - base + 1e-100)
        cell, observed, base = cell + step, hits[cell], bases[cell]
    return squares


@routine
def turn(rule: Rule, work: Work, size: int) -> None:
    """Swap two axes of `work.running`, if that is likely to pay."""
    short_loops()
    strides, firsts, ends, length = work.strides, work.firsts, work.ends, work.strides[size]
    axes = 0
    while (
        axes < size
        and (ends[axes] - firsts[axes]) * strides[axes] >= _CONDITIONS_PER_CODE * strides[axes + 1]
    ):
        axes += 1
    weakest, least, last = 1, 1e300, pointer(work.running, length - rule.measures)
    for axis in range(axes if axes > 1 and size > 2 else 0):
        own = _unevenness(rule, last, strides[axis], strides[axis + 1])
        weakest, least = (axis, own) if own < least else (weakest, least)
    for near in range(weakest - 1, 0, -1) if weakest else range(0, -1, -1):
        # This swaps two neighbours. After an odd step, the next write covers the surplus.
        step, run, end = strides[near], strides[near + 1], strides[near + 2]
        for place in range(0, length, LANES):
            store(work.slabs, place, load(work.running, place))
        start = target = 0
        while start < length:
            for one in range(start, start + run, step):
                source = one
                while source < start + end:
                    for place in range(0, step, 2):
                        store(work.running, target + place, load_pair(work.slabs, source + place))
                    source, target = source + run, target + step
            start += end
        strides[near + 1] = step * (end // run)
        firsts[near], firsts[near + 1] = firsts[near + 1], firsts[near]
        ends[near], ends[near + 1] = ends[near + 1], ends[near]
