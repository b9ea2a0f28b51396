"""From the tables of sets of axes to their findings."""

from typing import Any

import numpy as np

from skewcube.kernels.count.cells import accumulate
from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.judge.boxes import Grid, subset_sums
from skewcube.kernels.judge.runs import plan_lanes
from skewcube.kernels.judge.screen import screen
from skewcube.kernels.judge.settle import settle
from skewcube.kernels.judge.turning import turn
from skewcube.kernels.judge.verdict import record, sort_positions
from skewcube.kernels.judge.work import Work
from skewcube.kernels.measures.rule import Rule, is_product
from skewcube.kernels.rooms import opened
from skewcube.kernels.simd.intrinsics import pointer


@inline
def _copy(source: Any, length: int, target: Any) -> None:
    for place in range(length):
        target[place] = source[place]


@kernel
def judge_sets(
    rule: Rule,
    levels: np.ndarray,
    counts: np.ndarray,
    amounts: np.ndarray,
    sets: np.ndarray,
    starts: np.ndarray,
    axes: np.ndarray,
    conditions: np.ndarray,
    shares: np.ndarray,
    room: np.ndarray,
    cubes: np.ndarray,
    sums: np.ndarray,
) -> tuple[int, int, int]:
    """Judge sets until the outputs are full. Returns the sets done, the findings and their sums.

    The tables are `counts` or `amounts`, and the other is empty, so that this compiles once.
    `levels[k]` is the -log p that a cube of k conditions must reach. An axis is (width, first
    condition, end of its conditions, whether they overlap), and `conditions` has rows of lows,
    highs and names.
    """
    work, wide, depth, kinds = (
        opened(room, Work),
        rule.measures + 1,
        sets.shape[1],
        conditions.shape[1],
    )
    strides, running, order, subsets = work.strides, work.running, work.order, work.subsets
    lows, highs = pointer(conditions, 0), pointer(conditions, kinds)
    names, chances = pointer(conditions, 2 * kinds), pointer(shares, 0)
    found, written, planned = 0, 0, -1
    for index in range(sets.shape[0]):
        size, overlapping = 0, False
        strides[0] = rule.measures
        while size < depth and sets[index, size] >= 0:
            axis = sets[index, size]
            strides[size + 1] = strides[size] * axes[axis, 0]
            work.firsts[size], work.ends[size] = axes[axis, 1], axes[axis, 2]
            overlapping |= axes[axis, 3] != 0
            size += 1
        level = levels[size]
        grid = Grid(running, size, strides, rule.total, lows, highs, chances, work.spans)
        if counts.size:
            _copy(pointer(counts, starts[index]), strides[size], running)
        else:
            _copy(pointer(amounts, starts[index]), strides[size], running)
        accumulate(grid.table, grid.size, grid.strides)
        if not is_product(rule):
            turn(rule, work, size)
        if work.firsts[0] != planned and work.ends[0] > work.firsts[0]:
            planned = work.firsts[0]
            plan_lanes(grid, work.firsts[0], work.ends[0], work.places, work.signs)
        count = screen(rule, grid, work, level)
        if count > 0:
            sort_positions(size, work.firsts, names, order)
            count = settle(rule, grid, work, count, level, overlapping)
        if count < 0 or found + count > cubes.shape[0]:
            return index, found, written
        for place in range(count):
            cube = pointer(work.candidates, work.queue[place] * size)
            subset_sums(grid, cube, subsets)
            own, own_sums = pointer(cubes, found * depth), pointer(sums, written * wide)
            record(rule, size, cube, names, chances, order, subsets, own, depth, own_sums)
            found, written = found + 1, written + (1 << size)
    return sets.shape[0], found, written
