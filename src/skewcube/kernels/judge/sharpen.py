"""The best condition on one axis, given the sums of its codes inside a fixed context.

A condition pays for the length of its description, in nats. The chances that those lengths stand
for add up to at most 1 on each axis, so they also share out `alpha`.
"""

from math import inf, lgamma, log
from typing import Any

import numpy as np

from skewcube.kernels.jit import inline, kernel, routine
from skewcube.kernels.measures.rule import Rule, excess_of, is_large
from skewcube.kernels.measures.significance import weigh
from skewcube.kernels.simd.intrinsics import pointer, short_loops

# An axis's shape: its codes; those that are bins in order; those that a set may list, and how
# many at most; its code for missing values or -1; and how many "all but" may list.
CODES, BINS, LISTABLE, MOST_LISTED, MISSING, MOST_EXCEPTED = range(6)
# The forms of a condition.
VALUE, RUN, ONE_OF, EXCEPT = range(4)
# A choice: its worth, its log likelihood ratio, its length, and its form.
WORTH, RATIO, LENGTH, FORM = range(4)
_LOG_FORMS = log(5.0)


@inline
def value_length(codes: int) -> float:
    return _LOG_FORMS + log(codes)


@inline
def run_length(bins: int, low: int, high: int) -> float:
    # All the bins take the chance that sets leave over, since no set is long.
    ways = 2.0 * (bins if high - low < bins else min(bins, 4))
    return _LOG_FORMS + log(ways if low == 0 or high == bins else 0.5 * bins * bins)


@inline
def set_length(values: int, listed: int) -> float:
    ways = lgamma(values + 1.0) - lgamma(listed + 1.0) - lgamma(values - listed + 1.0)
    return _LOG_FORMS + ways + log(listed * (listed + 1.0))


@routine
def _ratio(rule: Rule, sums: Any, whole: Any, sign: int) -> float:
    leans = sign * excess_of(rule, sums) > 0.0
    if not (leans and is_large(rule, sums[rule.observed], sums[rule.size])):
        return -inf
    return weigh(rule, sums, whole, True, 0)


@inline
def _offer(best: Any, ratio: float, length: float, price: float, form: int) -> bool:
    if ratio - price * length <= best[WORTH]:
        return False
    best[WORTH], best[RATIO], best[LENGTH], best[FORM] = ratio - price * length, ratio, length, form
    return True


@routine
def _add(sums: Any, start: Any, times: float, part: Any, wide: int) -> None:
    short_loops()
    for place in range(wide):
        sums[place] = start[place] + times * part[place]


@routine
def _best_run(
    rule: Rule, whole: Any, sign: int, price: float, running: Any, bins: int, sums: Any, best: Any
) -> tuple[int, int]:
    """Hold one end and move the other, by turns. The first two turns try every one-sided cut."""
    short_loops()
    wide, found, strongest, held = rule.measures + 1, (0, 0), -inf, (0, bins)
    anchor = before = -1
    for turn in range(5):
        chosen = (0, bins)[turn] if turn < 2 else held[(held[0] == 0) ^ (turn & 1)]
        if turn > 1 and chosen in (0, bins, anchor, before):
            continue
        anchor, before = chosen, anchor
        for end in range(bins + 1):
            low, high = min(anchor, end), max(anchor, end)
            if low == high or (
                end > 0
                and running[end * wide + rule.size] == running[(end - 1) * wide + rule.size]
                and end < bins
            ):
                continue
            _add(sums, pointer(running, high * wide), -1.0, pointer(running, low * wide), wide)
            ratio = _ratio(rule, sums, whole, sign)
            if ratio > strongest:
                strongest, held = ratio, (low, high)
            if ratio > best[WORTH] and _offer(best, ratio, run_length(bins, low, high), price, RUN):
                found = low, high
        if strongest == -inf and turn:
            break
    return found


