"""The test of a gap between two groups of rows, across the units that the rows come from.

Each unit has a base and hits inside the cube, and the same in the rest of the parent. Rows of one
unit may move together, which adds an excess to the gap's variance. That is estimated twice: from
how much the parent's units differ (Moulton), and from how much the gap itself varies among them
(the sandwich). The gap must stand out against both.
"""

from math import log, log1p, pi, sqrt
from typing import Any, NamedTuple

import numpy as np

from skewcube.kernels.jit import inline, kernel, routine
from skewcube.kernels.measures.tails import log_normal_tail, studentised
from skewcube.kernels.simd.intrinsics import pointer, short_loops
from skewcube.kernels.simd.vectors import LANES, larger, load, repeat, root, store, total, where

# A contrast's terms: the direction; the rate that it is set against, or NaN for the rest's; the
# variance for each unit of base in the parent, the cube and the rest; and the base of one row.
# The variances are NaN where each row is a hit or not. Last comes whether the two groups have
# units of their own, so that their spread is taken inside each.
SIGN, ANCHOR, POOLED, INSIDE, OUTSIDE, ROW, APART = range(7)
# Its results: the log p-value, the factors on the variance of the gap and of the cube's own rate,
# and the units that have some base, and some hits, in the cube.
LOG_P, GAP_FACTOR, RATE_FACTOR, WITH_BASE, WITH_HITS = range(5)
# An excess counts in part once it is the first number of standard errors, and fully at the second.
_DOUBTED, _BELIEVED = 1.0, 2.5
_TINY = 1e-100


class Groups(NamedTuple):
    """Each unit's base and hits in the cube and in the rest, padded with zeros to whole vectors.

    The first `shared` places each hold many light units, which fell there at random. So the squares
    of those places, about their mean, still add up to the units' own.
    """

    base: Any
    hits: Any
    rest: Any
    others: Any
    length: int
    shared: int


Four = tuple[float, float, float, float]


@inline
def _at(groups: Groups, unit: int) -> tuple[Any, Any, Any, Any]:
    return (
        load(groups.base, unit),
        load(groups.hits, unit),
        load(groups.rest, unit),
        load(groups.others, unit),
    )


@inline
def _belief(score: float) -> float:
    return min(max((score - _DOUBTED) / (_BELIEVED - _DOUBTED), 0.0), 1.0)


@routine
def _errors(
    groups: Groups, rate: float, other: float, start: int, end: int
) -> tuple[float, float, float, float, float]:
    """Over some places: those filled, Pearson's statistic, squared errors, bases and squares."""
    count = pearson = squares = bases = base_squares = repeat(0.0)
    for unit in range(start, end, LANES):
        base, hits, rest, others = _at(groups, unit)
        both, error = base + rest, hits + others - rate * base - other * rest
        count += where(both > 0.0, 1.0, 0.0)
        pearson += where(both > 0.0, error * error / larger(both, _TINY), 0.0)
        squares += error * error
        bases, base_squares = bases + both, base_squares + both * both
    return total(count), total(pearson), total(squares), total(bases), total(base_squares)


@routine
def _variation(groups: Groups, rate: float, other: float, terms: Any) -> Four:
    """How units differ about these rates: variance, skewness, how far to believe it, and units."""
    spread, row, shared = terms[POOLED], terms[ROW], groups.shared
    slots, slot_pearson, squares, light, slot_squares = _errors(groups, rate, other, 0, shared)
    apart, pearson, _, heavy, base_squares = _errors(groups, rate, other, shared, groups.length)
    units, surplus = slots + apart, pearson + slot_pearson - spread * (slots + apart - 1.0)
    belief = _belief(surplus / (spread * sqrt(2.0 * units - 2.0))) if units > 1.0 else 0.0
    usual = 0.0  # The size of the light unit that a row is in, on average.
    if light > 0.0:
        usual = max(slot_squares / light - light / shared, row)
        surplus += squares * slots / light - slot_pearson
    room = heavy + slots * usual - (base_squares + light * usual) / (heavy + light)
    room -= row * (units - 1.0)
    if not (belief > 0.0 and surplus > 0.0 and room > 0.0):
        return 0.0, 0.0, belief, units
    variance, second, third = belief * min(surplus / room, spread / row), repeat(0.0), repeat(0.0)
    for unit in range(0, groups.length, LANES):
        base, hits, rest, others = _at(groups, unit)
        both, error = base + rest, hits + others - rate * base - other * rest
        size = where(both > usual, usual, both) if unit < shared else both
        own = error / root(larger(both * (spread + variance * larger(size - row, 0.0)), _TINY))
        own = where(both > 0.0, own, 0.0)
        second, third = second + own * own, third + own * own * own
    return variance, total(third) * sqrt(units) / max(total(second), _TINY) ** 1.5, belief, units


