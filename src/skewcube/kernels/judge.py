"""The one judge: from the tables of sets of axes to their findings."""

from math import inf
from typing import Any

import numpy as np

from skewcube.kernels.boxes import Grid, accumulate, box_sums
from skewcube.kernels.glance import CONDITIONS, list_large_cells, may_hold_findings
from skewcube.kernels.intrinsics import pointer, short_loops
from skewcube.kernels.jit import inline, kernel, routine
from skewcube.kernels.rule import NONE, TOLERANCE, Rule, is_minimal, skew_of
from skewcube.kernels.screen import Work, screen
from skewcube.kernels.significance import weigh

# No set has more axes than this, nor a cube more sums; the scratch arrays rely on it.
ROOM = 32


@routine
def _log_p(rule: Rule, grid: Grid, work: Work, candidate: int, level: float) -> float:
    """The candidate's largest log p-value inside a parent, or the first one that fails."""
    short_loops()
    cube = pointer(work.candidates, candidate * grid.size)
    own = pointer(work.candidate_sums, candidate * (rule.measures + 1))
    sign = 1 if skew_of(rule, own) > 0.0 else -1
    parents = 1 if rule.minimality == NONE else (1 << grid.size) - 1
    worst = -inf
    if level > -inf:
        for kept in range(parents - 1, -1, -1):
            box_sums(grid, cube, kept, work.parent)
            worst = max(worst, weigh(rule, own, work.parent, kept == 0, sign))
            if worst > -level:
                break
    return worst


@inline
def _goes_first(grid: Grid, one: Any, other: Any, order: Any) -> bool:
    """Break a tie in likelihood ratio: the wider cube, then the one on lower bins."""
    short_loops()
    width = other_width = 1
    for axis in range(grid.size):
        width *= grid.highs[one[axis]] - grid.lows[one[axis]]
        other_width *= grid.highs[other[axis]] - grid.lows[other[axis]]
    if width != other_width:
        return width > other_width
    for position in range(grid.size):
        axis = order[position]
        if one[axis] != other[axis]:
            return one[axis] < other[axis]
    return False


@inline
def _restates(rule: Rule, grid: Grid, work: Work, other: int, kept: int, level: float) -> bool:
    short_loops()
    cube, outer = pointer(work.candidates, other * grid.size), kept * grid.size
    inside = True
    for axis in range(grid.size):
        low, high = grid.lows[cube[axis]], grid.highs[cube[axis]]
        around = work.candidates[outer + axis]
        if low >= grid.highs[around] or high <= grid.lows[around]:
            return False
        inside &= (low >= grid.lows[around]) & (high <= grid.highs[around])
    own = pointer(work.candidate_sums, other * (rule.measures + 1))
    parent = pointer(work.candidate_sums, kept * (rule.measures + 1))
    skew, inherited = skew_of(rule, own), skew_of(rule, parent)
    if (skew > 0.0) != (inherited > 0.0):
        return False
    if not inside or not is_minimal(rule, skew, inherited):
        return True
    sign = 1 if skew > 0.0 else -1
    return level > -inf and weigh(rule, own, parent, False, sign) > -level


@routine
def _settle(
    rule: Rule,
    grid: Grid,
    work: Work,
    count: int,
    level: float,
    overlapping: bool,
    order: Any,
    queue: Any,
    ratios: Any,
    log_ps: Any,
) -> int:
    """Put the findings among the candidates at the front of `queue`, and return their number.

    Exact tails are costly, and the first cube kept sweeps away most others. So they are worked
    out only for the best candidate, until one fails and the rest are likely to.
    """
    short_loops()
    for candidate in range(count):
        own = pointer(work.candidate_sums, candidate * (rule.measures + 1))
        queue[candidate] = candidate
        ratios[candidate] = weigh(rule, own, work.whole, True, 0)
    kept, tested, test_all = 0, False, not overlapping
    while kept < count:
        if test_all and not tested:
            passed = kept
            for place in range(kept, count):
                candidate = queue[passed] = queue[place]
                log_ps[candidate] = _log_p(rule, grid, work, candidate, level)
                passed += log_ps[candidate] <= -level
            count, tested = passed, True
            continue
        if not overlapping:
            return count
        best = kept
        for place in range(kept + 1, count):
            one, other = queue[place], queue[best]
            if ratios[one] > ratios[other] * (1.0 + TOLERANCE) or (
                ratios[one] >= ratios[other] * (1.0 - TOLERANCE)
                and _goes_first(
                    grid,
                    pointer(work.candidates, one * grid.size),
                    pointer(work.candidates, other * grid.size),
                    order,
                )
            ):
                best = place
        winner = queue[best]
        if not tested:
            log_ps[winner] = _log_p(rule, grid, work, winner, level)
            if log_ps[winner] > -level:
                test_all = True
                continue
        queue[best], queue[kept] = queue[kept], winner
        kept += 1
        left = kept
        for place in range(kept, count):
            queue[left] = queue[place]
            left += not _restates(rule, grid, work, queue[place], winner, level)
        count = left
    return kept


