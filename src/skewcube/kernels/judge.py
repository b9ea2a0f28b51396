"""From the tables of sets of axes to their findings."""

import numpy as np

from skewcube.kernels.boxes import Grid, accumulate, box_sums
from skewcube.kernels.intrinsics import pointer
from skewcube.kernels.jit import kernel
from skewcube.kernels.rule import Rule
from skewcube.kernels.runs import FREE, PLAN_INTEGERS, PLAN_REALS, plan_lanes
from skewcube.kernels.screen import Work, screen
from skewcube.kernels.settle import settle
from skewcube.kernels.vectors import LANES, as_vectors
from skewcube.kernels.verdict import record, sort_positions

# No set has more axes than this, nor a cube more sums; the scratch arrays rely on it.
ROOM = 32
_CODES = 256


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
    sums: np.ndarray,
) -> tuple[int, int, int]:
    """Judge sets until the outputs are full. Returns the sets done, the findings and their sums.

    `levels[k]` is the -log p that a cube of k conditions must reach. An axis is (width, first
    condition, end of its conditions, whether they overlap), and `conditions` has rows of lows,
    highs and names. No table holds more than `longest` numbers.
    """
    wide, depth, kinds = rule.measures + 1, sets.shape[1], conditions.shape[1]
    strides, order, spans = (
        pointer(integers, 0),
        pointer(integers, ROOM),
        pointer(integers, 2 * ROOM),
    )
    queue, plans = pointer(integers, 7 * ROOM + _CODES + 2 * kinds), kinds // FREE + 1
    vectors = as_vectors(pointer(reals, 2 * ROOM))
    signs = pointer(reals, 2 * ROOM + 2 * LANES * (ROOM + _CODES * rule.measures + 1))
    slabs = pointer(signs, plans * PLAN_REALS)
    running = pointer(slabs, (longest + FREE & -LANES) + LANES * ROOM)
    ratios = pointer(running, longest + LANES)
    subsets = pointer(ratios, (1 + wide) * capacity)
    work = Work(
        pointer(integers, 3 * ROOM),
        pointer(integers, 4 * ROOM),
        pointer(integers, 5 * ROOM),
        pointer(integers, 6 * ROOM),
        pointer(integers, 7 * ROOM),
        pointer(integers, 7 * ROOM + _CODES),
        pointer(integers, 7 * ROOM + _CODES + kinds),
        pointer(queue, (1 + depth) * capacity),
        signs,
        pointer(reals, 0),
        pointer(reals, ROOM),
        slabs,
        vectors,
        pointer(vectors, ROOM),
        pointer(vectors, 2 * ROOM),
        pointer(vectors, 2 * ROOM + _CODES * rule.measures + 1),
        pointer(queue, capacity),
        pointer(ratios, capacity),
        capacity,
    )
    lows, highs = pointer(conditions, 0), pointer(conditions, kinds)
    names, chances = pointer(conditions, 2 * kinds), pointer(shares, 0)
    found = written = 0
    for index in range(sets.shape[0]):
        size, overlapping = 0, False
        strides[0] = rule.measures
        while size < depth and sets[index, size] >= 0:
            axis = sets[index, size]
            strides[size + 1] = strides[size] * axes[axis, 0]
            work.firsts[size], work.ends[size] = axes[axis, 1], axes[axis, 2]
            overlapping |= axes[axis, 3] != 0
            size += 1
        level, start = levels[size], pointer(tables, starts[index])
        grid = Grid(running, size, strides, rule.total, lows, highs, chances, spans)
        for place in range(strides[size]):
            running[place] = start[place]
        accumulate(grid)
        if index == 0 or sets[index, 0] != sets[index - 1, 0]:
            plan_lanes(grid, work.firsts[0], work.ends[0], work.places, signs)
        count = screen(rule, grid, work, level)
        if count > 0:
            sort_positions(size, work.firsts, names, order)
            count = settle(
                rule, grid, work, count, level, overlapping, order, queue, ratios, subsets
            )
        if count < 0 or found + count > cubes.shape[0]:
            return index, found, written
        for place in range(count):
            cube = pointer(work.candidates, queue[place] * size)
            for kept in range(1 << size):
                box_sums(grid, cube, kept, pointer(subsets, kept * wide))
            for position in range(size, depth):
                cubes[found, position] = -1
            own, own_sums = pointer(cubes, found * depth), pointer(sums, written * wide)
            record(rule, size, cube, names, chances, order, subsets, own, own_sums)
            found, written = found + 1, written + (1 << size)
    return sets.shape[0], found, written


def scratch_sizes(
    depth: int, largest: int, kinds: int, measures: int, capacity: int, longest: int
) -> tuple[int, int]:
    """The lengths of `integers` and `reals`, for sets of at most `largest` axes."""
    plans = kinds // FREE + 1
    integers = 7 * ROOM + _CODES + 2 * kinds + (1 + depth) * capacity + plans * PLAN_INTEGERS
    vectors = 3 * ROOM + 2 * _CODES * measures + 4
    reals = 2 * ROOM + LANES * vectors + plans * PLAN_REALS + 2 * longest
    return integers, reals + (2 + measures) * capacity + (measures + 1 << largest)