@inline
def _leaning(base: Any, rest: Any, share: float) -> tuple[Any, Any]:
    """How far rows pile up on one side of the gap, and the variance of that were they apart."""
    lean = (1.0 - share) * base - share * rest
    return lean, (1.0 - share) * (1.0 - share) * base + share * share * rest


@inline
def _weight(squared_lean: Any, spread: Any, ratio: float, row: float) -> Any:
    """A unit counts for less as it leans."""
    return spread / larger(spread + ratio * larger(squared_lean - row * spread, 0.0), _TINY)


@routine
def _sums(groups: Groups, share: float, ratio: float, row: float) -> Four:
    """Weighted by unit, with one weight for all shared places. Weights follow the four arrays."""
    one = two = three = four = leans = squares = spreads = repeat(0.0)
    for unit in range(0, groups.shared if ratio else 0, LANES):
        lean, spread = _leaning(load(groups.base, unit), load(groups.rest, unit), share)
        leans, squares, spreads = leans + lean, squares + lean * lean, spreads + spread
    scatter = total(squares) - total(leans) ** 2 / max(groups.shared, 1)
    common = _weight(repeat(scatter), repeat(total(spreads)), ratio, row) if ratio else repeat(1.0)
    for unit in range(0, groups.length, LANES):
        base, hits, rest, others = _at(groups, unit)
        weight = common
        if ratio and unit >= groups.shared:
            lean, spread = _leaning(base, rest, share)
            weight = _weight(lean * lean, spread, ratio, row)
        store(groups.others, groups.length + unit, weight)
        one, two = one + weight * base, two + weight * hits
        three, four = three + weight * rest, four + weight * others
    return total(one), total(two), total(three), total(four)


@routine
def _excesses(
    groups: Groups, sums: Four, terms: Any, share: float, variance: float, belief: float
) -> tuple[float, float, float, float, float, float, float]:
    """The gap and its variance on independent rows; the two excesses, each with its skewness; and
    the sandwich's degrees of freedom. With a `share` of 0, the gap is the cube's own rate."""
    row, weights = terms[ROW], pointer(groups.others, groups.length)
    size, seen, rest_size, rest_seen = sums
    rate, other = seen / size, rest_seen / rest_size if share else 0.0
    inside, outside = 1.0 / size, 1.0 / rest_size if share else 0.0
    # Two loops, since one would need more registers than AVX2 has.
    rows = rest_rows = parts = rest_parts = leans = lean_cubes = scores = score_cubes = repeat(0.0)
    for unit in range(0, groups.length, LANES):
        weight = load(weights, unit)
        part = weight * inside * load(groups.base, unit)
        rest_part = weight * outside * load(groups.rest, unit)
        rows, rest_rows = rows + weight * part, rest_rows + weight * rest_part
        parts, rest_parts = parts + part * part, rest_parts + rest_part * rest_part
    for unit in range(0, groups.length, LANES):
        base, hits, rest, others = _at(groups, unit)
        near_weight, far_weight = load(weights, unit) * inside, load(weights, unit) * outside
        part, rest_part = near_weight * base, far_weight * rest
        lean = part - rest_part
        leans, lean_cubes = leans + lean * lean, lean_cubes + lean * lean * lean
        # A large unit pulls its group's rate toward its own, which hides that part of its error.
        score = near_weight * (hits - rate * base) * (1.0 + part * (0.5 + part))
        score -= far_weight * (others - other * rest) * (1.0 + rest_part * (0.5 + rest_part))
        scores, score_cubes = scores + score * score, score_cubes + score * score * score
    own, rest_own = total(rows) * inside, total(rest_rows) * outside
    near, far, leaning, sandwich = total(parts), total(rest_parts), total(leans), total(scores)
    freedom = (near + far) ** 2 / (near**3 / max(1.0 - near, 1e-9) + far**3 / max(1.0 - far, 1e-9))
    apart = own * terms[INSIDE] + rest_own * terms[OUTSIDE]
    excess = max(sandwich - apart, 0.0)
    return (
        rate - other,
        terms[POOLED] * (own + rest_own),
        variance * max(leaning - row * (own + rest_own), 0.0),
        total(lean_cubes) / max(leaning, _TINY) ** 1.5,
        excess * max(belief, _belief(excess / max(apart, _TINY) * sqrt(freedom / 2.0) - 0.5)),
        total(score_cubes) / max(sandwich, _TINY) ** 1.5,
        freedom,
    )


