"""Screening a row: a vector of the first axis's conditions, under each of the second's."""

from typing import Any

import numpy as np

from skewcube.kernels.jit import fused, inline, routine
from skewcube.kernels.judge.boxes import Grid, box_sums
from skewcube.kernels.judge.hurdles import clears, hurdle_of, is_notable, survives
from skewcube.kernels.judge.runs import FREE, spread_line
from skewcube.kernels.judge.work import Work
from skewcube.kernels.measures import arms
from skewcube.kernels.measures.rule import NONE, Rule, effect_of, is_minimal, is_product
from skewcube.kernels.measures.significance import could_be_real, least_pearson
from skewcube.kernels.simd.intrinsics import pointer, short_loops, trailing_zeros
from skewcube.kernels.simd.vectors import LANES, bits, lane, larger, load, repeat, where


@routine
def collect(rule: Rule, grid: Grid, work: Work, level: float, passing: Any, count: int) -> int:
    """List the lanes of `work.own` that also pass the nearest parents on the later axes."""
    short_loops()
    size, wide = grid.size, rule.measures + 1
    passing &= np.int64(bits(is_notable(rule, work.own)))
    while passing and count < work.capacity:
        place = trailing_zeros(passing)
        passing &= passing - 1
        cube, own = (
            pointer(work.candidates, count * size),
            pointer(work.candidate_sums, count * wide),
        )
        for position in range(size):
            cube[position] = work.cube[position]
        cube[0] += place
        for measure in range(wide):
            own[measure] = lane(work.own[measure], place)
        axis = size if rule.minimality == NONE else 3
        while axis < size:
            box_sums(grid, cube, (1 << size) - 1 - (1 << axis), work.sums)
            if not survives(rule, own, work.sums, False, level):
                break
            axis += 1
        count += axis >= size
    return count


@inline
def _run_sums(grid: Grid, row: Any, condition: int, mass: Any, sums: Any) -> None:
    measures = grid.strides[0]
    upper = pointer(row, grid.highs[condition] * measures)
    lower = pointer(row, grid.lows[condition] * measures)
    for measure in range(measures):
        sums[measure] = upper[measure] - lower[measure]
    sums[measures] = mass * grid.shares[condition]


@routine
def spread_plane(strides: Any, needed: Any, plane: Any, places: Any, signs: Any, row: Any) -> None:
    """A row opens with zeros, so that a run from the first code needs no special case."""
    short_loops()
    measures, line = strides[0], strides[1]
    for measure in range(measures):
        row[measure] = repeat(0.0)
    code = 1
    while code * line <= strides[2]:
        if needed[code]:
            source = pointer(plane, (code - 1) * line)
            spread_line(source, measures, places, signs, pointer(row, code * measures))
        code += 1


@fused
def uneven_lanes(
    half: Any, rule: Rule, work: Work, upper: Any, lower: Any, end: int, level: float
) -> Any:
    """The lanes whose bins differ enough. No run of bins tells more than all taken apart."""
    total, measures = work.parent, rule.measures
    for measure in range(measures):
        total[measure] = upper[end + measure] - lower[end + measure]
    if half is not None:
        return _uneven_arms(rule, total, upper, lower, end, level)
    all_hits, all_base = total[rule.observed], total[rule.base]
    rate, apart = all_hits / larger(all_base, 1e-100), repeat(0.0)
    hits, base, place = apart, apart, measures
    while place <= end:
        more_hits = upper[place + rule.observed] - lower[place + rule.observed]
        more_base = upper[place + rule.base] - lower[place + rule.base]
        own, own_base = more_hits - hits, more_base - base
        gap = own - rate * own_base
        apart += gap * gap / (own_base + 1e-100)
        hits, base, place = more_hits, more_base, place + measures
    needed = least_pearson(rule, total, all_hits, level)
    return np.int64(bits(where(needed < 0.0, 1.0, apart * all_base - needed) > 0.0))


@fused
def _uneven_arms(rule: Rule, total: Any, upper: Any, lower: Any, end: int, level: float) -> Any:
    """The same for two arms. Where they share no rows, a gap tells no more than each arm's bins."""
    if rule.paired or rule.per_treated:
        return -1
    parent, half = arms.side_of(rule, total, total, 0.0), rule.half
    treated = other = repeat(0.0)
    for place in range(0, end, rule.measures):
        high, low = pointer(upper, place), pointer(lower, place)

        def in_bin(at: int) -> Any:
            return high[rule.measures + at] - low[rule.measures + at] - (high[at] - low[at])  # noqa: B023

        base, hits = in_bin(half), in_bin(half + 1)
        other_base, other_hits = in_bin(0) - base, in_bin(1) - hits
        gap, other_gap = hits - parent[0][1] * base, other_hits - parent[1][1] * other_base
        treated += gap * gap / (base + 1e-100)
        other += other_gap * other_gap / (other_base + 1e-100)
    spreads = arms.spreads_of(rule, parent)
    most = treated / (spreads[0] + 1e-100) + other / (spreads[1] + 1e-100)
    return np.int64(bits(most >= level - rule.slack))


