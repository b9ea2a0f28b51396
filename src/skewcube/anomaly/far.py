"""The body of a numeric column, and the groups of values that lie far from it.

A wild value or a sentinel would stretch the range until the body had few bins and no volume.
So the body is cut and measured alone, and each group of far values gets a slot of its own.
"""

from itertools import pairwise
from math import floor, log10
from typing import NamedTuple

import numpy as np

# Larger sizes count as infinite, so that no difference overflows.
HUGE = 1e300
# Fewer rows do not show where a body ends.
_LEAST_ROWS = 30
_CORE_SHARE = 2 / 3
_CORE_TRIALS = 33
_LEAST_GAIN = 0.01
# Within this many steps every value can have a bin, so there is no resolution to save.
_LEAST_REACH = 16
_MOST_SENTINELS = 3
_MOST_RINGS = 8


class Part(NamedTuple):
    """A run of a column's distinct values."""

    start: int
    stop: int
    volume: float
    """1 for the body. For a far group, its share of the range if it were the only one."""


def split(values: np.ndarray, counts: np.ndarray) -> tuple[list[Part], Part, list[Part]]:
    """The groups below the body, the body, and the groups above it, in rising order.

    `values` are distinct and sorted, two or more are finite, and they hold `counts` rows each.
    """
    first, last = values.searchsorted((-HUGE, HUGE)).tolist()
    finite = values[first:last]
    low, high, reach = finite[0], finite[-1], finite[-1] - finite[0]
    if counts[first:last].sum() >= _LEAST_ROWS:
        low, high, reach = _dense_stretch(finite, _weights(counts[first:last]))
    start = first + int(finite.searchsorted(low - reach))
    stop = first + int(finite.searchsorted(high + reach, "right"))

    def groups(begin: int, end: int, edge: float) -> list[Part]:
        distances = np.abs(values[begin:end].clip(-2 * HUGE, 2 * HUGE) - edge)
        volumes = distances / (distances + reach)
        ends = _group_ends(np.log2(distances) - np.log2(reach), counts[begin:end])
        return [Part(begin + a, begin + b, float(volumes[a:b].max())) for a, b in pairwise(ends)]

    below = groups(0, start, low) if start else []
    above = groups(stop, len(values), high) if stop < len(values) else []
    return below, Part(start, stop, 1.0), above


def cut_near(near: float, other: float) -> float:
    """A short number between two values, an eighth of the way from `near`, if there is room."""
    near, other = (min(max(value, -HUGE), HUGE) for value in (near, other))
    shift = (other - near) / 8
    return round(near + shift, -floor(log10(abs(shift)))) + 0.0 if shift else near


def _weights(counts: np.ndarray) -> np.ndarray:
    """Each value's say in where the body lies. A sentinel gets little, whatever rows it fills."""
    if counts.max() == 1:
        return counts
    place = max(len(counts) - 1 - _MOST_SENTINELS, 0)
    return np.sqrt(np.minimum(counts, np.partition(counts, place)[place]))


def _dense_stretch(values: np.ndarray, weights: np.ndarray) -> tuple[float, float, float]:
    """The ends of the stretch where nearly all values lie, and how far the body may go past them.

    It starts as the shortest one with most of the weight, and grows by its own width for as long
    as that gains some.
    """
    before = np.zeros(len(values) + 1)
    weights.cumsum(out=before[1:])
    core = _CORE_SHARE * before[-1] * (1 - 1e-9)
    starts = before.searchsorted(np.linspace(0, before[-1] - core, _CORE_TRIALS), "right") - 1
    stops = np.minimum(before.searchsorted(before[starts] + core), len(values))
    shortest = (values[stops - 1] - values[starts]).argmin()
    start, stop = int(starts[shortest]), int(stops[shortest])
    least_reach = _LEAST_REACH * float(np.diff(values[start:stop]).min())
    least_gain = _LEAST_GAIN * before[-1]
    while True:
        low, high = values.item(start), values.item(stop - 1)
        reach = max(high - low, least_reach)
        lower = int(values.searchsorted(low - reach))
        upper = int(values.searchsorted(high + reach, "right"))
        if before[upper] - before[stop] >= least_gain:
            stop = upper
        elif before[start] - before[lower] >= least_gain:
            start = lower
        else:
            return low, high, reach


def _group_ends(doublings: np.ndarray, counts: np.ndarray) -> list[int]:
    """Where the groups on one side start and end.

    A ring is one doubling of the distance, or several if that would make too many. A value that
    fills half of its ring is set apart, so that a sentinel does not hide its neighbours.
    """
    rings = np.maximum(doublings, 0).astype(np.int64)
    while len(changes := np.flatnonzero(np.diff(rings)) + 1) >= _MOST_RINGS:
        rings //= 2
    ends = [0, *changes.tolist(), len(rings)]
    sentinels = []
    for start, stop in pairwise(ends):
        commonest = start + int(counts[start:stop].argmax())
        if counts[commonest] >= max(2, counts[start:stop].sum() / 2):
            sentinels += [commonest, commonest + 1]
    return sorted({*ends, *sentinels})