@inline
def _moulton_score(score: float, part: float, skewness: float, units: float, apart: bool) -> float:
    """The normal score, when a `part` of the variance came from the spread of these units."""
    if apart:
        score = studentised(score, 0.0, max(units - 2.0, 0.0) / (part * part))
    else:  # The gap itself went into that spread, as it does in a permutation test.
        explained = min(part * score * score / max(units - 1.0, 1.0), 0.9)
        score *= sqrt(-log1p(-explained) / explained) if explained > 1e-9 else 1.0
    reach = score * skewness * part**1.5
    if reach > 1e-5:  # A few extreme units make the tail that of a Poisson count.
        score *= sqrt(2.0 * ((1.0 + reach) * log1p(reach) - reach)) / reach
    return score


@inline
def _log_p(
    groups: Groups, sums: Four, terms: Any, log_p: float, apart: bool
) -> tuple[float, float]:
    """The log p-value, given that on independent rows, and the factor on the gap's variance."""
    size, seen, rest_size, rest_seen = sums
    anchored, sign = terms[ANCHOR] == terms[ANCHOR], terms[SIGN]
    if not (size > 0.0 and terms[POOLED] > 0.0 and (anchored or rest_size > 0.0)):
        return log_p, 1.0
    share = 0.0 if anchored else size / (size + rest_size)
    rate = other = (seen + rest_seen) / (size + rest_size)
    if apart:
        rate, other = seen / size, rest_seen / max(rest_size, _TINY)
    elif anchored:
        rate = terms[ANCHOR]
    variance, skewness, belief, units = _variation(groups, rate, other, terms)
    if variance and groups.shared < groups.length:
        sums = _sums(groups, share, variance / terms[POOLED], terms[ROW])
    gap, plain, moulton, lean, sandwich, own_skewness, freedom = _excesses(
        groups, sums, terms, share, variance, belief
    )
    if apart and freedom < 2.0:
        sandwich = 0.0  # One day has no spread of its own, and is judged by the others'.
    if moulton + sandwich <= 0.0:
        return log_p, 1.0
    # Where the rows' own test is sharper than a normal one, the rows' part of the variance is less.
    origin = terms[ANCHOR] if anchored else 0.0
    first = seen / size - (origin if anchored else rest_seen / rest_size)
    normal = first * first * size * (1.0 - share) / terms[POOLED]
    exact = -2.0 * log_p - log(max(-4.0 * pi * log_p, 1.0))
    factor, gap = 1.0 + max(moulton, sandwich) / plain, sign * (gap - origin)
    plain *= normal / exact if exact > normal > 0.0 else 1.0
    if gap <= 0.0:
        return 0.0, factor
    score = gap / sqrt(plain)
    if moulton > 0.0:
        both = plain + moulton
        score = _moulton_score(
            gap / sqrt(both), moulton / both, sign * skewness * lean, units, apart
        )
    if sandwich > 0.0:
        both = plain + sandwich
        part = sandwich / both
        own_skewness *= sign * part**1.5
        score = min(score, studentised(gap / sqrt(both), own_skewness, freedom / (part * part)))
    return max(log_p, log_normal_tail(score)), factor


