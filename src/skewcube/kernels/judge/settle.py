"""From one set's candidates to its findings: exact tests, and dropping restatements."""

from typing import Any

from skewcube.kernels.jit import inline, routine
from skewcube.kernels.judge.boxes import Grid, box_sums, subset_sums
from skewcube.kernels.judge.verdict import passes_parents
from skewcube.kernels.judge.work import Work
from skewcube.kernels.measures.rule import TOLERANCE, Rule, effect_of, is_minimal
from skewcube.kernels.measures.significance import is_real, weigh
from skewcube.kernels.simd.intrinsics import pointer, short_loops

# A cube's key is the sum of its conditions' tags. Inside another, it adds this many of that one's.
NESTING = 3


@inline
def _key(grid: Grid, work: Work, candidate: int) -> int:
    short_loops()
    key = 0
    for axis in range(grid.size):
        key += work.tags[work.candidates[candidate * grid.size + axis]]
    return key


@routine
def _verdict(work: Work, key: int) -> int:
    """1 if the rows have confirmed what this key stands for, -1 if they refuted it, or else 0."""
    low, high = 0, work.known
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if work.keys[middle] < key else (low, middle)
    return work.verdicts[low] if low < work.known and work.keys[low] == key else 0


@routine
def _passes(rule: Rule, grid: Grid, work: Work, candidate: int, level: float) -> bool:
    """Try a candidate against all its parents."""
    short_loops()
    subset_sums(grid, pointer(work.candidates, candidate * grid.size), work.subsets)
    return passes_parents(rule, grid.size, work.subsets, level)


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
    effect, inherited = effect_of(rule, own), effect_of(rule, parent)
    if (effect > 0.0) != (inherited > 0.0):
        return False
    if not inside or not is_minimal(rule, effect, inherited):
        return True
    pair = _key(grid, work, other) + NESTING * _key(grid, work, kept)
    return _verdict(work, pair) < 0 or not is_real(
        rule, own, parent, False, 1 if effect > 0.0 else -1, level
    )


@routine
def settle(
    rule: Rule,
    grid: Grid,
    work: Work,
    count: int,
    level: float,
    overlapping: bool,
) -> int:
    """Put the findings among the candidates at the front of `work.queue`, and return their number.

    Exact tails are costly, and the first cube kept sweeps away most others. So they are worked
    out only for the best candidate, until one fails and the rest are likely to.

    A cube that the rows have refuted is passed over. One that they have not yet seen is trusted
    to hold, unless `work.wary`: then it is listed with all that it might have swept away.
    """
    short_loops()
    queue, ratios = work.queue, work.ratios
    box_sums(grid, work.cube, 0, work.sums)
    standing = 0
    for candidate in range(count):
        own = pointer(work.candidate_sums, candidate * (rule.measures + 1))
        queue[standing] = candidate
        standing += work.known == 0 or _verdict(work, _key(grid, work, candidate)) >= 0
        ratios[candidate] = (
            weigh(rule, own, work.sums, True, 0) if overlapping and not work.halt[0] else 0.0
        )
    kept, count, tested, test_all = 0, standing, False, not overlapping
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
            one, other = queue[place], queue[best]
            if ratios[one] > ratios[other] * (1.0 + TOLERANCE) or (
                ratios[one] >= ratios[other] * (1.0 - TOLERANCE)
                and _goes_first(
                    grid,
                    pointer(work.candidates, one * grid.size),
                    pointer(work.candidates, other * grid.size),
                    work.order,
                )
            ):
                best = place
        winner = queue[best]
        if not tested and not _passes(rule, grid, work, winner, level):
            test_all = True
            continue
        if work.wary and _verdict(work, _key(grid, work, winner)) == 0:
            test_all, overlapping = True, False
            continue
        queue[best], queue[kept] = queue[kept], winner
        kept += 1
        left = kept
        for place in range(kept, count):
            queue[left] = queue[place]
            left += not _restates(rule, grid, work, queue[place], winner, level)
        count = left
    return kept
