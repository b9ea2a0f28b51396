"""What makes a cube large, skewed and minimal, given its sums.

Sums are numbers, or vectors that hold several cubes' sums side by side.
"""

from math import inf
from typing import Any, NamedTuple

from skewcube.kernels.jit import inline
from skewcube.kernels.simd.vectors import larger, where

BINOMIAL, FISHER, MEAN, CALIBRATION = range(4)
RELATIVE, FIXED, NONE = range(3)
# A tie passes, so each comparison yields by this much to rounding.
TOLERANCE = 1e-9


class Rule(NamedTuple):
    """A question and its thresholds, as the kernels take them.

    A cube's sums are `measures` counted numbers, then its expected rows under a product
    reference. The fields from `base` to `rows` say which of those numbers plays each part.
    """

    test: int
    weighted: bool
    measures: int
    base: int  # What the observed sum is a part of, or is set against.
    observed: int
    size: int  # Rows, by weight.
    tested: int  # The observed sum, with each row's value scaled into [0, 1].
    squares: int  # Of the tested values.
    weight_squares: int
    tested_weight_squares: int
    rows: int
    overlap: float  # 1 where the base holds the observed rows as well as the baseline's.
    rate: float = 1.0  # Expected for each unit of the base, less the overlap.
    total: float = 0.0  # The whole table's base.
    least_observed: float = inf
    least_size: float = 0.0
    min_skew: float = 0.0
    margin: float = 0.0
    minimality: int = RELATIVE
    higher: bool = True
    lower: bool = True
    slack: float = 0.0  # How far -log p can exceed the log likelihood ratio.
    surprise: float = 1e300  # The most that one row adds to -log p under a product reference.


@inline
def is_large(rule: Rule, observed: Any, size: Any) -> Any:
    return (observed >= rule.least_observed) | (size - rule.overlap * observed >= rule.least_size)


@inline
def skew_of(rule: Rule, sums: Any) -> Any:
    observed = sums[rule.observed]
    expected = rule.rate * (sums[rule.base] - rule.overlap * observed)
    return where(expected > 0.0, observed / expected - 1.0, where(observed > 0.0, inf, 0.0))


@inline
def is_skewed(rule: Rule, skew: Any) -> Any:
    least = rule.min_skew * (1.0 - TOLERANCE)
    return ((skew >= least) & rule.higher) | ((skew <= -least) & rule.lower)


@inline
def is_minimal(rule: Rule, skew: Any, parent: Any) -> Any:
    """Whether a parent's skew leaves the cube's unexplained."""
    inherited = where(skew > 0.0, parent, 0.0 - parent)
    own = where(rule.minimality == RELATIVE, where(skew > 0.0, skew, 0.0 - skew), rule.min_skew)
    allowed = where(rule.margin == 1.0, 0.0, (1.0 - rule.margin) * own)
    within = (inherited < inf) & (inherited <= allowed + TOLERANCE * (rule.min_skew + allowed))
    return within | (rule.minimality == NONE)


@inline
def share_bounds(rule: Rule, parent: Any) -> tuple[Any, Any]:
    """The least and the most observed / base at which a child of this parent could pass."""
    loose = 1.0 - 1e3 * TOLERANCE
    reach = loose / max(1.0 - rule.margin, 1e-3) if rule.minimality == RELATIVE else 0.0
    inherited = where(parent < 1e100, parent, 1e100) * reach
    up = rule.rate * (1.0 + larger(inherited, rule.min_skew * loose))
    down = rule.rate * (1.0 - larger(0.0 - inherited, rule.min_skew * loose))
    possible = down >= 0.0
    if rule.overlap:
        up, down = up / (1.0 + up), down / (1.0 + down)
    high = where(rule.higher, up * loose, inf)
    return high, where(possible & rule.lower, down * (1.0 / loose), -1.0)
