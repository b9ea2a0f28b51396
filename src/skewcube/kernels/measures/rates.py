"""The test of an event's rate in a cube, against the rest of its parent."""

from typing import Any

import numpy as np

from skewcube.kernels.jit import fused, inline
from skewcube.kernels.measures.rule import Rule
from skewcube.kernels.measures.weights import MOST_GAIN, group_weight, unit_weight
from skewcube.kernels.simd.vectors import larger

# Each is rounded the safe way.
_LOG_2, _PIECE_ERROR, _LOG_ROOT_2_PI = 0.6932, 0.087, 0.918


@inline
def spread(rule: Rule, parent: Any) -> Any:
    hits = parent[rule.observed]
    variance = hits - hits * hits / larger(parent[rule.base], 1e-300)
    if rule.uneven:
        variance *= unit_weight(rule, parent) / MOST_GAIN
    return variance


@fused
def quarters_of_pearson(rate: Any, hits: Any, rows: Any) -> tuple[Any, Any]:
    """The most quarters of some rows' Pearson statistic that their log likelihood ratio is.

    It is a fraction near 2, and follows from log(1 + x) <= x (6 + x) / (6 + 4x).
    """
    mixed = rate * rows + (hits + hits)
    both = mixed * (3.0 * rows - mixed)
    return both + (9.0 * rate * (1.0 - rate)) * (rows * rows), both


@inline
def table(rule: Rule, cube: Any, parent: Any, sign: int) -> tuple[float, float, float, float]:
    """Events and other rows, inside and outside. For sign 0, the last two are the chances."""
    hits, all_hits, all_rows = cube[rule.observed], parent[rule.observed], parent[rule.base]
    misses, inside = cube[rule.base] - hits, group_weight(rule, cube, parent, 0.0)
    if sign == 0:
        return hits / inside, misses / inside, all_hits / all_rows, (all_rows - all_hits) / all_rows
    outside = group_weight(rule, cube, parent, 1.0)
    others = max(0.0, all_rows - all_hits - misses)
    return hits / inside, misses / inside, (all_hits - hits) / outside, others / outside


@inline
def _log_at_most(number: float, divisor: float) -> float:
    """A bound on log(number / divisor) that takes no logarithm.

    A float's bits, read as a whole number, follow its base-2 logarithm by straight pieces.
    """
    steps = np.float64(number).view(np.int64) - np.float64(divisor).view(np.int64)
    return _LOG_2 * (steps * 2.0**-52 + _PIECE_ERROR)


@inline
def most_surprise(some: float, rows: float) -> float:
    """The most that -log p can be in Fisher's test, when one margin is `some` of the rows.

    No p-value is below 1 / (rows choose some), and so below √(2π) (some / (e rows))^some.
    """
    return max(some * (1.0 + _log_at_most(rows, some)) - _LOG_ROOT_2_PI, 0.0)
