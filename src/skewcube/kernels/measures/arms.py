"""The test of a cube's difference between two arms, against that of the rest of its parent.

The sums are those of both arms together, then those of the treated arm alone, then any that pair
the two. Each half opens with the base and the observed sum, as `PLACES` lists them.

Neither one shift for all rows nor one factor may pass for a finding, so a gap must stand out on
each of those scales. A sample that lacks its rare large values understates its variance, so the
variance is the larger of the groups' own and what their parent's rows suggest.
"""

from math import inf, log, sqrt
from typing import Any

from skewcube.kernels.jit import inline, routine
from skewcube.kernels.measures.rule import Rule, difference_of
from skewcube.kernels.measures.tails import (
    divergence,
    log_normal_tail,
    log_ratio,
    log_upper_tail,
    studentised,
)
from skewcube.kernels.simd.vectors import larger, where

# A half has the first two for events, three for a mean, and all where rows are uneven.
PLACES = B, D, DD, DB, BB, ROWS = range(6)
# A change by more than this factor is no change in proportion: the rows had next to none before.
_MOST_FACTOR = 20.0
_TINY = 1e-100

# One arm of some rows: its base, value, sum of squared residuals, and squared bases.
Arm = tuple[Any, Any, Any, Any]
# Some rows: their treated arm, their other arm, and the sum of products of paired residuals.
Side = tuple[Arm, Arm, Any]


@inline
def _arm(rule: Rule, sums: Any, less: Any, times: float, treated: float) -> Arm:
    """Of the rows with these sums, less so many times others."""
    half, both, own = rule.half, 1.0 - treated, 2.0 * treated - 1.0

    def at(place: int) -> Any:
        whole = sums[place] - times * less[place]
        return both * whole + own * (sums[half + place] - times * less[half + place])

    base, observed, bases = at(B), at(D), at(BB if rule.uneven else B)
    value = observed / larger(base, _TINY)
    squares = at(DD if half > DD else D) - 2.0 * value * at(DB if rule.uneven else D)
    noise = rule.noise * at(ROWS if rule.uneven else B)
    return base, value, larger(squares + value * value * bases, 0.0) + noise, bases


@routine
def side_of(rule: Rule, sums: Any, less: Any, times: float) -> Side:
    one, other = _arm(rule, sums, less, times, 1.0), _arm(rule, sums, less, times, 0.0)
    first, cross = 2 * rule.half, 0.0 * one[0]
    if rule.paired:
        cross = sums[first] - times * less[first] - one[0] * one[1] * other[1]
    if rule.paired > 1:
        cross = sums[first] - other[1] * sums[first + 1] - one[1] * sums[first + 2]
        cross -= times * (less[first] - other[1] * less[first + 1] - one[1] * less[first + 2])
        cross += one[1] * other[1] * (sums[first + 3] - times * less[first + 3])
    return one, other, cross


@inline
def spreads_of(rule: Rule, parent: Side) -> tuple[Any, Any, Any]:
    """Each arm's variance, and their covariance, for each unit of base."""
    one, other, cross = parent
    both = larger(one[0] + other[0], _TINY)
    # A small arm may have drawn none of the rows that vary.
    least = (0.0 if rule.paired else 0.5) * (one[2] + other[2]) / both
    return (
        larger(one[2] / larger(one[0], _TINY), least),
        larger(other[2] / larger(other[0], _TINY), least),
        2.0 * cross / both,
    )


@inline
def _pooled(spreads: Any, base: Any, other_base: Any, times: Any, other_times: Any) -> Any:
    """The variance of a sum of multiples of two arms' values, on rows like the parent's."""
    apart = times * times * spreads[0] / larger(base, _TINY)
    apart += other_times * other_times * spreads[1] / larger(other_base, _TINY)
    return apart + 4.0 * times * other_times * spreads[2] / larger(base + other_base, _TINY)


@inline
def own_variance(side: Side, times: Any, other_times: Any) -> Any:
    """The same on the rows' own spread."""
    one, other, cross = side
    near, far = times / larger(one[0], _TINY), other_times / larger(other[0], _TINY)
    return larger(near * near * one[2] + far * far * other[2] + 2.0 * near * far * cross, 0.0)


@inline
def _level_gap(parent: Side, treated: Any, hits: Any, base: Any, other_hits: Any) -> Any:
    """For each arm, how far a cube's sum is from its parent's value, and what that weighs."""
    one, other, _ = parent
    near = treated * (one[0] - treated) * (1.0 / larger(one[0], _TINY))
    far = base * (other[0] - base) * (1.0 / larger(other[0], _TINY))
    return hits - one[1] * treated, other_hits - other[1] * base, near, far


