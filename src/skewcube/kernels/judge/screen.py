"""Finding the cubes of one set that are large, skewed and could pass against their nearest parents.

Conditions are fixed from the last axis inward, each leaving a smaller slab of running sums, down to
a plane on the first two axes. There the first axis's conditions are tried a vector at a time.
"""

from typing import Any

import numpy as np

from skewcube.kernels.jit import inline, routine
from skewcube.kernels.judge.boxes import Grid, box_sums
from skewcube.kernels.judge.hurdles import clears, could_hold, hurdle_of, is_notable, survives
from skewcube.kernels.judge.runs import FREE, lanes_used, next_plan, spread_line
from skewcube.kernels.judge.work import Work
from skewcube.kernels.measures import arms
from skewcube.kernels.measures.rule import NONE, Rule, is_product
from skewcube.kernels.simd.intrinsics import pointer, short_loops, trailing_zeros
from skewcube.kernels.simd.vectors import LANES, bits, lane, larger, load, repeat, store


@routine
def _collect(rule: Rule, grid: Grid, work: Work, level: float, passing: Any, count: int) -> int:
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
def _spread_plane(grid: Grid, work: Work, plane: Any, places: Any, signs: Any, row: Any) -> None:
    """A row opens with zeros, so that a run from the first code needs no special case."""
    short_loops()
    measures, line = grid.strides[0], grid.strides[1]
    for measure in range(measures):
        row[measure] = repeat(0.0)
    code = 1
    while code * line <= grid.strides[2]:
        if work.needed[code]:
            source = pointer(plane, (code - 1) * line)
            spread_line(source, measures, places, signs, pointer(row, code * measures))
        code += 1


@inline
def _is_even(rule: Rule, row: Any, length: int, hurdle: Any, lanes: int) -> bool:
    """No run of bins has a larger Pearson statistic than all the bins taken apart."""
    hits, base, apart = pointer(row, rule.observed), pointer(row, rule.base), repeat(0.0)
    low = 0
    while low < length:
        own_base = base[low + rule.measures] - base[low]
        gap = (hits[low + rule.measures] - hits[low]) * hurdle[1] - hurdle[0] * own_base
        apart += gap * gap / larger(own_base, 1e-100)
        low += rule.measures
    return not np.int64(bits((apart > hurdle[2] * hurdle[1]) | (hurdle[2] < 0.0))) & lanes


@inline
def _list_live(rule: Rule, grid: Grid, work: Work, plane: Any, width: int, level: float) -> int:
    """List the conditions of the second axis that are worth a look, and the lines they need."""
    first, end, sums, line = work.firsts[1], work.ends[1], work.sums, grid.strides[1]
    totals, count, overlapping = pointer(plane, -rule.measures), 0, end - first > width
    for code in range(width + 1):
        work.needed[code] = overlapping | (code == width)
    for condition in range(first, end):
        if not overlapping:
            low, high = grid.lows[condition], grid.highs[condition]
            for measure in range(rule.measures):
                below = totals[low * line + measure] if low else 0.0
                sums[measure] = totals[high * line + measure] - below
            sums[rule.measures] = work.masses[2] * grid.shares[condition]
            if not could_hold(rule, sums, level):
                continue
            work.needed[low] = work.needed[high] = 1
        work.live[count] = condition
        count += 1
    return count


@inline
def _clear_row(
    half: Any, rule: Rule, grid: Grid, work: Work, level: float, live: int, lanes: int
) -> int:
    """List the live conditions for which some lane clears the parent with the second axis free.

    That parent is the same along a row, so it is the cheapest to try.
    """
    if half is not None:
        return _clear_arms(rule, grid, work, level, live, lanes)
    measures, row, width = rule.measures, work.row, grid.strides[2] // grid.strides[1]
    total, free = pointer(row, width * measures), rule.minimality == NONE
    hurdle, mass = hurdle_of(rule, total, level, 1.0), total[measures]
    has_runs = live > width and not (is_product(rule) or rule.mirrored)
    if has_runs and not free and _is_even(rule, row, width * measures, hurdle, lanes):
        return 0
    mirror = hurdle_of(rule, total, level, -1.0) if rule.mirrored else hurdle
    observed, bases, listed = pointer(row, rule.observed), pointer(row, rule.base), 0
    for entry in range(live):
        condition = work.live[entry]
        high, low = grid.highs[condition] * measures, grid.lows[condition] * measures
        hits = observed[high] - observed[low]
        base = mass * grid.shares[condition] if is_product(rule) else bases[high] - bases[low]
        cleared = clears(hurdle, hits, base)
        if rule.mirrored:
            size = row[high + rule.size] - row[low + rule.size]
            turned = clears(mirror, size - hits, size - base)
            cleared = (cleared & (2.0 * base <= size)) | (turned & (2.0 * base > size))
        passing = lanes if free else np.int64(bits(cleared)) & lanes
        work.survivors[listed] = (condition << LANES) | passing
        listed += passing != 0
    return listed


