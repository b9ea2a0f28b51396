"""Where an ordered column is cut into bins."""

from bisect import bisect_left
from heapq import heappop, heappush
from itertools import pairwise

import numpy as np


def quantile_cuts(counts: np.ndarray, bins: int) -> list[int]:
    """Cut sorted distinct values, which hold `counts` rows each, into at most `bins` bins.

    Returns the position of the first value of each bin after the first. A value that fills a
    bin alone gets its own, and the other cuts spread over the stretches between such values.
    """
    if len(counts) <= bins:
        return list(range(1, len(counts)))
    before = np.concatenate(([0.0], np.cumsum(counts, dtype=np.float64))).data
    heavy = _heavy_values(counts, bins, before[-1])
    edges = sorted({0, len(counts), *heavy, *(position + 1 for position in heavy)})
    stretches = [(start, end) for start, end in pairwise(edges) if start not in heavy]
    rows = [float(before[end] - before[start]) for start, end in stretches]
    shares = [1] * len(stretches)
    # Each further bin goes to the stretch whose bins are fullest, if it has the values for one.
    roomy = sorted((-rows[at], at) for at, (start, end) in enumerate(stretches) if end - start > 1)
    for _ in range(bins - len(heavy) - len(stretches)):
        shares[at := heappop(roomy)[1]] += 1
        if shares[at] < stretches[at][1] - stretches[at][0]:
            heappush(roomy, (-rows[at] / shares[at], at))
    cuts = edges[1:-1]
    for (start, end), share in zip(stretches, shares, strict=True):
        cuts += _even_cuts(before, start, end, share)
    return sorted(cuts)


def tail_cuts(counts: np.ndarray, fewest: float, most: float, cuts: int) -> list[int]:
    """Up to `cuts` positions at each end, which cut off from `fewest` to `most` rows.

    The rows that they cut off grow by one factor.
    """
    if most <= fewest:
        return []
    rows = np.geomspace(fewest, most, cuts, endpoint=False)
    low, high = (np.cumsum(own).searchsorted(rows) + 1 for own in (counts, counts[::-1]))
    return [cut for cut in np.append(low, len(counts) - high).tolist() if 0 < cut < len(counts)]


def _heavy_values(counts: np.ndarray, bins: int, rows: float) -> list[int]:
    """The values that fill a bin alone, heaviest first, as far as the bins reach."""
    filling = np.flatnonzero(counts >= rows / bins)
    heavy, edges = [], {0, len(counts)}
    for position in filling[np.argsort(-counts[filling], kind="stable")].tolist():
        if len(edges) + len(new := {position, position + 1} - edges) - 1 <= bins:
            heavy.append(position)
            edges |= new
    return heavy


def _even_cuts(before: memoryview, start: int, end: int, bins: int) -> list[int]:
    """Cut one stretch into `bins` nonempty bins, each as near as can be to its share."""
    cuts = []
    for left in range(bins, 1, -1):
        goal = before[start] + (before[end] - before[start]) / left
        cut = bisect_left(before, goal)
        if goal - before[cut - 1] < before[cut] - goal:
            cut -= 1
        start = min(max(cut, start + 1), end - left + 1)
        cuts.append(start)
    return cuts
