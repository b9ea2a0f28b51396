"""Cheap tests that a cube must pass against one parent. They never stop a true finding."""

from math import log
from typing import Any

from skewcube.kernels.jit import inline
from skewcube.kernels.rule import (
    CALIBRATION,
    FISHER,
    Rule,
    is_large,
    is_minimal,
    is_skewed,
    share_bounds,
    skew_of,
)
from skewcube.kernels.significance import spread, stands_out

# What any child of a parent must clear: the parent's tested sum and base, the least Pearson
# statistic times the parent's spread, and the bounds on observed / base.
Hurdle = tuple[float, float, float, float, float]


@inline
def _scaled(rule: Rule, parent: Any, whole: bool, bar: float) -> float:
    """The bar times the parent's spread, or -1 where Pearson's statistic can rule nothing out."""
    if bar <= 0.0 or (whole and rule.test == CALIBRATION):
        return -1.0
    return bar * max(spread(rule, parent), 0.0)


@inline
def is_hopeless(rule: Rule, parent: Any, bar: float) -> bool:
    """Whether a parent has too few events, or too few other rows, for any part to be real.

    No split has a larger log likelihood ratio than the one that parts the two kinds perfectly.
    """
    if rule.test != FISHER or rule.weighted:
        return False
    rows = parent[rule.base]
    rarer = min(parent[rule.observed], rows - parent[rule.observed])
    return rarer < bar and (rarer == 0 or rarer * (1.0 + log(rows / rarer)) < bar)


@inline
def hurdle_of(rule: Rule, parent: Any, whole: bool, bar: float) -> Hurdle:
    """`bar` is the least Pearson statistic that could be real."""
    high, low = share_bounds(rule, skew_of(rule, parent))
    return parent[rule.tested], parent[rule.base], _scaled(rule, parent, whole, bar), high, low


@inline
def clears(rule: Rule, hurdle: Hurdle, observed: float, tested: float, base: float) -> bool:
    """Whether a child could pass. It runs for every cube, so it does not divide."""
    parent_tested, parent_base, needed, high, low = hurdle
    least = 0.0 if rule.test == CALIBRATION else min(rule.least_observed, rule.least_size)
    return (
        stands_out(tested, base, parent_tested, parent_base, needed)
        & ((observed >= high * base) | (observed <= low * base))
        & (max(base, observed) >= least)
    )


@inline
def is_notable(rule: Rule, own: Any) -> bool:
    """Whether a cube is large and skewed."""
    return is_large(rule, own[rule.observed], own[rule.size]) & is_skewed(rule, skew_of(rule, own))


@inline
def survives(rule: Rule, own: Any, parent: Any, whole: bool, bar: float) -> bool:
    """Whether a cube is minimal beside this parent, and could be real inside it."""
    needed = _scaled(rule, parent, whole, bar)
    return is_minimal(rule, skew_of(rule, own), skew_of(rule, parent)) & stands_out(
        own[rule.tested], own[rule.base], parent[rule.tested], parent[rule.base], needed
    )