@inline
def _clear_arms(rule: Rule, grid: Grid, work: Work, level: float, live: int, lanes: int) -> int:
    """The same for two arms."""
    measures, row, half = rule.measures, work.row, rule.half
    total, listed = pointer(row, grid.strides[2] // grid.strides[1] * measures), 0
    parent = arms.side_of(rule, total, total, 0.0)
    spreads, bar = (
        arms.spreads_of(rule, parent),
        -1.0 if rule.minimality == NONE else level - rule.slack,
    )
    for entry in range(live):
        condition = work.live[entry]
        high = pointer(row, grid.highs[condition] * measures)
        low = pointer(row, grid.lows[condition] * measures)
        both = high[0] - low[0], high[1] - low[1]
        treated = high[half] - low[half], high[half + 1] - low[half + 1]
        cleared = arms.evidence(rule, parent, spreads, both[0], both[1], treated[0], treated[1])
        passing = np.int64(bits(cleared >= bar)) & lanes
        work.survivors[listed] = (condition << LANES) | passing
        listed += passing != 0
    return listed


@inline
def _free_axis(
    rule: Rule, grid: Grid, work: Work, level: float, listed: int, axis: int, shares: Any
) -> int:
    """Keep the survivors that also pass the parent with the first or the third axis free."""
    own, parent, left = work.own, work.parent, 0
    for entry in range(listed):
        condition = work.survivors[entry] >> LANES
        _run_sums(grid, work.row, condition, shares * work.masses[2], own)
        if axis == 2:
            _run_sums(grid, work.wider, condition, shares * work.masses[3], parent)
        else:
            for measure in range(rule.measures + 1):
                parent[measure] = repeat(lane(own[measure], FREE))
        passing = work.survivors[entry] & np.int64(bits(survives(rule, own, parent, False, level)))
        work.survivors[left] = (condition << LANES) | passing
        left += passing != 0
    return left


@routine
def _screen_plane(rule: Rule, grid: Grid, work: Work, level: float, count: int) -> int:
    short_loops()
    plane, width = _above(grid, work, 1), grid.strides[2] // grid.strides[1]
    live = _list_live(rule, grid, work, plane, width, level)
    places, signs = work.places, work.signs
    for first in range(work.firsts[0], work.ends[0] if live else 0, FREE):
        shares = load(signs, 0)
        _spread_plane(grid, work, plane, places, signs, work.row)
        work.row[(width + 1) * rule.measures] = shares * work.masses[2]
        lanes = lanes_used(first, work.ends[0])
        listed = _clear_row(rule.half, rule, grid, work, level, live, lanes)
        if rule.minimality != NONE:
            listed = _free_axis(rule, grid, work, level, listed, 0, shares)
            if listed and grid.size > 2:
                last = pointer(_above(grid, work, 2), grid.strides[3] - grid.strides[2])
                _spread_plane(grid, work, last, places, signs, work.wider)
                listed = _free_axis(rule, grid, work, level, listed, 2, shares)
        for entry in range(listed):
            work.cube[0], work.cube[1] = first, work.survivors[entry] >> LANES
            _run_sums(grid, work.row, work.cube[1], shares * work.masses[2], work.own)
            count = _collect(rule, grid, work, level, work.survivors[entry], count)
        places, signs = next_plan(places, signs)
        if work.halt[0]:
            break
    return count


@inline
def _screen_line(rule: Rule, grid: Grid, work: Work, level: float) -> int:
    places, signs, count = work.places, work.signs, 0
    for first in range(work.firsts[0], work.ends[0], FREE):
        spread_line(grid.table, rule.measures, places, signs, work.own)
        work.cube[0], work.own[rule.measures] = first, load(signs, 0) * grid.total
        count = _collect(rule, grid, work, level, lanes_used(first, work.ends[0]), count)
        places, signs = next_plan(places, signs)
    return count


@inline
def _above(grid: Grid, work: Work, axis: int) -> Any:
    """The slab that is cut along this axis."""
    return grid.table if axis + 1 == grid.size else pointer(work.slabs, work.slab_starts[axis + 1])


@inline
def _cut_slab(rule: Rule, grid: Grid, work: Work, axis: int, level: float) -> bool:
    """Sum the slab above over this axis's condition. False if it can hold no finding."""
    condition, step = work.cube[axis], grid.strides[axis]
    above, low, sums = _above(grid, work, axis), grid.lows[condition], work.sums
    upper = pointer(above, (grid.highs[condition] - 1) * step)
    lower, minus = pointer(above, max(low - 1, 0) * step), 1.0 if low else 0.0
    for measure in range(rule.measures):
        place = step - rule.measures + measure
        sums[measure] = upper[place] - minus * lower[place]
    sums[rule.measures] = work.masses[axis] = work.masses[axis + 1] * grid.shares[condition]
    if not could_hold(rule, sums, level):
        return False
    slab = pointer(work.slabs, work.slab_starts[axis])
    for cell in range(0, step, LANES):
        store(slab, cell, load(upper, cell) - minus * load(lower, cell))
    return True


@routine
def screen(rule: Rule, grid: Grid, work: Work, level: float) -> int:
    """Collect the set's candidates and return their number, or -1 if they do not fit."""
    short_loops()
    size, cube, count = grid.size, work.cube, 0
    work.masses[size], work.slab_starts[2] = grid.total, 0
    for axis in range(2, size):
        work.slab_starts[axis + 1] = work.slab_starts[axis] + ((grid.strides[axis] + FREE) & -LANES)
    if size == 1:
        count = _screen_line(rule, grid, work, level)
    if size == 2:
        count = _screen_plane(rule, grid, work, level, count)
    axis = max(size - 1, 2)
    cube[axis] = work.firsts[axis] - 1
    while axis < size and count < work.capacity and not work.halt[0]:
        cube[axis] += 1
        if cube[axis] == work.ends[axis]:
            axis += 1
        elif not _cut_slab(rule, grid, work, axis, level):
            continue
        elif axis > 2:
            axis -= 1
            cube[axis] = work.firsts[axis] - 1
        else:
            count = _screen_plane(rule, grid, work, level, count)
    return count if count < work.capacity else -1
