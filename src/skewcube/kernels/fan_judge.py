"""From stems and their fans to findings, and from one size of stems to the next."""

from typing import Any

import numpy as np

from skewcube.kernels.fan_counts import Bits, count_fans
from skewcube.kernels.hurdles import clears, hurdle_of, is_notable, survives
from skewcube.kernels.intrinsics import pointer, short_loops, trailing_zeros
from skewcube.kernels.jit import inline, kernel, routine
from skewcube.kernels.verdict import passes_parents, record
from skewcube.kernels.rule import BINOMIAL, NONE, Rule
from skewcube.kernels.stems import (
    FIRST,
    ITEMS,
    NEXT,
    WIDTH,
    Lanes,
    Stems,
    child_of,
    child_sums,
    fan_at,
    list_children,
    row_of,
    sums_of,
)
from skewcube.kernels.vectors import LANES, as_vectors, bits, load, load_reals

# Where `grow` keeps its place between calls, and what it last put in the batch.
BRANCH_AT, STEM_AT, BATCH_STEMS, BATCH_SLOTS = range(4)


@inline
def _lane_sums(rule: Rule, lanes: Lanes, stems: Stems, stem: int, lane: int, second: int) -> Any:
    """The observed sums and the bases of eight children of a stem."""
    counts, whole = fan_at(rule, stems, stem, lane), sums_of(stems, stem)
    observed = load_reals(counts, rule.observed * WIDTH)
    if second:
        observed = whole[rule.observed] - observed
    if rule.test == BINOMIAL:
        return observed, whole[1] * load(pointer(lanes.lane_shares, second * lanes.lane_shares.shape[1]), lane)
    base = load_reals(counts, 0)
    return observed, whole[0] - base if second else base


@routine
def _is_finding(
    rule: Rule, level: float, lanes: Lanes, kept: Stems, children: Any, batch: Stems, stem: int, size: int, items: Any, subsets: Any
) -> bool:
    """Try a stem's child against all its parents, whose sums are left in `subsets`."""
    short_loops()
    wide, half, last = rule.measures + 1, 1 << size, items[size]
    for subset in range(half - 1):
        parent, rest = 0, subset
        while rest:
            parent = child_of(kept, children, parent, items[trailing_zeros(rest)])
            rest &= rest - 1
        for measure in range(wide):
            subsets[subset * wide + measure] = sums_of(kept, parent)[measure]
        child_sums(rule, lanes, kept, parent, last, pointer(subsets, (half + subset) * wide))
    for measure in range(wide):
        subsets[(half - 1) * wide + measure] = sums_of(batch, stem)[measure]
    own = pointer(subsets, (2 * half - 1) * wide)
    child_sums(rule, lanes, batch, stem, last, own)
    return passes_parents(rule, size + 1, subsets, level)


@routine
def _judge_fans(
    rule: Rule,
    level: float,
    lanes: Lanes,
    kept: Stems,
    children: Any,
    batch: Stems,
    count: int,
    size: int,
    integers: Any,
    reals: Any,
    cubes: Any,
    sums: Any,
    found: int,
) -> int:
    """Add the findings among the batch's children, and return the new total, or -1 if full."""
    short_loops()
    depth, wide = cubes.shape[1], rule.measures + 1
    items, order = integers, pointer(integers, depth)
    own, parent = as_vectors(reals), as_vectors(pointer(reals, 2 * LANES))
    subsets, marks = pointer(reals, 4 * LANES), pointer(lanes.marks, 0)
    nearest = 0 if rule.minimality == NONE else size
    for stem in range(count):
        row = row_of(batch, stem)
        hurdle = hurdle_of(rule, sums_of(batch, stem) if nearest else sums_of(kept, 0), False, level)
        later = -1 << (row[FIRST] & 7)
        for lane in range(row[FIRST] & ~7, lanes.count, LANES):
            for second in range(2):
                passing = np.uint64(marks[(lane >> 2) + second] & later)
                if not passing:
                    continue
                observed, base = _lane_sums(rule, lanes, batch, stem, lane, second)
                passing &= bits(clears(hurdle, observed, observed, base))
                if not passing:
                    continue
                own[rule.observed], own[rule.base] = observed, base
                passing &= bits(is_notable(rule, own))
                position = 0
                while passing and position < nearest:
                    wider = row[ITEMS + 2 * position + 1]
                    parent[rule.observed], parent[rule.base] = _lane_sums(rule, lanes, kept, wider, lane, second)
                    passing &= bits(survives(rule, own, parent, False, level))
                    position += 1
                while passing:
                    for position in range(size):
                        items[position] = row[ITEMS + 2 * position]
                    items[size] = 2 * (lane + trailing_zeros(passing)) + second
                    passing &= passing - np.uint64(1)
                    if not _is_finding(rule, level, lanes, kept, children, batch, stem, size, items, subsets):
                        continue
                    if found == cubes.shape[0]:
                        return -1
                    cube, target = pointer(cubes, found * depth), pointer(sums, (found << size + 1) * wide)
                    for position in range(size, depth):
                        cube[position] = -1
                    names, shares = pointer(lanes.names, 0), pointer(lanes.shares, 0)
                    record(rule, size + 1, items, names, shares, order, subsets, cube, target)
                    found += 1
            later = -1
    return found


@kernel
def grow(
    rule: Rule,
    level: float,
    least_level: float,
    lanes: Lanes,
    rows: Bits,
    kept: Stems,
    children: np.ndarray,
    groups: np.ndarray,
    size: int,
    end_branch: int,
    one_batch: bool,
    place: np.ndarray,
    batch: Stems,
    most_slots: int,
    masks: np.ndarray,
    places: np.ndarray,
    integers: np.ndarray,
    reals: np.ndarray,
    cubes: np.ndarray,
    sums: np.ndarray,
) -> int:
    """List, count and judge the stems of this size, a batch at a time. Returns the findings.

    A branch extends one group of kept stems, all on the same axes, by one more axis. This goes on
    from `place` until `end_branch`, or until the outputs are full. A `level` of NaN skips judging.
    """
    axes, depth, found = lanes.axes.shape[0], cubes.shape[1], 0
    branch, stem = place[BRANCH_AT], place[STEM_AT]
    starts = pointer(integers, 2 * depth)
    while branch < end_branch:
        count = slots = 0
        if size == 0:
            count, branch = 1, end_branch
        while branch < end_branch and slots < most_slots:
            group, axis = divmod(branch, axes)
            stem, end = max(stem, groups[group]), groups[group + 1]
            if row_of(kept, stem)[FIRST] <= lanes.axes[axis, 0] and lanes.axes[axis, NEXT] < lanes.count:
                stem, count, slots = list_children(
                    rule, least_level, lanes, kept, children, size - 1, branch, stem, end, batch, count, slots, most_slots, starts
                )
                if stem < end:
                    break
            branch, stem = branch + 1, 0
        if size:
            count_fans(rule, rows, kept, batch, count, slots, size, pointer(masks, 0), pointer(places, 0))
        if level == level:
            total = _judge_fans(
                rule, level, lanes, kept, children, batch, count, size, pointer(integers, 0), pointer(reals, 0), cubes, sums, found
            )
            if total < 0:
                break
            found = total
        place[BRANCH_AT], place[STEM_AT] = branch, stem
        place[BATCH_STEMS], place[BATCH_SLOTS] = count, slots
        if one_batch:
            break
    return found
