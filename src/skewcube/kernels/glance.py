"""A quick look at a set with no intervals, which shows that most such sets hold no finding.

It reads the plain counts, and only under the large cells of the set's prefix. Those cells are
listed once for all the sets that share the prefix.
"""

from typing import Any

from skewcube.kernels.boxes import Grid
from skewcube.kernels.hurdles import clears, hurdle_of, is_hopeless, is_notable, survives
from skewcube.kernels.intrinsics import pointer, short_loops
from skewcube.kernels.jit import inline, routine
from skewcube.kernels.rule import BINOMIAL, Rule, is_large
from skewcube.kernels.screen import Work
from skewcube.kernels.significance import stands_out

# A listed cell is its hurdle, then its place in a slice, its expected rows and its conditions.
_PLACE, _MASS, CONDITIONS = 5, 6, 7


@inline
def _add_slices(grid: Grid, totals: Any) -> None:
    step = grid.strides[grid.size - 1]
    for place in range(step):
        totals[place] = grid.table[place]
    for start in range(step, grid.strides[grid.size], step):
        part = pointer(grid.table, start)
        for place in range(step):
            totals[place] += part[place]


@routine
def list_large_cells(rule: Rule, grid: Grid, work: Work, bar: float, cells: Any) -> int:
    """List the large cells of the set's prefix, and return their number."""
    short_loops()
    last, measures, cube, parent = grid.size - 1, rule.measures, work.cube, work.parent
    totals = work.slabs
    _add_slices(grid, totals)
    for axis in range(last):
        cube[axis] = work.firsts[axis]
    count, axis = 0, 0
    while axis < last:
        start, outer_mass = 0, grid.total
        for axis in range(1, last):
            start += grid.lows[cube[axis]] * grid.strides[axis]
            outer_mass *= grid.shares[cube[axis]]
        for condition in range(work.firsts[0], work.ends[0]):
            place, mass = (
                start + grid.lows[condition] * measures,
                outer_mass * grid.shares[condition],
            )
            size = mass if rule.test == BINOMIAL else totals[place + rule.size]
            sums = pointer(totals, place)
            if is_large(rule, sums[rule.observed], size) and not is_hopeless(rule, sums, bar):
                for measure in range(measures):
                    parent[measure] = sums[measure]
                parent[measures], cube[0] = mass, condition
                cell = pointer(cells, count * (CONDITIONS + last))
                cell[0], cell[1], cell[2], cell[3], cell[4] = hurdle_of(rule, parent, False, bar)
                cell[_PLACE], cell[_MASS] = place, mass
                for axis in range(last):
                    cell[CONDITIONS + axis] = cube[axis]
                count += 1
        axis = 1
        while axis < last and cube[axis] + 1 == work.ends[axis]:
            cube[axis] = work.firsts[axis]
            axis += 1
        cube[axis] += 1
    return count


@inline
def _survives_others(
    rule: Rule, grid: Grid, work: Work, bar: float, cell: Any, condition: int
) -> bool:
    """Try a cube against the parents that drop one condition of the prefix."""
    short_loops()
    last, measures, own, parent = grid.size - 1, rule.measures, work.own, work.parent
    place = int(cell[_PLACE]) + grid.lows[condition] * grid.strides[last]
    for measure in range(measures):
        own[measure] = grid.table[place + measure]
    own[measures] = cell[_MASS] * grid.shares[condition]
    if not is_notable(rule, own):
        return False
    for axis in range(last):
        dropped, step = int(cell[CONDITIONS + axis]), grid.strides[axis]
        if rule.test == BINOMIAL and grid.shares[dropped] == 0.0:
            continue
        line = pointer(grid.table, place - grid.lows[dropped] * step)
        for measure in range(measures):
            total, at = 0.0, measure
            while at < grid.strides[axis + 1]:
                total += line[at]
                at += step
            parent[measure] = total
        parent[measures] = own[measures] / grid.shares[dropped] if rule.test == BINOMIAL else 0.0
        if not survives(rule, own, parent, False, bar):
            return False
    return True


@routine
def may_hold_findings(
    rule: Rule, grid: Grid, work: Work, bar: float, cells: Any, count: int
) -> bool:
    """Whether some cube could pass against all its nearest parents."""
    short_loops()
    last = grid.size - 1
    for condition in range(work.firsts[last], work.ends[last]):
        part = pointer(grid.table, grid.lows[condition] * grid.strides[last])
        observed, tested = pointer(part, rule.observed), pointer(part, rule.tested)
        base, share = pointer(part, rule.base), grid.shares[condition]
        cell = cells
        for _ in range(count):
            place = int(cell[_PLACE])
            own_base = cell[_MASS] * share if rule.test == BINOMIAL else base[place]
            # The first test alone is nearly always false, so its branch is well predicted.
            if stands_out(tested[place], own_base, cell[0], cell[1], cell[2]):
                hurdle = (cell[0], cell[1], cell[2], cell[3], cell[4])
                cleared = clears(rule, hurdle, observed[place], tested[place], own_base)
                if cleared and _survives_others(rule, grid, work, bar, cell, condition):
                    return True
            cell = pointer(cell, CONDITIONS + last)
    return False
