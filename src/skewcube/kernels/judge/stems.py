"""Stems and their fans: the state of a search that goes cube by cube, one size at a time.

A stem is a cube that could have a finding inside it. Its fan counts its rows under each condition
of the later columns. Conditions lie in lanes, 16 to a vector. The two values of a Boolean column
share a lane, and the second is what the first leaves. An item is twice a condition's lane, plus
1 for such a second value.
"""

from typing import Any, NamedTuple

import numpy as np

from skewcube.kernels.jit import inline, routine
from skewcube.kernels.judge.hurdles import could_hold
from skewcube.kernels.measures.rule import Rule
from skewcube.kernels.measures.significance import too_few
from skewcube.kernels.simd.intrinsics import pointer, short_loops

WIDTH = 16
# A stem's row: the vector at which its fan would start if it had the earlier lanes too; its first
# lane; the branch that made it. Then come its items, each followed by the parent that drops it.
SLOT, FIRST, BRANCH, ITEMS = range(4)
# An axis's row: its lanes, the first lane of the next column, and whether its values share a lane.
START, END, NEXT, PAIRED = range(4)


class Lanes(NamedTuple):
    """The conditions of a search."""

    axes: Any
    names: Any  # Of each item, or -1.
    shares: Any
    lane_shares: Any  # The same by first or second value, then lane.
    marks: Any  # For each eight lanes, a bit for those in use, then for those with a second value.
    used: int
    first_paired: int  # No earlier lane has a second value.


class Stems(NamedTuple):
    """Some stems, with their sums and fans."""

    rows: Any
    sums: Any
    fans: Any  # By vector, then measure, then lane.


@inline
def row_of(stems: Stems, stem: int) -> Any:
    return pointer(stems.rows, stem * stems.rows.shape[1])


@inline
def sums_of(stems: Stems, stem: int) -> Any:
    return pointer(stems.sums, stem * stems.sums.shape[1])


@inline
def fan_at(rule: Rule, stems: Stems, stem: int, lane: int) -> Any:
    """Where a fan holds this lane's first measure."""
    vector = row_of(stems, stem)[SLOT] + (lane >> 4)
    return pointer(stems.fans, vector * rule.measures * WIDTH + (lane & 15))


@inline
def child_of(stems: Stems, children: Any, stem: int, item: int) -> int:
    """The stem that adds this item, or -1."""
    return pointer(children, row_of(stems, stem)[SLOT] * 2 * WIDTH)[item]


@inline
def child_sums(rule: Rule, lanes: Lanes, stems: Stems, stem: int, item: int, sums: Any) -> None:
    counts, whole = fan_at(rule, stems, stem, item >> 1), sums_of(stems, stem)
    for measure in range(min(rule.measures, 2)):
        count = counts[measure * WIDTH]
        sums[measure] = whole[measure] - count if item & 1 else count
    sums[rule.measures] = whole[rule.measures] * pointer(lanes.shares, 0)[item]


@inline
def _is_stem(
    rule: Rule, level: float, kept: Stems, children: Any, size: int, row: Any, sums: Any
) -> bool:
    """Whether a cube could have a finding inside it. This fills in the rest of its parents."""
    if not could_hold(rule, sums, level):
        return False
    item, prefix = np.int64(row[ITEMS + 2 * size]), np.int64(row[ITEMS + 2 * size + 1])
    source, parent = row_of(kept, prefix), prefix
    for position in range(size + 1):
        # A condition that leaves out only a few rows of a parent adds nothing real to any cube.
        rows = sums_of(kept, parent)[0]
        if too_few(rule, rows - sums[0], rows, level):
            return False
        if position < size:
            parent = child_of(kept, children, np.int64(source[ITEMS + 2 * position + 1]), item)
            row[ITEMS + 2 * position] = source[ITEMS + 2 * position]
            row[ITEMS + 2 * position + 1] = parent
            if parent < 0:
                return False
    return True


@routine
def list_children(
    rule: Rule,
    level: float,
    lanes: Lanes,
    kept: Stems,
    children: Any,
    size: int,
    branch: int,
    first: int,
    end: int,
    batch: Stems,
    count: int,
    slots: int,
    most_slots: int,
) -> tuple[int, int, int]:
    """Extend some kept stems of this size by the branch's axis, until the batch is full.

    Returns the first stem not extended, and the batch's stems and vectors. `level` is the least
    that any deeper finding must reach.
    """
    short_loops()
    axis = pointer(lanes.axes, branch % lanes.axes.shape[0] * lanes.axes.shape[1])
    skipped, vectors = axis[NEXT] >> 4, (lanes.used + 15) >> 4
    for stem in range(first, end):
        if slots >= most_slots:
            return stem, count, slots
        for item in range(2 * axis[START], 2 * axis[END], 2 - axis[PAIRED]):
            row, sums = row_of(batch, count), sums_of(batch, count)
            row[ITEMS + 2 * size], row[ITEMS + 2 * size + 1] = item, stem
            child_sums(rule, lanes, kept, stem, item, sums)
            if not _is_stem(rule, level, kept, children, size, row, sums):
                continue
            row[SLOT], row[FIRST], row[BRANCH] = slots - skipped, axis[NEXT], branch
            count, slots = count + 1, slots + vectors - skipped
    return end, count, slots
