"""Finding the cubes of one set that are large, skewed, minimal and possibly real.

Seven conditions of the first axis are screened at a time, as the lanes of a vector. The last lane
leaves that axis free, so it holds their parent.
"""

from typing import Any, NamedTuple

import numpy as np

from skewcube.kernels.boxes import Grid, box_sums
from skewcube.kernels.hurdles import clears, hurdle_of, is_hopeless, is_notable, survives
from skewcube.kernels.intrinsics import pointer, short_loops, trailing_zeros
from skewcube.kernels.jit import inline, routine
from skewcube.kernels.rule import BINOMIAL, NONE, Rule, is_large
from skewcube.kernels.vectors import LANES, as_vectors, bits, lane, larger, load, repeat

_FREE = LANES - 1
_CONDITIONS = np.uint64((1 << _FREE) - 1)


class Work(NamedTuple):
    """Scratch space for one set, as pointers."""

    firsts: Any  # The range of each axis's conditions.
    ends: Any
    cube: Any
    strides: Any  # Of the table of vectors, which has every axis but the first.
    slab_starts: Any
    survivors: Any
    sums: Any  # Of one cube.
    masses: Any  # These four hold vectors: expected rows, a cube's sums, a parent's, and slabs.
    own: Any
    parent: Any
    slabs: Any
    cells: Any  # The table of vectors, as numbers.
    candidates: Any  # The conditions of each candidate, and its sums.
    candidate_sums: Any
    capacity: int


@routine
def _fill_lanes(grid: Grid, work: Work, first: int) -> None:
    """Sum every line along the first axis over each of the conditions from `first` on."""
    short_loops()
    measures, line = grid.strides[0], grid.strides[1]
    for place in range(LANES):
        low, high, share = 0, line, 1.0
        if place < _FREE and first + place < work.ends[0]:
            low, high = grid.lows[first + place] * measures, grid.highs[first + place] * measures
            share = grid.shares[first + place]
        work.sums[place] = grid.total * share
        for measure in range(measures):
            upper = pointer(grid.table, high - measures + measure)
            lower = pointer(grid.table, max(low - measures, 0) + measure)
            target, minus = pointer(work.cells, measure * LANES + place), 1.0 if low else 0.0
            start = 0
            while start < grid.strides[grid.size]:
                target[0] = upper[start] - minus * lower[start]
                start, target = start + line, pointer(target, measures * LANES)


@inline
def _run_sums(lanes: Grid, row: Any, condition: int, mass: Any, sums: Any) -> None:
    measures = lanes.strides[0]
    upper = pointer(row, lanes.highs[condition] * measures)
    lower = pointer(row, lanes.lows[condition] * measures)
    for measure in range(measures):
        sums[measure] = upper[measure] - lower[measure]
    sums[measures] = mass * lanes.shares[condition]


@inline
def _free_lane(rule: Rule, vectors: Any, sums: Any) -> None:
    for measure in range(rule.measures + 1):
        sums[measure] = lane(vectors[measure], _FREE)


@routine
def _collect(rule: Rule, lanes: Grid, work: Work, level: float, passing: Any, count: int) -> int:
    """Try the cubes in `work.own` against all their parents, and list those that pass."""
    short_loops()
    own, parent, first = work.own, work.parent, work.cube[0]
    passing &= bits(is_notable(rule, own)) & np.uint64((1 << min(work.ends[0] - first, _FREE)) - 1)
    full = (1 << lanes.size) - 1
    kept = 0 if rule.minimality == NONE else full
    while passing and kept >= 0:
        box_sums(lanes, pointer(work.cube, 1), kept, parent)
        if kept < full:
            passing &= bits(survives(rule, own, parent, False, level) | (rule.minimality == NONE))
        _free_lane(rule, parent, work.sums)
        passing &= bits(survives(rule, own, work.sums, kept == 0, level))
        kept -= 1
    size, wide = lanes.size + 1, rule.measures + 1
    while passing and count < work.capacity:
        place = trailing_zeros(passing)
        passing &= passing - np.uint64(1)
        for position in range(size):
            work.candidates[count * size + position] = work.cube[position]
        work.candidates[count * size] += place
        for measure in range(wide):
            work.candidate_sums[count * wide + measure] = lane(own[measure], place)
        count += 1
    return count


