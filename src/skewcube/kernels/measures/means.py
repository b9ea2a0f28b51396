"""The part of the test of a mean, or of a ratio of sums, that needs only sums.

A row adds d to the observed sum and b to the base. Its residual at a ratio r is d - r b. After
those two, the sums hold the products that `MOMENTS` lists, the last five only if b is uneven.
"""

from math import sqrt
from typing import Any

from skewcube.kernels.jit import inline, routine
from skewcube.kernels.measures.rule import Rule
from skewcube.kernels.measures.tails import log_normal_tail, studentised
from skewcube.kernels.simd.vectors import larger

# The powers of d and of b in each sum.
MOMENTS = ((0, 1), (1, 0), (2, 0), (3, 0), (1, 1), (0, 2), (2, 1), (1, 2), (0, 3))
B, D, DD, DDD, DB, BB, DDB, DBB, BBB = range(len(MOMENTS))
# Groups are scaled to one mean base. A group with less than this part of it is taken to have this.
LEAST_BASE = 1e-3


@inline
def squares_at(rule: Rule, sums: Any, ratio: Any) -> Any:
    """The sum of squared residuals."""
    cross, bases = sums[DB if rule.uneven else D], sums[BB if rule.uneven else B]
    return sums[DD] - 2.0 * ratio * cross + ratio * ratio * bases


@inline
def cubes_at(rule: Rule, sums: Any, ratio: Any) -> Any:
    """The sum of cubed residuals."""
    first, second = sums[DDB if rule.uneven else DD], sums[DBB if rule.uneven else D]
    third = sums[BBB if rule.uneven else B]
    return sums[DDD] - ratio * (3.0 * first - ratio * (3.0 * second - ratio * third))


@inline
def spread(rule: Rule, parent: Any) -> Any:
    """It bounds a child's statistic only where rows are even."""
    return squares_at(rule, parent, parent[D] / larger(parent[B], 1e-300))


@inline
def pooled(rule: Rule, cube: Any, parent: Any) -> tuple[Any, Any, Any, Any]:
    """The residuals of a cube and the rest of its parent, each scaled to a mean base of 1.

    Returns the two factors, the gap between the groups' mean residuals, and the sum of squares.
    """
    rows, all_rows = larger(cube[rule.rows], 1.0), larger(parent[rule.rows], 1.0)
    others, ratio = larger(all_rows - rows, 1.0), parent[D] / larger(parent[B], 1e-300)
    least = larger(LEAST_BASE * parent[B] / all_rows, 1e-100)
    inside = 1.0 / larger(cube[B] / rows, least)
    outside = 1.0 / larger((parent[B] - cube[B]) / others, least)
    own = larger(squares_at(rule, cube, ratio), 0.0)
    rest = larger(squares_at(rule, parent, ratio) - own, 0.0)
    gap = (cube[D] - ratio * cube[B]) * (inside / rows + outside / others)
    return inside, outside, gap, inside * inside * own + outside * outside * rest


@inline
def pearson(rule: Rule, cube: Any, parent: Any) -> tuple[Any, Any]:
    """The square of the gap over its variance when the rows are shuffled, as a fraction."""
    _, _, gap, squares = pooled(rule, cube, parent)
    rows = cube[rule.rows]
    return gap * gap * rows * (parent[rule.rows] - rows), squares


@routine
def moments(
    rule: Rule, cube: Any, parent: Any, outside: float
) -> tuple[float, float, float, float, float]:
    """A cube's, or the rest's: d, b, the variance and third moment of d - r b, and the freedom."""
    sign, place = 1.0 - 2.0 * outside, BB if rule.uneven else B
    observed, base = outside * parent[D] + sign * cube[D], outside * parent[B] + sign * cube[B]
    rows = outside * parent[rule.rows] + sign * cube[rule.rows]
    bases, ratio = outside * parent[place] + sign * cube[place], 0.0
    squares = rows * rule.noise
    if base > 0.0:
        ratio = observed / base
        squares *= 1.0 + ratio * ratio * rule.uneven
        rows = min(rows, base * base / bases) if bases > 0.0 else rows
    squares += max(
        outside * squares_at(rule, parent, ratio) + sign * squares_at(rule, cube, ratio), 0.0
    )
    cubes = outside * cubes_at(rule, parent, ratio) + sign * cubes_at(rule, cube, ratio)
    return observed, base, squares * rows / max(rows - 1.0, 1e-9), cubes, rows - 1.0


@routine
def log_welch(rule: Rule, cube: Any, parent: Any, whole: bool, sign: int) -> float:
    """The log p-value of Welch's test, allowing for skewness."""
    observed, base, variance, third, freedom = moments(rule, cube, parent, 0.0)
    others, rest, rest_variance, rest_third, rest_freedom = moments(rule, cube, parent, 1.0)
    if rest <= 0.0 or min(freedom, rest_freedom) <= 1e-6:
        return 0.0
    part = base / rest
    added = part * part * rest_variance
    both = variance + added
    score = studentised(
        sign * (observed - part * others) / sqrt(both),
        sign * (third - part * part * part * rest_third) / (both * sqrt(both)),
        1.0 / ((variance / both) ** 2 / freedom + (added / both) ** 2 / rest_freedom),
    )
    if whole and rule.anchored:
        error = sqrt(variance)
        gap, skewness = (observed - rule.rate * base) / error, third / (variance * error)
        score = min(score, studentised(sign * gap, sign * skewness, freedom))
    return log_normal_tail(score) if score > 0.0 else 0.0
