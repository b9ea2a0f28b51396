"""From one set's candidates to its findings: exact tests, and dropping restatements."""

from typing import Any

from skewcube.kernels.boxes import Grid, box_sums
from skewcube.kernels.intrinsics import pointer, short_loops
from skewcube.kernels.jit import inline, routine
from skewcube.kernels.rule import NONE, TOLERANCE, Rule, is_minimal, skew_of
from skewcube.kernels.screen import Work
from skewcube.kernels.significance import is_real, weigh


@routine
def _is_real_in_parents(rule: Rule, grid: Grid, work: Work, candidate: int, level: float) -> bool:
    short_loops()
    cube = pointer(work.candidates, candidate * grid.size)
    own = pointer(work.candidate_sums, candidate * (rule.measures + 1))
    sign = 1 if skew_of(rule, own) > 0.0 else -1
    kept = 0 if rule.minimality == NONE else (1 << grid.size) - 2
    while kept >= 0 and level > 0.0:
        box_sums(grid, cube, kept, work.sums)
        if not is_real(rule, own, work.sums, kept == 0, sign, level):
            return False
        kept -= 1
    return True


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
    return not is_real(rule, own, parent, False, 1 if skew > 0.0 else -1, level)


@routine
def settle(
    rule: Rule,
    grid: Grid,
    work: Work,
    count: int,
    level: float,
    overlapping: bool,
    order: Any,
    queue: Any,
    ratios: Any,
) -> int:
    """Put the findings among the candidates at the front of `queue`, and return their number.

    Exact tails are costly, and the first cube kept sweeps away most others. So they are worked
    out only for the best candidate, until one fails and the rest are likely to.
    """
    short_loops()
    box_sums(grid, work.cube, 0, work.sums)
    for candidate in range(count):
        own = pointer(work.candidate_sums, candidate * (rule.measures + 1))
        queue[candidate] = candidate
        ratios[candidate] = weigh(rule, own, work.sums, True, 0) if overlapping else 0.0
    kept, tested, test_all = 0, False, not overlapping
    while kept < count:
        if test_all and not tested:
            passed = kept
            for place in range(kept, count):
                candidate = queue[passed] = queue[place]
                passed += _is_real_in_parents(rule, grid, work, candidate, level)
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
        if not tested and not _is_real_in_parents(rule, grid, work, winner, level):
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
