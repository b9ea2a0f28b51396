"""What makes a cube large, skewed and minimal, given its sums.

Sums are numbers, or vectors that hold several cubes' sums side by side.
"""

from math import inf
from typing import Any, NamedTuple

from skewcube.kernels.jit import inline, passed_whole, routine
from skewcube.kernels.simd.vectors import larger, where

SHARES, RATES, MEANS, CALIBRATION, ARMS = range(5)
RELATIVE, FIXED, NONE = range(3)
# A tie passes, so each comparison yields by this much to rounding.
TOLERANCE = 1e-9


class Rule(NamedTuple):
    """A measure and the thresholds, as the kernels take them.

    A cube's sums are `measures` counted numbers, then its expected rows under a product
    reference. The fields from `base` to `rows` say which of those numbers plays each part.
    """

    test: int
    measures: int
    base: int  # What the observed sum is a part of, or is set against.
    observed: int
    size: int  # What support is measured by.
    rows: int
    uneven: bool = False  # Whether rows differ in their weight, or in their part of the base.
    overlap: float = 0.0  # 1 where the base holds the observed rows as well as the baseline's.
    mirrored: bool = False  # Whether the scale is the smaller of the base and the size less it.
    anchored: bool = False  # Whether the expectation is given, not taken from the whole table.
    rate: float = 1.0  # Expected for each unit of the base, less the overlap.
    scale: float = 1.0  # The gap, for each such unit, that makes an effect of 1.
    total: float = 0.0  # The whole table's base.
    per_size: float = 0.0  # The share of the rows in one unit of size, if rule 2 allows for it.
    least_rest: float = TOLERANCE  # The least that rule 2 takes the other rows' share to be.
    noise: float = 0.0  # The most that rounding takes from one row's squared residual.
    least_observed: float = inf
    least_size: float = 0.0
    min_skew: float = 0.0
    margin: float = 0.0
    minimality: int = RELATIVE
    higher: bool = True
    lower: bool = True
    slack: float = 0.0  # How far -log p can exceed Pearson's statistic.
    surprise: float = 1e300  # The most that one row adds to -log p under a product reference.
    # A cube with at most this log likelihood ratio sweeps none away, as its rows may refute it.
    doubted: float = -inf
    # With two arms, `rate` is the overall difference, and `half` is where the treated arm's sums
    # start. Numba drops the branches that an argument of None rules out, so functions take it
    # as one, and a search compiles either the code for two arms or the rest.
    half: Any = None
    paired: int = 0  # How many sums pair the arms.
    moved: bool = False  # Whether a cube's own difference must lean its way too.
    floor: float = -inf  # The values from which a factor is taken: none, and all.
    ceiling: float = inf
    per_treated: float = 0.0  # The share in one unit of each arm's base, if shares may move.
    per_other: float = 0.0
    treated_value: float = 0.0  # Over all rows, likewise.
    other_value: float = 0.0


passed_whole(Rule)


@inline
def is_product(rule: Rule) -> bool:
    """Whether a cube's base is the product of its conditions' shares, and so is not counted."""
    return rule.base == rule.measures


@inline
def is_large(rule: Rule, observed: Any, size: Any) -> Any:
    return (observed >= rule.least_observed) | (size - rule.overlap * observed >= rule.least_size)


@inline
def exposure_of(rule: Rule, sums: Any) -> Any:
    """What the expected sum is in proportion to."""
    return sums[rule.base] - rule.overlap * sums[rule.observed]


