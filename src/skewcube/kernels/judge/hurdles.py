"""Cheap tests that a cube must pass against one parent. They never stop a true finding."""

from typing import Any

from skewcube.kernels.jit import fused, inline
from skewcube.kernels.measures.rule import (
    Rule,
    effect_of,
    is_large,
    is_minimal,
    is_skewed,
    share_bounds,
)
from skewcube.kernels.measures.significance import (
    could_be_real,
    is_hopeless,
    least_pearson,
)
from skewcube.kernels.simd.vectors import larger, where

# What any child of a parent must clear: the parent's observed / base; the least squared gap from
# that, as a polynomial in the child's base; and the bounds on the child's observed / base.
Hurdle = tuple[Any, Any, Any, Any, Any, Any]
_TINY, _HUGE = 1e-300, 1e300


@inline
def could_hold(rule: Rule, parent: Any, level: float) -> bool:
    """Whether a finding could lie inside this parent."""
    large = is_large(rule, parent[rule.observed], parent[rule.size])
    return large and not is_hopeless(rule, parent, level)


@inline
def hurdle_of(rule: Rule, parent: Any, level: float, turn: float) -> Hurdle:
    """With a `turn` of -1, it is for the mirror image: the size less each sum."""
    hits, base = parent[rule.observed], parent[rule.base]
    if turn < 0.0:
        hits, base = parent[rule.size] - hits, parent[rule.size] - base
    high, low = share_bounds(rule, parent, turn)
    needed = least_pearson(rule, parent, hits, level)
    per_base = 1.0 / larger(base, 1e-100)
    linear = needed * per_base
    return hits * per_base, where(needed < 0.0, -_HUGE, _TINY), linear, linear * per_base, high, low


@fused
def clears(hurdle: Hurdle, observed: Any, base: Any) -> Any:
    """Whether a child could pass. It runs for every cube, so it does not divide.

    It compares once, since AVX2 takes several steps to join two vectors of flags.
    """
    rate, constant, linear, square, high, low = hurdle
    far, gap = larger(observed - high * base, low * base - observed), observed - rate * base
    real = (gap * gap - constant) - (linear - square * base) * base
    return where(far < real, far, real) >= 0.0


@inline
def is_notable(rule: Rule, own: Any) -> Any:
    """Whether a cube is large and skewed."""
    size = own[rule.size]
    return is_large(rule, own[rule.observed], size) & is_skewed(rule, effect_of(rule, own), size)


@inline
def survives(rule: Rule, own: Any, parent: Any, whole: bool, level: float) -> Any:
    """Whether a cube is minimal beside this parent, and could be real inside it."""
    minimal = is_minimal(rule, effect_of(rule, own), effect_of(rule, parent))
    return minimal & could_be_real(rule, own, parent, whole, level)