@inline
def _clear_row(
    half: Any,
    rule: Rule,
    work: Work,
    row: Any,
    total: Any,
    shares: Any,
    level: float,
    entries: Any,
    live: int,
    lanes: int,
) -> int:
    """List those of some entries for which some lane clears the parent with the second axis free.

    That parent is the same along a row, so it is the cheapest to try.
    """
    if half is not None:
        return _clear_arms(rule, work, row, total, level, entries, live, lanes)
    hurdle, mass = hurdle_of(rule, total, level, 1.0), total[rule.measures]
    observed, bases, listed = pointer(row, rule.observed), pointer(row, rule.base), 0
    if not (rule.mirrored or is_product(rule) or rule.minimality == NONE):
        for place in range(live):
            entry = entries[place] >> LANES
            high, low = work.offsets[2 * entry], work.offsets[2 * entry + 1]
            cleared = clears(hurdle, observed[high] - observed[low], bases[high] - bases[low])
            passing = np.int64(bits(cleared)) & lanes & entries[place]
            work.survivors[listed] = (entry << LANES) | passing
            listed += passing != 0
        return listed
    mirror = hurdle_of(rule, total, level, -1.0) if rule.mirrored else hurdle
    for place in range(live):
        entry = entries[place] >> LANES
        high, low = work.offsets[2 * entry], work.offsets[2 * entry + 1]
        hits = observed[high] - observed[low]
        base = mass * shares[work.live[entry]] if is_product(rule) else bases[high] - bases[low]
        cleared = clears(hurdle, hits, base)
        if rule.mirrored:
            size = row[high + rule.size] - row[low + rule.size]
            turned = clears(mirror, size - hits, size - base)
            cleared = (cleared & (2.0 * base <= size)) | (turned & (2.0 * base > size))
        passing = np.int64(bits(cleared | (rule.minimality == NONE))) & lanes & entries[place]
        work.survivors[listed] = (entry << LANES) | passing
        listed += passing != 0
    return listed


@inline
def _clear_arms(
    rule: Rule, work: Work, row: Any, total: Any, level: float, entries: Any, live: int, lanes: int
) -> int:
    """The same for two arms."""
    half, parent, listed = rule.half, arms.side_of(rule, total, total, 0.0), 0
    spreads = arms.spreads_of(rule, parent)
    bar = -1.0 if rule.minimality == NONE else level - rule.slack
    for place in range(live):
        entry = entries[place] >> LANES
        high, low = pointer(row, work.offsets[2 * entry]), pointer(row, work.offsets[2 * entry + 1])
        both = high[0] - low[0], high[1] - low[1]
        treated = high[half] - low[half], high[half + 1] - low[half + 1]
        cleared = arms.evidence(rule, parent, spreads, both[0], both[1], treated[0], treated[1])
        passing = np.int64(bits(cleared >= bar)) & lanes & entries[place]
        work.survivors[listed] = (entry << LANES) | passing
        listed += passing != 0
    return listed


@inline
def screen_row(
    rule: Rule,
    grid: Grid,
    work: Work,
    level: float,
    row: Any,
    wider: Any,
    plan: Any,
    entries: Any,
    live: int,
    lanes: int,
    count: int,
) -> int:
    """`wider` is the row with the third axis free, which may still need spreading from a plane."""
    places, signs, unspread, is_spread = plan
    shares, own, parent = load(signs, 0), work.own, work.parent
    total = pointer(row, grid.strides[2] // grid.strides[1] * rule.measures)
    mass = total[rule.measures] = shares * work.masses[2]
    listed = _clear_row(rule.half, rule, work, row, total, grid.shares, level, entries, live, lanes)
    # Beside the parents that free the first and the third axis: is it real, then is it minimal?
    step, last = 0, 0 if rule.minimality == NONE else 4
    while listed and step < last:
        if step == 1 and not is_spread:
            spread_plane(grid.strides, work.needed, unspread, places, signs, wider)
        left = 0
        for place in range(listed):
            survivor = work.survivors[place]
            condition = work.live[survivor >> LANES]
            _run_sums(grid, row, condition, mass, own)
            if step & 1:
                _run_sums(grid, wider, condition, shares * work.masses[3], parent)
            else:
                for measure in range(rule.measures + 1):
                    parent[measure] = repeat(lane(own[measure], FREE))
            if step < 2:
                passing = bits(could_be_real(rule, own, parent, False, level))
            else:
                passing = bits(is_minimal(rule, effect_of(rule, own), effect_of(rule, parent)))
            work.survivors[left] = survivor & (np.int64(passing) | -1 << LANES)
            left += survivor & np.int64(passing) != 0
        listed, step = left, step + (1 if grid.size > 2 else 2)
    for place in range(listed):
        work.cube[1] = work.live[work.survivors[place] >> LANES]
        _run_sums(grid, row, work.cube[1], mass, own)
        count = collect(rule, grid, work, level, work.survivors[place], count)
    return count
