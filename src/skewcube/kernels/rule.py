"""What makes a cube large, skewed and minimal, given its sums."""

from math import inf
from typing import Any, NamedTuple

from skewcube.kernels.jit import inline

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


@inline
def is_large(rule: Rule, observed: float, size: float) -> bool:
    return (observed >= rule.least_observed) | (size - rule.overlap * observed >= rule.least_size)


@inline
def skew_of(rule: Rule, sums: Any) -> float:
    observed = sums[rule.observed]
    expected = rule.rate * (sums[rule.base] - rule.overlap * observed)
    if expected > 0.0:
        return observed / expected - 1.0
    return inf if observed > 0.0 else 0.0


@inline
def is_skewed(rule: Rule, skew: float) -> bool:
    wanted = rule.higher if skew > 0.0 else rule.lower
    return wanted & (abs(skew) >= rule.min_skew * (1.0 - TOLERANCE))


@inline
def is_minimal(rule: Rule, skew: float, parent: float) -> bool:
    """Whether a parent's skew leaves the cube's unexplained."""
    if rule.minimality == NONE:
        return True
    inherited = parent if skew > 0.0 else -parent
    own = abs(skew) if rule.minimality == RELATIVE else rule.min_skew
    allowed = 0.0 if rule.margin == 1.0 else (1.0 - rule.margin) * own
    return (inherited < inf) & (inherited <= allowed + TOLERANCE * (rule.min_skew + allowed))


@inline
def _observed_share(rule: Rule, skew: float) -> float:
    odds = rule.rate * (1.0 + skew)
    return odds / (1.0 + rule.overlap * odds)


@inline
def share_bounds(rule: Rule, parent: float) -> tuple[float, float]:
    """The least and the most observed / base at which a child of this parent could pass."""
    loose = 1.0 - 1e3 * TOLERANCE
    up = down = rule.min_skew
    if rule.minimality == RELATIVE:
        reach = 1.0 / max(1.0 - rule.margin, 1e-3)
        up, down = max(up, min(parent, 1e100) * reach), max(down, -parent * reach)
    high = _observed_share(rule, up * loose) * loose if rule.higher else inf
    low = _observed_share(rule, -down * loose) / loose if rule.lower & (down * loose <= 1) else -1.0
    return high, low
