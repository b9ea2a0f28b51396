"""Finding the cubes of one set that are large, skewed, minimal and possibly real."""

from typing import Any, NamedTuple

from skewcube.kernels.boxes import Grid, box_sums
from skewcube.kernels.hurdles import clears, hurdle_of, is_hopeless, is_notable, survives
from skewcube.kernels.intrinsics import pointer, short_loops, subtract_eight
from skewcube.kernels.jit import inline, routine
from skewcube.kernels.rule import (
    BINOMIAL,
    NONE,
    Rule,
    is_large,
)


class Work(NamedTuple):
    """Scratch space for one set, as pointers."""

    firsts: Any  # The range of each axis's conditions.
    ends: Any
    cube: Any
    slab_starts: Any
    survivors: Any
    masses: Any
    own: Any  # Sums of the cube in hand, of a parent, and of the whole table.
    parent: Any
    whole: Any
    slabs: Any
    candidates: Any  # The conditions of each candidate, and its sums.
    candidate_sums: Any
    capacity: int


@inline
def _above(grid: Grid, work: Work, axis: int) -> Any:
    """The slab that is cut along this axis."""
    return grid.table if axis + 1 == grid.size else pointer(work.slabs, work.slab_starts[axis + 1])


@inline
def _passes_parents(rule: Rule, grid: Grid, work: Work, bar: float) -> bool:
    short_loops()
    own, parent, measures = work.own, work.parent, rule.measures
    if grid.size > 1 and rule.minimality != NONE:
        # The parent without the second axis rules out most, and lies in one row of the slab above.
        condition = work.cube[0]
        row = pointer(_above(grid, work, 1), grid.strides[2] - grid.strides[1])
        low, minus = max(grid.lows[condition] - 1, 0) * measures, min(grid.lows[condition], 1)
        high = (grid.highs[condition] - 1) * measures
        for measure in range(measures):
            parent[measure] = row[high + measure] - minus * row[low + measure]
        parent[measures] = work.masses[2] * grid.shares[condition]
        if not survives(rule, own, parent, False, bar):
            return False
    if not is_notable(rule, own):
        return False
    full = (1 << grid.size) - 1
    for turn in range(2, 2 if rule.minimality == NONE else grid.size + full + 1):
        # The nearest parents go first.
        kept = full ^ (1 << turn) if turn < grid.size else max(turn - grid.size - 1, 0)
        box_sums(grid, work.cube, kept, parent)
        if not survives(rule, own, parent, kept == 0, bar):
            return False
    return True


@inline
def _screen_row(rule: Rule, grid: Grid, work: Work, bar: float) -> int:
    """List the conditions of the first axis that could pass against the row's own total."""
    short_loops()
    row, measures, mass = work.slabs, rule.measures, work.masses[1]
    row[grid.strides[1] + measures] = mass
    parent = work.whole if rule.minimality == NONE else pointer(row, grid.strides[1])
    hurdle = hurdle_of(rule, parent, grid.size == 1 or rule.minimality == NONE, bar)
    observed, tested, base = (
        pointer(row, rule.observed),
        pointer(row, rule.tested),
        pointer(row, rule.base),
    )
    count = 0
    if rule.test != BINOMIAL and rule.minimality != NONE and hurdle[2] > 0.0:
        # No run of bins has a larger Pearson statistic than all the bins taken apart.
        apart = 0.0
        for low in range(0, grid.strides[1], measures):
            own_base = base[low + measures] - base[low]
            gap = (tested[low + measures] - tested[low]) * hurdle[1] - hurdle[0] * own_base
            apart += gap * gap / max(own_base, 1e-100)
        if apart <= hurdle[2] * hurdle[1]:
            return 0
    for condition in range(work.firsts[0], work.ends[0]):
        high, low = grid.highs[condition] * measures, grid.lows[condition] * measures
        own_base = (
            mass * grid.shares[condition] if rule.test == BINOMIAL else base[high] - base[low]
        )
        work.survivors[count] = condition
        count += clears(
            rule, hurdle, observed[high] - observed[low], tested[high] - tested[low], own_base
        )
    return count


@inline
def _cut_slab(rule: Rule, grid: Grid, work: Work, axis: int, bar: float) -> bool:
    """Sum the slab above over this axis's condition. False if it can hold no finding."""
    short_loops()
    condition, step = work.cube[axis], grid.strides[axis]
    above, low = _above(grid, work, axis), grid.lows[condition]
    upper = pointer(above, (grid.highs[condition] - 1) * step)
    lower, minus = pointer(above, max(low - 1, 0) * step), 1.0 if low else 0.0
    last = step - rule.measures
    size = work.masses[axis] = work.masses[axis + 1] * grid.shares[condition]
    if rule.test != BINOMIAL:
        size = upper[last + rule.size] - minus * lower[last + rule.size]
    if not is_large(rule, upper[last + rule.observed] - minus * lower[last + rule.observed], size):
        return False
    slab = pointer(work.slabs, work.slab_starts[axis])
    for cell in range(0, step, 8):
        subtract_eight(pointer(slab, cell), pointer(upper, cell), pointer(lower, cell), minus)
    return rule.minimality == NONE or not is_hopeless(rule, pointer(slab, last), bar)


@routine
def screen(rule: Rule, grid: Grid, work: Work, bar: float) -> int:
    """Collect the set's candidates and return their number, or -1 if they do not fit.

    Conditions are fixed from the last axis inward, each leaving a smaller slab of sums, down
    to one row along the first axis. `bar` is the least Pearson statistic that could be real.
    """
    short_loops()
    size, measures, cube = grid.size, rule.measures, work.cube
    for measure in range(measures):
        work.slabs[measure] = 0.0  # So that a run from the first code needs no special case.
    work.slab_starts[1] = measures
    for axis in range(1, size):
        work.slab_starts[axis + 1] = (
            work.slab_starts[axis] + grid.strides[axis] + 8
        )  # Room to overrun.
    work.masses[size] = grid.total
    axis, count = size - 1, 0
    cube[axis] = work.firsts[axis] - 1
    while axis < size:
        if size == 1:
            for cell in range(grid.strides[1]):
                work.slabs[measures + cell] = grid.table[cell]
            axis = 1
        else:
            cube[axis] += 1
            if cube[axis] == work.ends[axis]:
                axis += 1
                continue
            if not _cut_slab(rule, grid, work, axis, bar):
                continue
            if axis > 1:
                axis -= 1
                cube[axis] = work.firsts[axis] - 1
                continue
        for survivor in range(_screen_row(rule, grid, work, bar)):
            condition = cube[0] = work.survivors[survivor]
            upper = pointer(work.slabs, grid.highs[condition] * measures)
            lower = pointer(work.slabs, grid.lows[condition] * measures)
            for measure in range(measures):
                work.own[measure] = upper[measure] - lower[measure]
            work.own[measures] = work.masses[1] * grid.shares[condition]
            if _passes_parents(rule, grid, work, bar):
                if count == work.capacity:
                    return -1
                for position in range(size):
                    work.candidates[count * size + position] = cube[position]
                for measure in range(measures + 1):
                    work.candidate_sums[count * (measures + 1) + measure] = work.own[measure]
                count += 1
    return count
