"""From one set's candidates to its findings: exact tests, and dropping restatements."""

from typing import Any

from skewcube.kernels.jit import inline, routine
from skewcube.kernels.judge.boxes import Grid, box_sums, subset_sums
from skewcube.kernels.judge.sweep import INSIDE, RESTATES, relation
from skewcube.kernels.judge.verdict import passes_parents
from skewcube.kernels.judge.work import Work
from skewcube.kernels.measures.rule import TOLERANCE, Rule, effect_of
from skewcube.kernels.measures.significance import is_real, weigh
from skewcube.kernels.simd.intrinsics import pointer, short_loops


@routine
def _passes(rule: Rule, grid: Grid, work: Work, candidate: int, level: float) -> bool:
    """Try a candidate against all its parents."""
    short_loops()
    subset_sums(grid, pointer(work.candidates, candidate * grid.size), work.subsets)
    return passes_parents(rule, grid.size, work.subsets, level)


@routine
def _breaks_tie(grid: Grid, work: Work, candidate: int, rival: int) -> bool:
    """The wider cube goes first, then the one on lower bins."""
    short_loops()
    one = pointer(work.candidates, candidate * grid.size)
    other, width, other_width = pointer(work.candidates, rival * grid.size), 1, 1
    for axis in range(grid.size):
        width *= grid.highs[one[axis]] - grid.lows[one[axis]]
        other_width *= grid.highs[other[axis]] - grid.lows[other[axis]]
    if width != other_width:
        return width > other_width
    for position in range(grid.size):
        axis = work.order[position]
        if one[axis] != other[axis]:
            return one[axis] < other[axis]
    return False


@inline
def _goes_first(grid: Grid, work: Work, candidate: int, rival: int) -> bool:
    own, other = work.ratios[candidate], work.ratios[rival]
    return own > other * (1.0 + TOLERANCE) or (
        own >= other * (1.0 - TOLERANCE) and _breaks_tie(grid, work, candidate, rival)
    )


@inline
def _sort(grid: Grid, work: Work, queue: Any, count: int) -> None:
    """Shell's sort, the strongest first."""
    gap = count
    while gap > 1:
        gap = (gap // 3) | 1
        for end in range(gap, count):
            candidate, place = queue[end], end
            while place >= gap and _goes_first(grid, work, candidate, queue[place - gap]):
                queue[place] = queue[place - gap]
                place -= gap
            queue[place] = candidate


@inline
def _restates(rule: Rule, grid: Grid, work: Work, other: int, kept: int, level: float) -> bool:
    size, wide = grid.size, rule.measures + 1
    cube, outer = pointer(work.candidates, other * size), pointer(work.candidates, kept * size)
    own = pointer(work.candidate_sums, other * wide)
    around = pointer(work.candidate_sums, kept * wide)
    kind = relation(rule, grid.lows, grid.highs, size, cube, outer, own, around, level)
    if kind == INSIDE:
        return not is_real(rule, own, around, False, 1 if effect_of(rule, own) > 0.0 else -1, level)
    return kind == RESTATES


@routine
def settle(rule: Rule, grid: Grid, work: Work, count: int, level: float, overlapping: bool) -> int:
    """Put the findings among the candidates at the front of `work.queue`, and return their number.

    Exact tails are costly, and the first cube kept sweeps away most others. So they are worked
    out only for the best candidate, until one fails and the rest are likely to. From the first
    cube that the rule doubts, all that pass are listed, the strongest first.
    """
    short_loops()
    queue, ratios = work.queue, work.ratios
    box_sums(grid, work.cube, 0, work.sums)
    for candidate in range(count):
        own = pointer(work.candidate_sums, candidate * (rule.measures + 1))
        queue[candidate] = candidate
        if overlapping and not work.halt[0]:
            ratios[candidate] = weigh(rule, own, work.sums, True, 0)
    kept, tested, test_all = 0, False, not overlapping
    while kept < count and not work.halt[0]:
        if test_all and not tested:
            passed = kept
            for place in range(kept, count):
                candidate = queue[passed] = queue[place]
                passed += not work.halt[0] and _passes(rule, grid, work, candidate, level)
            count, tested = passed, True
            continue
        if not overlapping:
            return count
        best = kept
        for place in range(kept + 1, count):
            best = place if _goes_first(grid, work, queue[place], queue[best]) else best
        winner = queue[best]
        is_doubted = ratios[winner] <= rule.doubted
        if not tested and (is_doubted or not _passes(rule, grid, work, winner, level)):
            test_all = True
            continue
        if is_doubted:
            _sort(grid, work, pointer(queue, kept), count - kept)
            return count
        queue[best], queue[kept] = queue[kept], winner
        kept += 1
        left = kept
        for place in range(kept, count):
            queue[left] = queue[place]
            left += not _restates(rule, grid, work, queue[place], winner, level)
        count = left
    return kept