@inline
def evidence(
    rule: Rule, parent: Side, spreads: Any, both: Any, both_hits: Any, treated: Any, hits: Any
) -> Any:
    """Pearson's statistic for a cube with these four sums. It bounds -log p, but for `slack`."""
    one, other, _ = parent
    base, size = both - treated, one[0] + other[0]
    excess, other_excess, near, far = _level_gap(parent, treated, hits, base, both_hits - hits)
    # The gap and its variance, multiplied through so as to divide once.
    gap, variance = excess * far - other_excess * near, spreads[0] * far + spreads[1] * near
    if rule.paired:
        variance -= 4.0 * spreads[2] * size * near * far / larger(both * (size - both), _TINY)
    rate = where(near * far > 1e-50, gap * gap / larger(variance * near * far, _TINY), 0.0)
    if not rule.per_treated:
        return rate
    level = excess + other_excess
    mix = level * level / larger(near * spreads[0] + far * spreads[1], _TINY)
    if not rule.uneven:
        moved = treated * other[0] - base * one[0]
        shares = moved * moved * size / larger(one[0] * other[0] * both * (size - both), _TINY)
        mix = where(shares < mix, shares, mix)
    return larger(rate, mix)


@routine
def pearson(rule: Rule, cube: Any, parent: Any) -> Any:
    around = side_of(rule, parent, parent, 0.0)
    sums = cube[B], cube[D], cube[rule.half + B], cube[rule.half + D]
    return evidence(rule, around, spreads_of(rule, around), *sums)


@routine
def _score(rule: Rule, spreads: Any, sides: Any, gap: float, times: Any) -> float:
    """The normal score of a gap that moves by these multiples of the two sides' four values."""
    own = pooled = doubt = 0.0
    for place in range(2):
        side, near, far = sides[place], times[2 * place], times[2 * place + 1]
        one, other, _ = side
        usual = max(spreads[0] * one[0] + spreads[1] * other[0], _TINY)
        wider = 1.0 if rule.paired else max((one[2] + other[2]) / usual, 1.0)
        pooled += wider * _pooled(spreads, one[0], other[0], near, far)
        variance = own_variance(side, near, far)
        for arm, slopes in ((one, (near, 0.0)), (other, (0.0, far))):
            if slopes[0] or slopes[1]:
                rows = arm[0] * arm[0] / max(arm[3], _TINY)
                # A few rows may agree by chance, so they are lent one that shows no gap.
                part = 0.7 * variance if rule.paired else own_variance(side, slopes[0], slopes[1])
                lent = gap * gap / max(rows * rows, 1.0)
                own, doubt = own + lent, doubt + (part + lent) ** 2 / max(rows - 1.0, 0.01)
        own += variance
    score = gap / sqrt(max(pooled, _TINY))
    if doubt > 0.0:
        score = min(score, studentised(gap / sqrt(own), 0.0, own * own / doubt))
    return score


@inline
def _fitted(sizes: Any, seen: Any, group: int, moved: float) -> float:
    """A group's rate once some events go from the first and last groups to the middle two."""
    moved = moved if group in (0, 3) else -moved
    return (seen[group] - moved) / (sizes[group] - moved)


@routine
def _lean(sizes: Any, seen: Any, moved: float) -> float:
    outer = _fitted(sizes, seen, 0, moved) * _fitted(sizes, seen, 3, moved)
    return outer - _fitted(sizes, seen, 1, moved) * _fitted(sizes, seen, 2, moved)


@routine
def _factor_score(sizes: Any, events: Any, sign: float) -> float:
    """The root of the likelihood ratio of four groups' events, against one factor for both sides.

    The best fit takes the same number of events from two of the groups and gives it to the others.
    """
    if sign < 0.0:
        sizes = sizes[1], sizes[0], sizes[3], sizes[2]
        events = events[1], events[0], events[3], events[2]
    # Half an event allows for their being whole.
    middle = min(events[1] + 0.5, sizes[1]), min(events[2] + 0.5, sizes[2])
    seen = events[0] - 0.5, middle[0], middle[1], events[3] - 0.5
    earlier, moved, before = 0.0, min(seen[0], seen[3]), _lean(sizes, seen, 0.0)
    if moved <= 0.0 or before <= 0.0:
        return 0.0
    # False position, with the Illinois rule. The root stays between the last two tries.
    after = _lean(sizes, seen, moved)
    for _ in range(100):
        if abs(moved - earlier) <= 1e-12 * moved or after == 0.0:
            break
        guess = moved - after * (moved - earlier) / (after - before)
        own = _lean(sizes, seen, guess)
        earlier, before = (moved, after) if own * after < 0.0 else (earlier, 0.5 * before)
        moved, after = guess, own
    ratio, moved = 0.0, moved if after >= 0.0 else earlier  # Short of the root is the safe side.
    for group in range(4):
        size, hits = sizes[group], seen[group]
        expected = size * _fitted(sizes, seen, group, moved)
        ratio += divergence(hits, expected) + divergence(size - hits, size - expected)
    return sqrt(2.0 * max(ratio, 0.0))


