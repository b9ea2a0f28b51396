"""Counting many sets with one pass over the rows: a cover's table holds those of its subsets."""

from math import log
from typing import Any

import numpy as np

from skewcube.kernels.count.cells import add_axis
from skewcube.kernels.count.codes import add_row
from skewcube.kernels.fourier.butterflies import lane_bits
from skewcube.kernels.jit import inline, kernel, routine
from skewcube.kernels.simd.intrinsics import pointer, short_loops
from skewcube.kernels.simd.vectors import load, store

# Rows whose cell numbers are worked out at a time.
CHUNK = 2048
_STRETCH = 1 << 15
# The numbers by which `sum_out` may run past a table.
SPARE = 16


@inline
def _outside(sets: np.ndarray, index: int, inside: np.ndarray) -> int:
    """The set's one axis outside the cover: -1 if it has none, and -2 if it has more."""
    lacking = -1
    for position in range(sets.shape[1]):
        axis = sets[index, position]
        if axis >= 0 and not inside[axis]:
            lacking = axis if lacking == -1 else -2
    return lacking


@kernel
def choose_covers(
    sets: np.ndarray,
    cells: np.ndarray,
    costs: np.ndarray,
    widths: np.ndarray,
    order: np.ndarray,
    cell_cost: float,
    most_cells: int,
    window: int,
    covers: np.ndarray,
    owners: np.ndarray,
    kept: np.ndarray,
    queue: np.ndarray,
    inside: np.ndarray,
    gains: np.ndarray,
) -> int:
    """Group all sets under covers, greedily, and return the number of covers.

    A cover starts as the largest set left, and takes the axis that saves the most of the sets'
    own `costs`, until none is worth its cells. It looks at the next `window` sets of `queue` only.
    Its axes follow `order`. A set gets its cover in `owners`, and in `kept` a bit for each axis
    of the cover that it has.
    """
    short_loops()
    count = first = 0
    while first < queue.size:
        end, seed = min(first + window, queue.size), queue[first]
        for place in range(first, end):
            seed = queue[place] if cells[queue[place]] > cells[seed] else seed
        for axis in range(widths.size):
            inside[axis] = False
        for position in range(sets.shape[1]):
            inside[sets[seed, position] if sets[seed, position] >= 0 else sets[seed, 0]] = True
        size, best = cells[seed], 0
        while best >= 0 and 2 * size <= most_cells:
            for axis in range(widths.size):
                gains[axis] = 0.0
            for place in range(first, end):
                axis = _outside(sets, queue[place], inside)
                if axis >= 0:
                    gains[axis] += costs[queue[place]]
            best, best_gain = -1, 0.0
            for axis in range(widths.size):
                gain = gains[axis] - cell_cost * size * (widths[axis] - 1)
                if gain > 0.0 and size * widths[axis] <= most_cells:
                    gain /= log(widths[axis] + 0.5)
                    best, best_gain = (axis, gain) if gain > best_gain else (best, best_gain)
            if best >= 0:
                inside[best], size = True, size * widths[best]
        axes, left = 0, end
        for axis in order:
            if inside[axis]:
                covers[count, axes], gains[axis] = axis, 1 << axes
                axes += 1
        for place in range(end - 1, first - 1, -1):
            index = queue[place]
            if _outside(sets, index, inside) == -1:
                owners[index], kept[index] = count, 0
                for position in range(sets.shape[1]):
                    kept[index] += np.int64(gains[sets[index, position]]) * (
                        sets[index, position] >= 0
                    )
            else:
                left -= 1
                queue[left] = index
        first, count = left, count + 1
    return count


@kernel
def count_covers(
    codes: np.ndarray,
    events: np.ndarray,
    values: Any,
    rows: int,
    widths: np.ndarray,
    measures: int,
    covers: np.ndarray,
    tables: np.ndarray,
    row_cells: np.ndarray,
) -> None:
    """Add a block's rows to the covers' tables, which lie end to end, as `count_nodes` would."""
    cells = pointer(row_cells, 0)
    # Values come from memory once for all the covers. Codes alone are too small for that to pay.
    stretch = rows if values is None else _STRETCH
    for begin in range(0, rows, stretch):
        table, end = pointer(tables, 0), min(begin + stretch, rows)
        for cover in range(covers.shape[0]):
            stride = measures
            for first in range(begin, end, CHUNK):
                size, source, stride = min(CHUNK, end - first), pointer(events, first), measures
                for row in range(size):
                    cells[row] = source[row]
                for position in range(covers.shape[1]):
                    axis = covers[cover, position]
                    if axis < 0:
                        break
                    source = pointer(codes, axis * codes.shape[1] + first)
                    add_axis(cells, source, stride, size, cells)
                    stride *= widths[axis]
                for row in range(size):
                    add_row(table, np.int64(cells[row]), values, first + row)
            table = pointer(table, stride)


@routine
def _sum_axis(source: Any, inner: int, width: int, length: int, target: Any) -> None:
    """Sum a table over one axis. It reads and writes up to a vector past the ends."""
    short_loops()
    lanes, start = 1 << lane_bits(source), 0
    while start < length:
        place = 0
        while place < inner:
            totals = load(source, start + place)
            for code in range(1, width):
                totals += load(source, start + place + code * inner)
            store(target, place, totals)
            place += lanes
        start, target = start + inner * width, pointer(target, inner)


@kernel
def sum_out(
    tables: np.ndarray,
    widths: np.ndarray,
    measures: int,
    covers: np.ndarray,
    owners: np.ndarray,
    kept: np.ndarray,
    starts: np.ndarray,
    out: np.ndarray,
    spare: np.ndarray,
) -> None:
    """Write each set's table to `out`, from its cover's. Sets rise by owner, then by `kept`.

    Axes go from the outermost in, so the long sums are vector ones, and neighbours share them.
    """
    cover, start, whole, axes, before = -1, 0, 0, 0, 0
    for index in range(owners.size):
        shared = owners[index] == cover
        if not shared:
            cover, start, whole, axes = owners[index], start + whole, measures, 0
            while axes < covers.shape[1] and covers[cover, axes] >= 0:
                whole, axes = whole * widths[covers[cover, axes]], axes + 1
        source, target = pointer(tables, start), pointer(spare, 0)
        inner = length = whole
        for position in range(axes - 1, -1, -1):
            width = widths[covers[cover, position]]
            inner //= width
            shared &= kept[index] >> position == before >> position
            if not kept[index] >> position & 1:
                if not shared:
                    _sum_axis(source, inner, width, length, target)
                length //= width
                source, target = target, pointer(target, length + SPARE)
        target, before = pointer(out, starts[index]), kept[index]
        for place in range(length):
            target[place] = source[place]
