"""From stems and their fans to findings."""

from typing import Any

import numpy as np

from skewcube.kernels.jit import inline, routine
from skewcube.kernels.judge.hurdles import clears, hurdle_of, is_notable, survives
from skewcube.kernels.judge.stems import (
    FIRST,
    ITEMS,
    WIDTH,
    Lanes,
    Stems,
    child_of,
    child_sums,
    fan_at,
    row_of,
    sums_of,
)
from skewcube.kernels.judge.verdict import passes_parents, record
from skewcube.kernels.measures.rule import NONE, Rule, is_product
from skewcube.kernels.simd.intrinsics import pointer, short_loops, trailing_zeros
from skewcube.kernels.simd.vectors import LANES, as_vectors, bits, load, load_reals


@inline
def _lane_sums(rule: Rule, lanes: Lanes, stems: Stems, stem: int, item: int) -> Any:
    """The observed sums and the bases of a stem's children, for eight lanes from this item's."""
    counts, whole = fan_at(rule, stems, stem, item >> 1), sums_of(stems, stem)
    rows = load_reals(counts, 0)
    if is_product(rule):
        shares = pointer(lanes.lane_shares, (item & 1) * lanes.lane_shares.shape[1])
        return whole[0] - rows if item & 1 else rows, whole[1] * load(shares, item >> 1)
    events = load_reals(counts, WIDTH)
    return (whole[1] - events, whole[0] - rows) if item & 1 else (events, rows)


@inline
def _list_cleared(
    rule: Rule,
    hurdle: Any,
    lanes: Lanes,
    batch: Stems,
    stem: int,
    second: int,
    listed: Any,
    count: int,
) -> int:
    """List the vectors of first or second values in which some child clears its stem."""
    first = max(row_of(batch, stem)[FIRST], second * lanes.first_paired)
    marks, later = pointer(lanes.marks, second), -1 << (first & 7)
    for lane in range(first & -LANES, lanes.used, LANES):
        observed, base = _lane_sums(rule, lanes, batch, stem, 2 * lane + second)
        passing = np.int64(bits(clears(hurdle, observed, base))) & marks[lane >> 2] & later
        listed[count] = ((2 * lane + second) << LANES) | passing
        count, later = count + (passing != 0), -1
    return count


@routine
def _is_finding(
    rule: Rule,
    level: float,
    lanes: Lanes,
    kept: Stems,
    children: Any,
    batch: Stems,
    stem: int,
    size: int,
    items: Any,
    subsets: Any,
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
    child_sums(rule, lanes, batch, stem, last, pointer(subsets, (2 * half - 1) * wide))
    return passes_parents(rule, size + 1, subsets, level)


@routine
def judge_fans(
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
    items, order, listed = integers, pointer(integers, depth), pointer(integers, 2 * depth)
    own, parent = as_vectors(reals), as_vectors(pointer(reals, 2 * LANES))
    subsets, nearest = pointer(reals, 4 * LANES), 0 if rule.minimality == NONE else size
    for stem in range(count):
        row = row_of(batch, stem)
        hurdle = hurdle_of(rule, sums_of(batch, stem) if nearest else sums_of(kept, 0), level, 1.0)
        vectors = _list_cleared(rule, hurdle, lanes, batch, stem, 0, listed, 0)
        vectors = _list_cleared(rule, hurdle, lanes, batch, stem, 1, listed, vectors)
        for entry in range(vectors):
            first, passing = listed[entry] >> LANES, listed[entry]
            own[rule.observed], own[rule.base] = _lane_sums(rule, lanes, batch, stem, first)
            for position in range(nearest):
                wider = np.int64(row[ITEMS + 2 * position + 1])
                parent[rule.observed], parent[rule.base] = _lane_sums(
                    rule, lanes, kept, wider, first
                )
                passing &= np.int64(bits(survives(rule, own, parent, False, level)))
                if not passing:
                    break
            if passing:
                passing &= np.int64(bits(is_notable(rule, own)))
            while passing:
                for position in range(size):
                    items[position] = row[ITEMS + 2 * position]
                items[size] = first + 2 * trailing_zeros(passing)
                passing &= passing - 1
                if not _is_finding(
                    rule, level, lanes, kept, children, batch, stem, size, items, subsets
                ):
                    continue
                if found == cubes.shape[0]:
                    return -1
                cube, target = (
                    pointer(cubes, found * depth),
                    pointer(sums, (found << (size + 1)) * wide),
                )
                names, shares = pointer(lanes.names, 0), pointer(lanes.shares, 0)
                record(rule, size + 1, items, names, shares, order, subsets, cube, depth, target)
                found += 1
    return found
