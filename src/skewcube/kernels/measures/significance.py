"""The test of a cube inside a parent."""

from math import ceil, floor
from typing import Any

from skewcube.kernels.jit import inline, routine
from skewcube.kernels.measures.rule import BINOMIAL, CALIBRATION, FISHER, MEAN, Rule
from skewcube.kernels.measures.tails import log_ratio, log_upper_tail
from skewcube.kernels.simd.vectors import larger


@inline
def spread(rule: Rule, parent: Any) -> Any:
    """The variance in Pearson's statistic for a cube inside this parent, before its share.

    That statistic bounds the log likelihood ratio from above, so it can rule a cube out.
    """
    tested = parent[rule.tested]
    if rule.test == CALIBRATION or rule.test == BINOMIAL:
        variance = tested
    else:
        variance = parent[rule.squares] - tested * tested / larger(parent[rule.base], 1e-300)
    if rule.weighted:
        weight = parent[rule.observed if rule.test == BINOMIAL else rule.size]
        variance *= parent[rule.weight_squares] / larger(weight, 1e-300)
    return variance


@inline
def stands_out(tested: Any, base: Any, parent_tested: Any, parent_base: Any, bar: Any) -> Any:
    """Whether Pearson's statistic passes `bar`, which holds the parent's spread."""
    gap = tested * parent_base - parent_tested * base
    return (gap * gap > bar * base * (parent_base - base)) | (bar < 0.0)


@inline
def _heavier(unit: float, squares: float, weight: float, noise: float) -> float:
    return max(unit, squares / weight) if weight > noise else unit


@inline
def _unit_weight(rule: Rule, cube: Any, parent: Any) -> float:
    """The weight that counts as one row: the largest sum w² / sum w of the table's four cells."""
    size = rule.observed if rule.test == BINOMIAL else rule.size
    unit, noise = 1e-300, 1e-12 * parent[size]
    for outside in range(2):
        sign = 1.0 - 2.0 * outside
        weight = outside * parent[size] + sign * cube[size]
        hits = outside * parent[rule.tested] + sign * cube[rule.tested]
        squares = outside * parent[rule.weight_squares] + sign * cube[rule.weight_squares]
        place = rule.tested_weight_squares
        hit_squares = outside * parent[place] + sign * cube[place]
        unit = _heavier(unit, hit_squares, hits, noise)
        unit = _heavier(unit, squares - hit_squares, weight - hits, noise)
    return unit


@inline
def _mean_exponent(rows: float, mean: float, overall: float, variance: float) -> float:
    """Hoeffding's bound on a sample mean in [0, 1] (1963, Theorems 3 and 4), as -log p."""
    reach = 1.0 - overall if mean > overall else overall
    scale = variance + reach * reach
    usual = variance / scale
    seen = min(1.0, (variance + reach * abs(mean - overall)) / scale)
    return log_ratio(rows * seen, rows * (1.0 - seen), usual, 1.0 - usual, True)


@routine
def weigh(rule: Rule, cube: Any, parent: Any, whole: bool, sign: int) -> float:
    """The log of the one-sided p-value toward `sign`.

    For sign 0, the log likelihood ratio of the cube's own rate against the parent's.
    """
    unit = _unit_weight(rule, cube, parent) if rule.weighted else 1.0
    hits, base = cube[rule.tested] / unit, cube[rule.base] / unit
    all_hits, all_base = parent[rule.tested] / unit, parent[rule.base] / unit
    if all_base <= 0.0:
        return 0.0
    rest = max(0.0, all_base - base)
    if rule.test == MEAN:
        overall = all_hits / all_base
        variance = parent[rule.squares] / parent[rule.base] - overall * overall
        if min(base, rest) <= 0.0 or variance <= 1e-14 or sign * (hits - overall * base) < 0.0:
            return 0.0
        exponent = _mean_exponent(base, hits / base, overall, variance)
        if sign == 0:
            return exponent
        # The rest departs from the mean whenever the cube does, so either bound serves.
        return -max(exponent, _mean_exponent(rest, (all_hits - hits) / rest, overall, variance))

    binomial = rule.test != FISHER or sign == 0
    if rule.test == FISHER and sign == 0:
        a, b, c, d = hits, base - hits, all_hits / all_base, (all_base - all_hits) / all_base
    elif rule.test == FISHER:
        a, b, c, d = hits, base - hits, all_hits - hits, rest - (all_hits - hits)
    elif rule.test == CALIBRATION and whole and cube[rule.size] > 0.0:
        # Against the predictions themselves, or the table's own bias where that explains more.
        bias = all_hits / all_base
        bias = max(bias, 1.0) if hits > base else min(bias, 1.0)
        chance = min(1.0, bias * cube[rule.base] / cube[rule.size])
        a, b, c, d = hits, cube[rule.size] / unit - hits, chance, 1.0 - chance
    else:
        a, b, c, d = hits, all_hits - hits, base / all_base, rest / all_base
    if sign == 0:
        return log_ratio(a, b, c, d, binomial)
    if sign < 0:
        a, b, c, d = b, a, d, c
    if rule.weighted:
        # Effective counts are rounded against the finding, once rounding noise is allowed for.
        a, b = float(floor(a + 1e-4)), float(ceil(b - 1e-4))
        if not binomial:
            c, d = float(ceil(c - 1e-4)), float(floor(d + 1e-4))
    return log_upper_tail(a, b, c, d, binomial)


@routine
def is_real(rule: Rule, cube: Any, parent: Any, whole: bool, sign: int, level: float) -> bool:
    """Whether the one-sided -log p toward `sign` reaches `level`."""
    if level <= 0.0:
        return True
    toward = cube[rule.tested] * parent[rule.base] - parent[rule.tested] * cube[rule.base]
    # A p-value is at most exp(-ratio), which spares most of the exact tails.
    bounded = not rule.weighted and not (whole and rule.test == CALIBRATION) and sign * toward > 0
    if bounded and weigh(rule, cube, parent, whole, 0) >= level:
        return True
    return weigh(rule, cube, parent, whole, sign) <= -level