@routine
def _best_set(
    rule: Rule,
    whole: Any,
    sign: int,
    price: float,
    cells: Any,
    shape: Any,
    start: Any,
    way: int,
    reals: Any,
    flags: Any,
    best: Any,
) -> None:
    """Add values to no rows, or with a `way` of -1 take them from all, the most telling first.

    A value tells by how far it lies past the middle of the expected rate and the set's own.
    """
    short_loops()
    wide, values = rule.measures + 1, shape[LISTABLE]
    sums, keys, order = reals, pointer(reals, wide), pointer(reals, wide + 256)
    every, most = pointer(start, wide), shape[MOST_LISTED if way > 0 else MOST_EXCEPTED]
    middle = excess_of(rule, every) / max(every[rule.base], 1e-300)
    for _ in range(3):
        for code in range(values):
            cell = pointer(cells, code * wide)
            keys[code] = way * sign * (excess_of(rule, cell) - middle * cell[rule.base])
        _add(sums, start, 0.0 if way > 0 else 1.0, every, wide)
        strongest, turned = -inf, middle
        for listed in range(1, min(most, values - 1) + 1):
            top = 0
            for code in range(values):
                top = code if keys[code] > keys[top] else top
            if not keys[top] > 0.0:
                break
            order[listed - 1], keys[top] = top, -inf
            _add(sums, sums, way, pointer(cells, top * wide), wide)
            ratio, length = _ratio(rule, sums, whole, sign), set_length(values, listed)
            # Where evidence is plentiful, each value that a reader must take in costs too.
            cost = price + (price - 1.0) * listed / length
            if ratio - cost * length > strongest:
                strongest = ratio - cost * length
                turned = 0.5 * excess_of(rule, sums) / max(sums[rule.base], 1e-300)
            if _offer(best, ratio, length, cost, ONE_OF if way > 0 else EXCEPT):
                for code in range(256):
                    flags[code] = way < 0 and code < shape[CODES] and code != shape[MISSING]
                for place in range(listed):
                    flags[np.int64(order[place])] = way > 0
        if turned == middle:
            break
        middle = turned


@kernel
def best_conditions(
    rule: Rule,
    whole: np.ndarray,
    sign: int,
    price: float,
    profiles: np.ndarray,
    shapes: np.ndarray,
    spare: np.ndarray,
    choices: np.ndarray,
    flags: np.ndarray,
) -> None:
    """For each profile, the condition whose log likelihood ratio most exceeds its price.

    `flags` gets a 1 for each code that it holds. `spare` is room for 260 cubes' sums, and 512 more.
    """
    short_loops()
    wide, table = rule.measures + 1, pointer(whole, 0)
    running, start, reals = (
        pointer(spare, 0),
        pointer(spare, 256 * wide),
        pointer(spare, 258 * wide),
    )
    for index in range(shapes.shape[0]):
        cells, shape = (
            pointer(profiles, index * 256 * wide),
            pointer(shapes, index * shapes.shape[1]),
        )
        best, held = pointer(choices, index * choices.shape[1]), pointer(flags, index * 256)
        best[WORTH], low, high = -inf, 0, 0
        for place in range(wide):
            running[place] = start[place] = 0.0
        for code in range(shape[CODES]):
            cell = pointer(cells, code * wide)
            times = 1.0 if code != shape[MISSING] else 0.0
            _add(
                pointer(running, (code + 1) * wide),
                pointer(running, code * wide),
                times,
                cell,
                wide,
            )
            if (code < shape[LISTABLE] or code == shape[MISSING]) and _offer(
                best, _ratio(rule, cell, table, sign), value_length(shape[CODES]), price, VALUE
            ):
                low, high = code, code + 1
        if shape[BINS] > 1:
            run = _best_run(rule, table, sign, price, running, shape[BINS], reals, best)
            low, high = run if run[1] else (low, high)
        for code in range(256):
            held[code] = low <= code < high
        _add(pointer(start, wide), start, 1.0, pointer(running, shape[CODES] * wide), wide)
        # Categories have no other run than this one, of all that are not missing.
        if shape[MISSING] >= 0 and shape[BINS] == 0 and shape[CODES] > 2:
            ratio = _ratio(rule, pointer(start, wide), table, sign)
            if _offer(best, ratio, _LOG_FORMS, price, RUN):
                for code in range(256):
                    held[code] = code < shape[CODES] and code != shape[MISSING]
        for way in range(1, -2 if shape[MOST_EXCEPTED] else 0, -2):
            if shape[MOST_LISTED]:
                _best_set(rule, table, sign, price, cells, shape, start, way, reals, held, best)