@inline
def scale_terms(cube: Side, rest: Side, end: float) -> tuple[Any, Any]:
    """The gap on the scale of a factor on the distance from `end`, and its slopes in the values."""
    turn = where(
        rest[0][1] + rest[1][1] + 1e-6 * (cube[0][1] + cube[1][1] - 2.0 * end) < 2.0 * end,
        -1.0,
        1.0,
    )
    one, two = turn * (cube[0][1] - end), turn * (cube[1][1] - end)
    three, four = turn * (rest[0][1] - end), turn * (rest[1][1] - end)
    return turn * (one * four - two * three), (four, -three, -two, one)


@inline
def is_in_proportion(parent: Side, end: float) -> Any:
    """Whether a factor on the distance from `end` could explain the parent's difference."""
    one, other = abs(parent[0][1] - end), abs(parent[1][1] - end)
    return (one < _MOST_FACTOR * other) & (other < _MOST_FACTOR * one)


@routine
def _log_rate(rule: Rule, parent: Side, cube: Side, rest: Side, sign: int) -> float:
    sizes = cube[0][0], cube[1][0], rest[0][0], rest[1][0]
    own, sides, spreads = cube[0][1] - cube[1][1], (cube, rest), spreads_of(rule, parent)
    gap = sign * (own - rest[0][1] + rest[1][1])
    if min(sizes) <= 0.0 or gap <= 0.0:
        return 0.0
    counted, score = rule.half <= DD and not rule.paired, inf
    for end in (rule.floor, rule.ceiling):
        if not is_in_proportion(parent, end):
            continue
        if counted:
            events = (
                sizes[0] * abs(cube[0][1] - end),
                sizes[1] * abs(cube[1][1] - end),
                sizes[2] * abs(rest[0][1] - end),
                sizes[3] * abs(rest[1][1] - end),
            )
            score = min(score, _factor_score(sizes, events, sign * (1.0 - 2.0 * end)))
        else:
            scaled, times = scale_terms(cube, rest, end)
            score = min(score, _score(rule, spreads, sides, sign * scaled, times))
    # For events, one shift lies between a factor on them and a factor on the other rows.
    rare = 1.0 if parent[0][1] + parent[1][1] < 1.0 else 0.0
    if not (counted and is_in_proportion(parent, rare)):
        score = min(score, _score(rule, spreads, sides, gap, (1.0, -1.0, -1.0, 1.0)))
    if rule.moved and counted:
        hits, other_hits = sizes[0] * cube[0][1], sizes[1] * cube[1][1]
        ratio = log_ratio(hits, sizes[0] - hits, other_hits, sizes[1] - other_hits, False)
        score = min(score, sqrt(2.0 * max(ratio, 0.0)) * (sign * own > 0.0))
    elif rule.moved:
        score = min(score, _score(rule, spreads, sides, sign * own, (1.0, -1.0, 0.0, 0.0)))
    return log_normal_tail(score) if score > 0.0 else 0.0


@routine
def _log_share(rule: Rule, cube: Any, parent: Any, sign: int) -> float:
    """Whether a cube's share of the base moved: by its rows, or by what each of them brings."""
    half, weight, log_p = rule.half, 1.0, 0.0
    if rule.uneven:
        weight = max(cube[BB] / cube[B], parent[BB] / parent[B])
        gap = variance = 0.0
        for group in range(4):
            outside, treated = group >> 1, 1 - (group & 1)
            base, _, _, bases = _arm(rule, parent if outside else cube, cube, outside, treated)
            both = parent[ROWS] - cube[ROWS] if outside else cube[ROWS]
            own = parent[half + ROWS] - cube[half + ROWS] if outside else cube[half + ROWS]
            rows = own if treated else both - own
            if base <= 0.0 or rows < 2.0:
                gap = -inf * sign
                break
            gap += (1 if treated != outside else -1) * log(base / rows)
            usual = parent[BB] * parent[ROWS] / parent[B] ** 2
            variance += (max(bases * rows / base**2, usual) - 1.0 + 1e-9) / (rows - 1.0)
        score = studentised(
            sign * gap / sqrt(variance), 0.0, min(cube[ROWS], parent[ROWS] - cube[ROWS]) - 2.0
        )
        log_p = log_normal_tail(score) if score > 0.0 else 0.0
    a, c = cube[half + B] / weight, (parent[half + B] - cube[half + B]) / weight
    b, d = cube[B] / weight - a, (parent[B] - cube[B]) / weight - c
    if sign < 0:
        a, b, c, d = b, a, d, c
    by_rows = log_upper_tail(max(a, 0.0), max(b, 0.0), max(c, 0.0), max(d, 0.0), False)
    return min(by_rows, log_p) + (log(2.0) if rule.uneven else 0.0)


