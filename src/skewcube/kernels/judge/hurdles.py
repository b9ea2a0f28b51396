"""Cheap tests that a cube must pass against one parent. They never stop a true finding."""

from typing import Any

import numpy as np

from skewcube.kernels.jit import inline
from skewcube.kernels.measures.rule import (
    BINOMIAL,
    CALIBRATION,
    FISHER,
    NONE,
    Rule,
    is_large,
    is_minimal,
    is_skewed,
    share_bounds,
    skew_of,
)
from skewcube.kernels.measures.significance import spread, stands_out
from skewcube.kernels.simd.vectors import larger, where

# Each is rounded the safe way.
_LOG_2, _PIECE_ERROR, _LOG_ROOT_2_PI = 0.6932, 0.087, 0.918

# What any child of a parent must clear: the parent's tested sum and base, the least Pearson
# statistic times the parent's spread, and the bounds on observed / base.
Hurdle = tuple[Any, Any, Any, Any, Any]


@inline
def _scaled(rule: Rule, parent: Any, whole: bool, level: float) -> Any:
    """The least Pearson statistic that could be real times the parent's spread, or else -1."""
    bar = level - rule.slack
    useless = (bar <= 0.0) | (whole & (rule.test == CALIBRATION))
    return where(useless, -1.0, bar * larger(spread(rule, parent), 0.0))


@inline
def _log_at_most(number: float, divisor: float) -> float:
    """A bound on log(number / divisor) that takes no logarithm.

    A float's bits, read as a whole number, follow its base-2 logarithm by straight pieces.
    """
    steps = np.float64(number).view(np.int64) - np.float64(divisor).view(np.int64)
    return _LOG_2 * (steps * 2.0**-52 + _PIECE_ERROR)


@inline
def too_few(rule: Rule, some: float, rows: float, level: float) -> bool:
    """Whether Fisher's test cannot reach `level` when one margin is `some` of the rows.

    No p-value is below 1 / (rows choose some), and so below √(2π) (some / (e rows))^some.
    """
    applies = (rule.test == FISHER) & (not rule.weighted) & (rule.minimality != NONE)
    reach = some * (1.0 + _log_at_most(rows, some)) - _LOG_ROOT_2_PI
    return applies & (max(reach, 0.0) < level)


@inline
def _is_hopeless(rule: Rule, parent: Any, level: float) -> bool:
    """Whether a parent has too few rows of some kind for any part of it to be real."""
    observed, rows = parent[rule.observed], parent[rule.base]
    if rule.test == BINOMIAL and not rule.weighted and rule.minimality != NONE:
        return observed * rule.surprise < level
    return too_few(rule, min(observed, rows - observed), rows, level)


@inline
def could_hold(rule: Rule, parent: Any, level: float) -> bool:
    """Whether a finding could lie inside this parent."""
    large = is_large(rule, parent[rule.observed], parent[rule.size])
    return large and not _is_hopeless(rule, parent, level)


@inline
def hurdle_of(rule: Rule, parent: Any, whole: bool, level: float) -> Hurdle:
    high, low = share_bounds(rule, skew_of(rule, parent))
    return parent[rule.tested], parent[rule.base], _scaled(rule, parent, whole, level), high, low


@inline
def clears(hurdle: Hurdle, observed: Any, tested: Any, base: Any) -> Any:
    """Whether a child could pass. It runs for every cube, so it does not divide."""
    parent_tested, parent_base, needed, high, low = hurdle
    far = (observed >= high * base) | (observed <= low * base)
    return far & stands_out(tested, base, parent_tested, parent_base, needed)


@inline
def is_notable(rule: Rule, own: Any) -> Any:
    """Whether a cube is large and skewed."""
    return is_large(rule, own[rule.observed], own[rule.size]) & is_skewed(rule, skew_of(rule, own))


@inline
def survives(rule: Rule, own: Any, parent: Any, whole: bool, level: float) -> Any:
    """Whether a cube is minimal beside this parent, and could be real inside it."""
    needed = _scaled(rule, parent, whole, level)
    return is_minimal(rule, skew_of(rule, own), skew_of(rule, parent)) & stands_out(
        own[rule.tested], own[rule.base], parent[rule.tested], parent[rule.base], needed
    )
