"""Where a numeric column is cut for anomaly scores.

Quantile cuts hide the empty stretches that anomalies lie in, and equal widths lose the crowded
parts. So cuts are evenly spaced on a mix of the two scales, and a bin may be empty.
"""

from math import floor, log10

import numpy as np

_WIDTH_SHARE = 0.6
# Neighbours this many steps apart have room for a value between them.
_HOLE = 1.5


def bin_edges(values: np.ndarray, rows_before: np.ndarray, rows: int, bins: int) -> np.ndarray:
    """The edges of the bins for two or more distinct sorted values, outer ones included.

    Every value is as wide as the smallest step between values, so that whole numbers have the
    volume of their count. With at most `bins` values, each gets a bin, and so does each hole.
    """
    step = max(float(np.diff(values).min()), float(values[-1] - values[0]) * 1e-9)
    low, high = float(values[0]), float(values[-1]) + step
    if len(values) <= bins:
        before_holes = values[:-1][np.diff(values) > _HOLE * step]
        kept, free = values.tolist(), (before_holes + step).tolist()
    else:
        kept, free = _mixed_cuts(values, rows_before, rows, step, bins)
    edges = sorted({low, *kept, *free})
    rounded = _rounded([*edges, high], set(free))
    if step >= 1 and np.array_equal(values, np.floor(values)):
        rounded = np.ceil(rounded).tolist()
    return np.array([*sorted(set(rounded)), high])


def _mixed_cuts(
    values: np.ndarray, rows_before: np.ndarray, rows: int, step: float, bins: int
) -> tuple[list[float], list[float]]:
    """The cuts that fall on a value, and those that fall in a hole."""
    slope = _WIDTH_SHARE / (values[-1] + step - values[0]) if step > 1e-300 else 0.0
    starts = values - values[0]
    starts *= slope
    starts += (1 - _WIDTH_SHARE) * (rows_before / rows)
    goals = np.arange(1, bins) / bins
    kept, free = [], []
    for goal, place in zip(goals.tolist(), starts.searchsorted(goals).tolist(), strict=True):
        value, start = values.item(place - 1), starts.item(place - 1)
        if place == len(values):
            kept.append(value)
            continue
        following = values.item(place)
        hole = following - value - step
        end = starts.item(place) - slope * hole
        if goal - start < end - goal:
            kept.append(value)
        elif hole <= (_HOLE - 1) * step or not slope:
            kept.append(following)
        else:
            free.append(min(value + step + max(goal - end, 0) / slope, following))
    return kept, free


def _rounded(edges: list[float], free: set[float]) -> list[float]:
    """All edges but the last, the free ones moved to a short number close by."""
    rounded = edges[:-1]
    for place in range(1, len(edges) - 1):
        room = min(edges[place] - edges[place - 1], edges[place + 1] - edges[place])
        if edges[place] in free and room > 0:
            rounded[place] = round(edges[place], 1 - floor(log10(room)))
    return rounded