@inline
def _is_even(rule: Rule, lanes: Grid, row: Any, hurdle: Any) -> bool:
    """No run of bins has a larger Pearson statistic than all the bins taken apart."""
    tested, base, apart = pointer(row, rule.tested), pointer(row, rule.base), repeat(0.0)
    for low in range(0, lanes.strides[1], rule.measures):
        own_base = base[low + rule.measures] - base[low]
        gap = (tested[low + rule.measures] - tested[low]) * hurdle[1] - hurdle[0] * own_base
        apart += gap * gap / larger(own_base, 1e-100)
    return not bits((apart > hurdle[2] * hurdle[1]) | (hurdle[2] < 0.0)) & _CONDITIONS


@routine
def _screen_row(rule: Rule, lanes: Grid, work: Work, level: float, count: int) -> int:
    """Try each condition of the second axis, once those of the later axes are fixed."""
    short_loops()
    row, measures, mass = work.slabs, rule.measures, work.masses[1]
    first, end, own, parent = work.firsts[1], work.ends[1], work.own, work.parent
    if rule.minimality == NONE:
        for condition in range(first, end):
            work.cube[1] = condition
            _run_sums(lanes, row, condition, mass, own)
            count = _collect(rule, lanes, work, level, _CONDITIONS, count)
        return count
    row[lanes.strides[1] + measures] = mass
    hurdle = hurdle_of(rule, pointer(row, lanes.strides[1]), False, level)
    has_runs = (end - first) * measures > lanes.strides[1]
    if has_runs and rule.test != BINOMIAL and _is_even(rule, lanes, row, hurdle):
        return count
    observed, tested = pointer(row, rule.observed), pointer(row, rule.tested)
    base, listed = pointer(row, rule.base), 0
    for condition in range(first, end):
        high, low = lanes.highs[condition] * measures, lanes.lows[condition] * measures
        size = mass * lanes.shares[condition] if rule.test == BINOMIAL else base[high] - base[low]
        cleared = clears(hurdle, observed[high] - observed[low], tested[high] - tested[low], size)
        passing = np.int64(bits(cleared) & _CONDITIONS)
        work.survivors[listed] = condition << LANES | passing
        listed += passing != 0
    # The two other nearest parents rule out most of what is left, and are close at hand.
    wider, left = pointer(row, work.slab_starts[0]), 0
    for entry in range(listed):
        condition = work.survivors[entry] >> LANES
        _run_sums(lanes, row, condition, mass, own)
        _free_lane(rule, own, work.sums)
        flags = survives(rule, own, work.sums, False, level)
        if lanes.size > 1:
            _run_sums(lanes, wider, condition, work.masses[2], parent)
            flags &= survives(rule, own, parent, False, level)
        passing = work.survivors[entry] & np.int64(bits(flags))
        work.survivors[left] = condition << LANES | passing
        left += passing != 0
    for entry in range(left):
        work.cube[1] = work.survivors[entry] >> LANES
        _run_sums(lanes, row, work.cube[1], mass, own)
        count = _collect(rule, lanes, work, level, np.uint64(work.survivors[entry]), count)
    return count


@inline
def _above(lanes: Grid, work: Work, axis: int) -> Any:
    """The slab that is cut along this axis."""
    if axis + 1 == lanes.size:
        return lanes.table
    return pointer(work.slabs, work.slab_starts[axis + 1])