@kernel
def judge_sets(
    rule: Rule,
    levels: np.ndarray,
    tables: np.ndarray,
    sets: np.ndarray,
    starts: np.ndarray,
    axes: np.ndarray,
    conditions: np.ndarray,
    shares: np.ndarray,
    integers: np.ndarray,
    reals: np.ndarray,
    capacity: int,
    longest: int,
    cubes: np.ndarray,
    scores: np.ndarray,
    sums: np.ndarray,
) -> tuple[int, int, int]:
    """Judge sets until the outputs are full. Returns the sets done, the findings and their sums.

    `levels[k]` is the -log p that a cube of k conditions must reach. An axis is (width, first
    condition, end of its conditions, whether they overlap), and `conditions` has rows of lows,
    highs and names. A finding gets its conditions' names in rising order, its log p-value and
    log likelihood ratio, and the sums of each subset of its conditions, by binary counting.
    """
    wide, depth, kinds = rule.measures + 1, sets.shape[1], conditions.shape[1]
    strides, order = pointer(integers, 0), pointer(integers, ROOM)
    queue = pointer(integers, 7 * ROOM + kinds)
    ratios, log_ps = pointer(reals, 4 * ROOM), pointer(reals, 4 * ROOM + capacity)
    work = Work(
        pointer(integers, 2 * ROOM),
        pointer(integers, 3 * ROOM),
        pointer(integers, 4 * ROOM),
        pointer(integers, 5 * ROOM),
        pointer(integers, 7 * ROOM),
        pointer(reals, 0),
        pointer(reals, ROOM),
        pointer(reals, 2 * ROOM),
        pointer(reals, 3 * ROOM),
        pointer(log_ps, (1 + wide) * capacity),
        pointer(queue, capacity),
        pointer(log_ps, capacity),
        capacity,
    )
    for measure in range(rule.measures):
        work.whole[measure] = tables[measure]
    work.whole[rule.measures] = rule.total
    lows, highs, names = (
        pointer(conditions, 0),
        pointer(conditions, kinds),
        pointer(conditions, 2 * kinds),
    )
    spans, running = pointer(integers, 6 * ROOM), pointer(work.slabs, longest + 10 * ROOM)
    cells, listed, listed_for, listed_size = pointer(running, longest), 0, 0, 0
    found = written = 0
    for index in range(sets.shape[0]):
        size, overlapping = 0, False
        strides[0] = rule.measures
        while size < depth and sets[index, size] >= 0:
            axis = sets[index, size]
            strides[size + 1] = strides[size] * axes[axis, 0]
            work.firsts[size], work.ends[size] = axes[axis, 1], axes[axis, 2]
            overlapping |= axes[axis, 3] != 0
            place = size
            while place and names[work.firsts[order[place - 1]]] > names[work.firsts[size]]:
                order[place] = order[place - 1]
                place -= 1
            order[place] = size
            size += 1
        level, start = levels[size], pointer(tables, starts[index])
        bar = max(0.0, level - rule.slack)
        if size > 1 and not overlapping and rule.minimality != NONE:
            counts = Grid(start, size, strides, rule.total, lows, highs, pointer(shares, 0), spans)
            same = listed_size == size
            for position in range(size - 1):
                same &= sets[index, position] == sets[listed_for, position]
            if not same:
                listed = list_large_cells(rule, counts, work, bar, cells)
                listed_for, listed_size = index, size
            if not may_hold_findings(rule, counts, work, bar, cells, listed):
                continue
        grid = Grid(running, size, strides, rule.total, lows, highs, pointer(shares, 0), spans)
        for place in range(strides[size]):
            running[place] = start[place]
        accumulate(grid)
        count = screen(rule, grid, work, bar)
        if count > 0:
            count = _settle(
                rule, grid, work, count, level, overlapping, order, queue, ratios, log_ps
            )
        if count < 0 or found + count > cubes.shape[0]:
            return index, found, written
        for place in range(count):
            cube = pointer(work.candidates, queue[place] * size)
            for position in range(depth):
                cubes[found, position] = names[cube[order[position]]] if position < size else -1
            scores[found, 0], scores[found, 1] = log_ps[queue[place]], ratios[queue[place]]
            for subset in range(1 << size):
                kept = 0
                for position in range(size):
                    kept |= (subset >> position & 1) << order[position]
                box_sums(grid, cube, kept, pointer(sums, written * wide))
                written += 1
            found += 1
    return sets.shape[0], found, written


def scratch_sizes(
    depth: int, kinds: int, measures: int, capacity: int, cells: int
) -> tuple[int, int]:
    """The lengths of `integers` and `reals`, for tables of at most `cells` numbers each."""
    listed = (CONDITIONS + depth) * (cells // measures // 2)
    integers = 7 * ROOM + kinds + (1 + depth) * capacity
    return integers, 15 * ROOM + (3 + measures) * capacity + 2 * cells + listed
