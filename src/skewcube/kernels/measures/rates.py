"""The test of an event's rate in a cube, against the rest of its parent."""

from math import log1p
from typing import Any

import numpy as np

from skewcube.kernels.jit import fused, inline
from skewcube.kernels.measures.rule import Rule
from skewcube.kernels.measures.weights import MOST_GAIN, group_weight, unit_weight
from skewcube.kernels.simd.vectors import larger

# Each is rounded the safe way.
_LOG_2, _PIECE_ERROR, _LOG_ROOT_2_PI = 0.6932, 0.087, 0.918
BOUND_SCALE = 4.0


@inline
def spread(rule: Rule, parent: Any) -> Any:
    hits = parent[rule.observed]
    variance = hits - hits * hits / larger(parent[rule.base], 1e-300)
    if rule.uneven:
        variance *= unit_weight(rule, parent) / MOST_GAIN
    return variance


def fisher_slack(hits: float, rows: float) -> float:
    """How far Fisher's -log p can exceed the log likelihood ratio, inside any of these rows.

    A tail is at least its own table's chance, which Stirling's bounds set against that ratio.
    """
    return 0.5 * log1p(2.6 * hits * (rows - hits) / max(rows, 1.0))


@fused
def likelihood_bound(rate: Any, other: Any, hits: Any, misses: Any) -> Any:
    """At least some rows' log likelihood ratio against two chances, times both and `BOUND_SCALE`.

    It follows from log(1 + x) <= x (6 + x) / (6 + 4x). No step cancels more than a few digits.
    """
    rows, gap = hits + misses, other * hits - rate * misses
    both = (hits + (0.5 * rate) * rows) * (misses + (0.5 * other) * rows)
    return gap * gap * (both + (2.25 * rate * other) * (rows * rows)) / (rows * both + 1e-30)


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