@inline
def _cut_slab(rule: Rule, lanes: Grid, work: Work, axis: int, level: float) -> bool:
    """Sum the slab above over this axis's condition. False if it can hold no finding."""
    condition, step = work.cube[axis + 1], lanes.strides[axis]
    above, low, own = _above(lanes, work, axis), lanes.lows[condition], work.own
    upper = pointer(above, (lanes.highs[condition] - 1) * step)
    lower, minus = pointer(above, max(low - 1, 0) * step), 1.0 if low else 0.0
    for measure in range(rule.measures):
        place = step - rule.measures + measure
        own[measure] = upper[place] - minus * lower[place]
    own[rule.measures] = work.masses[axis] = work.masses[axis + 1] * lanes.shares[condition]
    if not bits(is_large(rule, own[rule.observed], own[rule.size])) & _CONDITIONS:
        return False
    _free_lane(rule, own, work.sums)
    if is_hopeless(rule, work.sums, level):
        return False
    slab = pointer(work.slabs, work.slab_starts[axis])
    for cell in range(step):
        slab[cell] = upper[cell] - minus * lower[cell]
    return True


@inline
def _copy_row(lanes: Grid, source: Any, row: Any) -> None:
    for cell in range(lanes.strides[1]):
        row[lanes.strides[0] + cell] = source[cell]


@routine
def _screen_lanes(rule: Rule, lanes: Grid, work: Work, level: float, count: int) -> int:
    """Fix conditions from the last axis inward, each leaving a smaller slab, down to one row."""
    short_loops()
    size, cube = lanes.size, pointer(work.cube, 1)
    firsts, ends = pointer(work.firsts, 1), pointer(work.ends, 1)
    work.masses[size] = lanes.total
    if size == 0:
        box_sums(lanes, cube, 0, work.own)
        return _collect(rule, lanes, work, level, _CONDITIONS, count)
    if size == 1:
        _copy_row(lanes, lanes.table, work.slabs)
    axis = max(size - 1, 1)
    cube[axis] = firsts[axis] - 1
    while axis < size or size == 1:
        if size > 1:
            if axis == 1 and cube[1] < firsts[1]:
                last = pointer(_above(lanes, work, 1), lanes.strides[2] - lanes.strides[1])
                _copy_row(lanes, last, pointer(work.slabs, work.slab_starts[0]))
            cube[axis] += 1
            if cube[axis] == ends[axis]:
                axis += 1
                continue
            if not _cut_slab(rule, lanes, work, axis, level):
                continue
            if axis > 1:
                axis -= 1
                cube[axis] = firsts[axis] - 1
                continue
        count = _screen_row(rule, lanes, work, level, count)
        if size == 1:
            break
    return count


@routine
def screen(rule: Rule, grid: Grid, work: Work, level: float) -> int:
    """Collect the set's candidates and return their number, or -1 if they do not fit."""
    short_loops()
    measures, size, strides = rule.measures, grid.size - 1, work.strides
    for axis in range(size + 1):
        strides[axis] = grid.strides[axis + 1] * measures // grid.strides[1]
    # Two rows come first: the one in hand, and the same with the third axis free. Each opens
    # with zeros, so that a run from the first code needs no special case.
    row = strides[min(size, 1)] + measures + 1
    work.slab_starts[0], work.slab_starts[1], work.slab_starts[2] = row, measures, 2 * row
    for axis in range(2, size):
        work.slab_starts[axis + 1] = work.slab_starts[axis] + strides[axis]
    for measure in range(measures):
        work.slabs[measure] = work.slabs[row + measure] = repeat(0.0)
    count = 0
    for first in range(work.firsts[0], work.ends[0], _FREE):
        _fill_lanes(grid, work, first)
        work.cube[0], table, total = first, as_vectors(work.cells), load(work.sums, 0)
        lanes = Grid(table, size, strides, total, grid.lows, grid.highs, grid.shares, grid.spans)
        count = _screen_lanes(rule, lanes, work, level, count)
        if count == work.capacity:
            return -1
    return count
