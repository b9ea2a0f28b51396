"""Finding the cubes of one set that are large, skewed and could pass against their nearest parents.

Conditions are fixed from the last axis inward, each leaving a smaller slab of running sums, down to
a plane on the first two axes. There the first axis's conditions are tried a vector at a time.
"""

from typing import Any

from skewcube.kernels.jit import inline, routine
from skewcube.kernels.judge.boxes import Grid
from skewcube.kernels.judge.hurdles import could_hold
from skewcube.kernels.judge.rows import collect, screen_row, spread_plane, uneven_lanes
from skewcube.kernels.judge.runs import FREE, lanes_used, next_plan, spread_line
from skewcube.kernels.judge.sieve import can_sieve, copy_bins, sieve
from skewcube.kernels.judge.work import SPREAD_VECTORS, Work
from skewcube.kernels.measures.rule import NONE, Rule, is_product
from skewcube.kernels.simd.intrinsics import pointer, short_loops
from skewcube.kernels.simd.vectors import LANES, load, repeat, singles, store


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
        work.live[count], work.entries[count] = condition, ((count + 1) << LANES) - 1
        work.offsets[2 * count] = grid.highs[condition] * rule.measures
        work.offsets[2 * count + 1] = grid.lows[condition] * rule.measures
        count += 1
    return count


@routine
def _screen_planes(
    rule: Rule, grid: Grid, work: Work, level: float, at_once: bool, count: int
) -> int:
    """Screen the plane in hand, or `at_once` those of all the third axis's conditions.

    Then each code's plane is spread once, and a condition's row is the difference of two.
    """
    short_loops()
    width, plane = grid.strides[2] // grid.strides[1], _above(grid, work, 1 + at_once)
    end, length = width * rule.measures, (width + 1) * rule.measures + 1
    live = _list_live(rule, grid, work, plane, width, level)
    has_runs = live > width and not (is_product(rule) or rule.mirrored or rule.minimality == NONE)
    rows = grid.table[grid.strides[grid.size] - rule.measures + rule.base]
    sieving = has_runs and can_sieve(rule, rows, level)
    start, stop = (work.firsts[2], work.ends[2]) if at_once else (work.cube[2], work.cube[2] + 1)
    codes = grid.strides[3] // grid.strides[2] if at_once else 1
    places, signs, planes, bins = work.places, work.signs, work.planes, work.single_planes
    wider = pointer(planes, max(codes, 2) * length)
    last = pointer(_above(grid, work, 2), grid.strides[3] - grid.strides[2])
    for place in range(length if has_runs or at_once else 0):
        planes[place], bins[place] = repeat(0.0), singles(repeat(0.0))
    for first in range(work.firsts[0], work.ends[0] if live else 0, FREE):
        for code in range(codes):
            source, target = (
                pointer(plane, code * grid.strides[2]),
                pointer(planes, (code + 1) * length),
            )
            spread_plane(grid.strides, work.needed, source, places, signs, target)
            if sieving:
                copy_bins(rule, target, width, pointer(bins, (code + 1) * length))
        for condition in range(start, stop):
            low, high = (grid.lows[condition], grid.highs[condition]) if at_once else (0, 1)
            lower, row = pointer(planes, low * length), pointer(planes, high * length)
            lanes, entries, listed = lanes_used(first, work.ends[0]), work.entries, live
            if sieving:
                upper, entries = pointer(bins, high * length), work.survivors
                below, bar = pointer(bins, low * length), level - rule.slack
                listed = sieve(work, upper, below, width, bar, live, lanes)
            elif has_runs:
                lanes &= uneven_lanes(rule.half, rule, work, row, lower, end, level)
            if work.halt[0] or count == work.capacity:
                return count
            if not (lanes and listed):
                continue
            if at_once:
                work.cube[2], work.masses[2] = condition, work.masses[3] * grid.shares[condition]
            if low:
                for place in range(length - 1):
                    work.row[place] = row[place] - lower[place]
                row = work.row
            work.cube[0], plan = first, (places, signs, last, at_once)
            count = screen_row(
                rule, grid, work, level, row, wider, plan, entries, listed, lanes, count
            )
        places, signs = next_plan(places, signs)
    return count


@inline
def _screen_line(rule: Rule, grid: Grid, work: Work, level: float) -> int:
    places, signs, count = work.places, work.signs, 0
    for first in range(work.firsts[0], work.ends[0], FREE):
        spread_line(grid.table, rule.measures, places, signs, work.own)
        work.cube[0], work.own[rule.measures] = first, load(signs, 0) * grid.total
        count = collect(rule, grid, work, level, lanes_used(first, work.ends[0]), count)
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


@inline
def _spreads_at_once(rule: Rule, grid: Grid, work: Work) -> bool:
    """Whether the second and third axes have more conditions than codes, and their planes fit."""
    second, third = grid.strides[2] // grid.strides[1], grid.strides[3] // grid.strides[2]
    return (
        work.ends[1] - work.firsts[1] > second
        and work.ends[2] - work.firsts[2] >= 2 * third
        and ((second + 1) * rule.measures + 1) * (third + 1) <= SPREAD_VECTORS
    )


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
    at_once = size > 2 and _spreads_at_once(rule, grid, work)
    inner = 2 + at_once
    if size == inner:
        count = _screen_planes(rule, grid, work, level, at_once, count)
    axis = max(size - 1, inner)
    cube[axis] = work.firsts[axis] - 1
    while axis < size and count < work.capacity and not work.halt[0]:
        cube[axis] += 1
        if cube[axis] == work.ends[axis]:
            axis += 1
        elif not _cut_slab(rule, grid, work, axis, level):
            continue
        elif axis > inner:
            axis -= 1
            cube[axis] = work.firsts[axis] - 1
        else:
            count = _screen_planes(rule, grid, work, level, at_once, count)
    return count if count < work.capacity else -1