@routine
def difference_of(rule: Rule, sums: Any) -> Any:
    """Between a cube's arms.

    Where shares may move, it is the difference that would change the whole table's as much as
    leaving the cube out does. The two agree while its share stays.
    """
    treated, hits = sums[rule.half], sums[rule.half + 1]
    base, other_hits = sums[0] - treated, sums[1] - hits
    if rule.per_treated:
        rest, other_rest = 1.0 - treated * rule.per_treated, 1.0 - base * rule.per_other
        added = (hits - rule.treated_value * treated) * rule.per_treated / larger(rest, 1e-6)
        added -= (other_hits - rule.other_value * base) * rule.per_other / larger(other_rest, 1e-6)
        odds = (rest + other_rest) / larger(2.0 - rest - other_rest, 1e-12)
        return rule.treated_value - rule.other_value + added * odds
    return where(treated * base > 0.0, hits / treated - other_hits / base, rule.rate)


@inline
def _excess(half: Any, rule: Rule, sums: Any, exposure: Any) -> Any:
    if half is None:
        return sums[rule.observed] - rule.rate * exposure
    return (difference_of(rule, sums) - rule.rate) * exposure


@inline
def excess_of(rule: Rule, sums: Any) -> Any:
    """The observed sum less the expected one."""
    return _excess(rule.half, rule, sums, exposure_of(rule, sums))


@inline
def rate_of(rule: Rule, sums: Any) -> float:
    """What the rule's rate would be, if these rows were as expected."""
    exposure = exposure_of(rule, sums)
    return rule.rate + excess_of(rule, sums) / exposure if exposure > 0.0 else inf


@inline
def effect_of(rule: Rule, sums: Any) -> Any:
    """The gap between a cube's value and the expected one, on the measure's scale."""
    unit = exposure_of(rule, sums)
    excess = _excess(rule.half, rule, sums, unit)
    if rule.mirrored:
        unit = where(2.0 * unit > sums[rule.size], sums[rule.size] - unit, unit)
    endless = where(excess > 0.0, inf, where(excess < 0.0, -inf, 0.0))
    return where(unit > 0.0, excess / (rule.scale * unit), endless)


@inline
def least_effect(rule: Rule, size: Any) -> Any:
    """A large cube pulls the overall value toward its own, so it needs a smaller gap."""
    return rule.min_skew * larger(1.0 - rule.per_size * size, rule.least_rest)


@inline
def is_skewed(rule: Rule, effect: Any, size: Any) -> Any:
    least = least_effect(rule, size) * (1.0 - TOLERANCE)
    return ((effect >= least) & rule.higher) | ((effect <= 0.0 - least) & rule.lower)


@inline
def is_minimal(rule: Rule, effect: Any, parent: Any) -> Any:
    """Whether a parent's effect leaves the cube's unexplained."""
    inherited = where(effect > 0.0, parent, 0.0 - parent)
    own = where(rule.minimality == RELATIVE, larger(effect, 0.0 - effect), rule.min_skew)
    allowed = where(rule.margin == 1.0, 0.0, (1.0 - rule.margin) * own)
    within = (inherited < inf) & (inherited <= allowed + TOLERANCE * (rule.min_skew + allowed))
    return within | (rule.minimality == NONE)


@inline
def share_bounds(rule: Rule, parent: Any, turn: float) -> tuple[Any, Any]:
    """The least and the most observed / base at which a child of this parent could pass.

    A `turn` of -1 gives the bounds for the mirror image of the sums.
    """
    loose, effect = 1.0 - 1e3 * TOLERANCE, turn * effect_of(rule, parent)
    reach = loose / max(1.0 - rule.margin, 1e-3) if rule.minimality == RELATIVE else 0.0
    inherited = larger(where(effect < 1e100, effect, 1e100), -1e100) * reach
    least, spare = least_effect(rule, parent[rule.size]) * loose, TOLERANCE * abs(rule.rate)
    up = (rule.rate - spare) + rule.scale * larger(inherited, least)
    down = (rule.rate + spare) - rule.scale * larger(0.0 - inherited, least)
    if rule.overlap:
        up, down = up / (1.0 + up), down / (1.0 + larger(down, 0.0))
    higher, lower = (rule.higher, rule.lower) if turn > 0.0 else (rule.lower, rule.higher)
    return where(higher, up, 1e150), where(lower, down, -1e150)