@inline
def _rate_factor(groups: Groups, sums: Four, terms: Any) -> float:
    """The factor on the variance of the cube's own rate, widened for its degrees of freedom."""
    size, seen, rest_size, rest_seen = sums
    if not (size > 0.0 and terms[POOLED] > 0.0):
        return 1.0
    other = rest_seen / max(rest_size, _TINY)
    variance, _, belief, units = _variation(groups, seen / size, other, terms)
    _, plain, moulton, _, sandwich, _, freedom = _excesses(
        groups, sums, terms, 0.0, variance, belief
    )
    own = max(terms[INSIDE], 0.25 * terms[POOLED]) / size
    borrowed = moulton / plain * (1.0 + 2.6 / max(units - 2.0, 1.0))
    return 1.0 + max(borrowed, sandwich / own * (1.0 + 2.6 / max(freedom - 0.6, 0.4)))


@inline
def _fill_spreads(sums: Four, terms: Any) -> None:
    size, seen, rest_size, rest_seen = sums
    pooled = terms[ANCHOR] if terms[ANCHOR] >= 0.0 else (seen + rest_seen) / (size + rest_size)
    rates = pooled, seen / max(size, _TINY), rest_seen / max(rest_size, _TINY)
    for place in range(3):
        terms[POOLED + place] = rates[place] * max(1.0 - rates[place], 0.0) * terms[ROW]


@routine
def _add(target: Any, is_first: bool, times: float, source: Any, length: int) -> None:
    if is_first:
        for unit in range(0, length, LANES):
            store(target, unit, times * load(source, unit))
    else:
        for unit in range(0, length, LANES):
            store(target, unit, load(target, unit) + times * load(source, unit))


@kernel
def weigh_across_units(
    sums: np.ndarray,
    cubes: np.ndarray,
    picked: np.ndarray,
    picks: np.ndarray,
    forms: np.ndarray,
    terms: np.ndarray,
    shared: int,
    describing: bool,
    spare: np.ndarray,
    results: np.ndarray,
) -> None:
    """Test contrasts, or describe their cubes. `results` holds the log p-values on rows at first.

    `sums` goes by cube, place and unit. For each contrast, `forms` gives the four arrays of
    `Groups` as multiples of the sums of its `cubes`. A cube's sums are first cut down to the units
    that have a 1 in each of its `picked` rows of `picks`.
    `spare` has room for five arrays, and one more for each place.
    """
    short_loops()
    places, length = sums.shape[1], sums.shape[2]
    groups = Groups(
        pointer(spare, 0),
        pointer(spare, length),
        pointer(spare, 2 * length),
        pointer(spare, 3 * length),
        length,
        shared,
    )
    for index in range(cubes.shape[0]):
        written, cut = 0, pointer(spare, 5 * length)
        for cube in range(cubes.shape[1]):
            source = pointer(sums, cubes[index, cube] * places * length)
            for position in range(picked.shape[2]):
                if picked[index, cube, position] >= 0:
                    flags = pointer(picks, picked[index, cube, position] * length)
                    for start in range(0, places * length, length):
                        for unit in range(0, length, LANES):
                            store(cut, start + unit, load(source, start + unit) * load(flags, unit))
                    source = cut
            for turn in range(4 * places):
                array, place = turn & 3, turn >> 2
                times, is_first = forms[index, array, cube, place], not written >> array & 1
                if times or (is_first and cube + 1 == cubes.shape[1] and place + 1 == places):
                    target = pointer(spare, array * length)
                    _add(target, is_first, times, pointer(source, place * length), length)
                    written |= 1 << array
        own, out = (
            pointer(terms, index * terms.shape[1]),
            pointer(results, index * results.shape[1]),
        )
        totals = _sums(groups, 0.0, 0.0, 0.0)
        if own[POOLED] != own[POOLED]:
            _fill_spreads(totals, own)
        if not describing:
            out[LOG_P], out[GAP_FACTOR] = _log_p(groups, totals, own, out[LOG_P], own[APART] > 0.0)
            continue
        out[RATE_FACTOR], based, hit = (
            _rate_factor(groups, totals, own),
            repeat(0.0),
            repeat(0.0),
        )
        for unit in range(0, length, LANES):
            based += where(load(groups.base, unit) > 0.0, 1.0, 0.0)
            hit += where(load(groups.hits, unit) > 0.0, 1.0, 0.0)
        out[WITH_BASE], out[WITH_HITS] = total(based), total(hit)
