"""Each family's test of a cube inside a parent, and the cheap bounds on it."""

from typing import Any

from skewcube.kernels.jit import inline, routine
from skewcube.kernels.measures import arms, calibration, means, rates, shares
from skewcube.kernels.measures.rates import BOUND_SCALE, likelihood_bound
from skewcube.kernels.measures.rule import (
    ARMS,
    MEANS,
    NONE,
    RATES,
    SHARES,
    Rule,
    excess_of,
)
from skewcube.kernels.measures.tails import log_ratio, log_upper_tail
from skewcube.kernels.simd.intrinsics import short_loops
from skewcube.kernels.simd.vectors import larger, where


@inline
def _spread(rule: Rule, parent: Any, hits: Any) -> Any:
    """The variance in Pearson's statistic for a cube inside this parent, before its share."""
    if rule.test == RATES:
        spread = rates.spread(rule, parent)
    elif rule.test == SHARES:
        spread = shares.spread(rule, parent)
    elif rule.test == MEANS:
        spread = means.spread(rule, parent)
    else:
        spread = calibration.spread(rule, parent, hits)
    return larger(spread, 0.0)


@inline
def least_pearson(rule: Rule, parent: Any, hits: Any, level: float) -> Any:
    """The least Pearson statistic that could be real, times the parent's spread; or else -1.

    That statistic bounds the log likelihood ratio from above, so it can rule a cube out.
    """
    bar = level - rule.slack
    useless = (bar <= 0.0) | ((rule.test == MEANS) & rule.uneven)
    return where(useless, -1.0, bar * _spread(rule, parent, hits))


@inline
def _pearson(half: Any, rule: Rule, cube: Any, parent: Any) -> tuple[Any, Any]:
    """Pearson's statistic for a cube inside a parent, as a fraction."""
    if half is not None:
        return arms.pearson(rule, cube, parent), 1.0 + 0.0 * cube[0]
    if rule.test == MEANS and rule.uneven:
        return means.pearson(rule, cube, parent)
    hits, base = cube[rule.observed], cube[rule.base]
    all_hits, all_base = parent[rule.observed], parent[rule.base]
    if rule.mirrored:
        size, all_size = cube[rule.size], parent[rule.size]
        turned = 2.0 * base > size
        hits, base = where(turned, size - hits, hits), where(turned, size - base, base)
        all_hits = where(turned, all_size - all_hits, all_hits)
        all_base = where(turned, all_size - all_base, all_base)
    gap = hits * all_base - all_hits * base
    return gap * gap, _spread(rule, parent, all_hits) * base * (all_base - base)


@inline
def could_be_real(rule: Rule, cube: Any, parent: Any, whole: bool, level: float) -> Any:
    """Whether a cube's Pearson statistic allows it to reach `level`."""
    above, below = _pearson(rule.half, rule, cube, parent)
    bar = level - rule.slack
    return (above > bar * below) | ((bar <= 0.0) | (whole & rule.mirrored))


@inline
def is_fisher(rule: Rule) -> bool:
    return (rule.test == RATES) & (not rule.uneven)


@inline
def is_likely_real(rule: Rule, cube: Any, parent: Any, level: float) -> bool:
    """For Fisher's test, a closer bound than that of `could_be_real`."""
    if not is_fisher(rule):
        return True
    hits, all_hits, all_rows = cube[rule.observed], parent[rule.observed], parent[rule.base]
    misses, all_misses = cube[rule.base] - hits, all_rows - all_hits
    rate, other = all_hits / all_rows, all_misses / all_rows
    most = likelihood_bound(rate, other, hits, misses)
    most += likelihood_bound(rate, other, all_hits - hits, all_misses - misses)
    return not most < BOUND_SCALE * (level - rule.slack) * rate * other


@inline
def too_few(rule: Rule, some: float, rows: float, level: float) -> bool:
    """Whether no test can reach `level` when only `some` of the rows are on one side of it."""
    applies = is_fisher(rule) & (rule.minimality != NONE)
    return applies & (rates.most_surprise(some, rows) < level)


@inline
def is_hopeless(rule: Rule, parent: Any, level: float) -> bool:
    """Whether a parent has too few rows of some kind for any part of it to be real."""
    observed, rows = parent[rule.observed], parent[rule.base]
    if rule.test == SHARES and not rule.uneven and rule.minimality != NONE:
        return observed * rule.surprise < level
    return too_few(rule, min(observed, rows - observed), rows, level)


@inline
def _is_exact(rule: Rule) -> bool:
    """Whether p-values are exact tails, which the likelihood ratio bounds on both sides."""
    return rule.test != MEANS and rule.test != ARMS and not (rule.mirrored or rule.uneven)


@inline
def _test(half: Any, rule: Rule, cube: Any, parent: Any, whole: bool, sign: int) -> float:
    if half is not None:
        if sign == 0:
            return arms.log_likelihood(rule, cube, parent)
        return arms.log_p(rule, cube, parent, sign)
    if rule.test == MEANS:
        if sign == 0:
            spread = means.spread(rule, parent) / parent[rule.base]
            return excess_of(rule, cube) ** 2 / max(2.0 * spread * cube[rule.base], 1e-200)
        return means.log_welch(rule, cube, parent, whole, sign)
    if rule.test == RATES:
        a, b, c, d = rates.table(rule, cube, parent, sign)
    elif rule.test == SHARES:
        a, b, c, d = shares.table(rule, cube, parent, sign)
    else:
        a, b, c, d = calibration.table(rule, cube, parent, whole, sign)
    if sign == 0:
        return log_ratio(a, b, c, d, True)
    if sign < 0:
        a, b, c, d = b, a, d, c
    return log_upper_tail(a, b, c, d, rule.test != RATES)


@routine
def weigh(rule: Rule, cube: Any, parent: Any, whole: bool, sign: int) -> float:
    """The log of the one-sided p-value toward `sign`, as far as sums tell.

    For sign 0, the log likelihood ratio of the cube's own value against the parent's.
    """
    short_loops()
    if parent[rule.size] <= 0.0:
        return 0.0
    log_p = _test(rule.half, rule, cube, parent, whole, sign)
    if sign == 0 or _is_exact(rule) or (whole and rule.mirrored):
        return log_p
    # An approximation is held to the bound that the screen relies on.
    above, below = _pearson(rule.half, rule, cube, parent)
    return max(log_p, -above / max(below, 1e-300) - rule.slack)


@routine
def is_real(rule: Rule, cube: Any, parent: Any, whole: bool, sign: int, level: float) -> bool:
    """Whether the one-sided -log p toward `sign` reaches `level`."""
    if level <= 0.0:
        return True
    toward = cube[rule.observed] * parent[rule.base] - parent[rule.observed] * cube[rule.base]
    # An exact p-value is at most exp(-ratio), which spares most of the tails.
    if _is_exact(rule) and sign * toward > 0 and weigh(rule, cube, parent, whole, 0) >= level:
        return True
    return weigh(rule, cube, parent, whole, sign) <= -level