@inline
def mix_terms(parent: Side, cube: Side) -> tuple[Any, Any, Any]:
    """A cube's gap from the rest inside the arms, and each arm's weight in that."""
    one, other, _ = cube
    gaps = _level_gap(parent, one[0], one[0] * one[1], other[0], other[0] * other[1])
    return gaps[0] + gaps[1], gaps[2], gaps[3]


@inline
def parts_of(parent: Side, cube: Side, rest: Side) -> tuple[Any, Any]:
    """What a cube's own value, and its share, add to the difference of its parent.

    The rest's value stands for what the rows would else have been. A share that only one arm
    has goes by its value there.
    """
    share, before = (
        cube[0][0] / larger(parent[0][0], _TINY),
        cube[1][0] / larger(parent[1][0], _TINY),
    )
    now = where(rest[0][0] > 0.0, rest[0][1], rest[1][1])
    usual = 0.5 * (now + where(rest[1][0] > 0.0, rest[1][1], now))
    rate = where(share < before, share, before) * (cube[0][1] - cube[1][1])
    return rate, (share - before) * (where(share < before, cube[1][1], cube[0][1]) - usual)


@inline
def is_mix(parent: Side, cube: Side, rest: Side, sign: Any) -> Any:
    """Whether a cube moves its parent that way by its share more than by its value."""
    rate, mix = parts_of(parent, cube, rest)
    share, before = (
        cube[0][0] / larger(parent[0][0], _TINY),
        cube[1][0] / larger(parent[1][0], _TINY),
    )
    rate -= where(share < before, share, before) * (parent[0][1] - parent[1][1])
    return (sign * mix > sign * rate) | (share * before <= 0.0)


@routine
def log_p(rule: Rule, cube: Any, parent: Any, sign: int) -> float:
    around, own = side_of(rule, parent, parent, 0.0), side_of(rule, cube, cube, 0.0)
    rest, choices = side_of(rule, parent, cube, 1.0), log(2.0) if rule.per_treated else 0.0
    if not (rule.per_treated and is_mix(around, own, rest, sign)):
        return min(_log_rate(rule, around, own, rest, sign) + choices, 0.0)
    gap, near, far = mix_terms(around, own)
    if near + far <= 0.0:
        return 0.0
    score = _score(rule, spreads_of(rule, around), (own, rest), abs(gap), (near, far, near, far))
    moved = _log_share(rule, cube, parent, sign if gap > 0.0 else -sign)
    return min(max(moved, log_normal_tail(score)) + choices, 0.0)


@routine
def log_likelihood(rule: Rule, cube: Any, parent: Any) -> float:
    """Of a cube's own difference against its parent's."""
    around, gap = side_of(rule, parent, parent, 0.0), difference_of(rule, cube) - rule.rate
    treated, base = cube[rule.half + B], cube[B] - cube[rule.half + B]
    if rule.per_treated:
        share = 0.5 * (treated * rule.per_treated + base * rule.per_other)
        treated, base = share / rule.per_treated, share / rule.per_other
        if rule.half <= DD:
            rows, usual = (
                treated * base / max(treated + base, _TINY),
                max(around[0][1], around[1][1]),
            )
            usual = min(max(usual, 1e-9), 1.0 - 1e-9)
            rest = rows * (1.0 - share) / max(share, _TINY)
            hits = rows * min(max(usual + gap, 0.0), 1.0)
            others = min(max((rows + rest) * usual - hits, 0.0), rest)
            return log_ratio(hits, rows - hits, others, rest - others, False)
    return 0.5 * gap * gap / max(_pooled(spreads_of(rule, around), treated, base, 1.0, -1.0), _TINY)
