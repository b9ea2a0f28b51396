"""Counting the tables of many sets of axes over one block of rows.

A set's table has its measures innermost, then its first axis, and its last axis outermost. So
the table of a set is one slice for each code of its last axis, each shaped like the table of
the set's prefix. The slice of the commonest code is never counted: it is what the others leave.
"""

from typing import Any

import numpy as np

from skewcube.kernels.codes import list_rows
from skewcube.kernels.intrinsics import add_pair, pointer
from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.row_masks import four_overlaps, range_mask

# Rows handled at a time, so that their cell numbers and masks stay in cache.
CHUNK = 16384
MOST_MEASURES = 10
# The most cells of a prefix that get a row mask each.
MASKED_CELLS = 256
# A node is a set or a prefix of one: its place in the path, its last axis, where its table
# and its prefix's table start, and the length of one slice.
LEVEL, AXIS, START, PREFIX, SLICE = range(5)
NODE_FIELDS = 5
# What `count_nodes` knows of each axis in this block.
WIDTH, COMMON, SPARSE, FIRST_MASK, POPCOUNT_CELLS = range(5)


@kernel
def lay_out(
    sets: np.ndarray,
    widths: np.ndarray,
    measures: int,
    path: np.ndarray,
    nodes: np.ndarray,
    starts: np.ndarray,
) -> tuple[int, int]:
    """List the nodes that the sets need, and where each set's table starts.

    Returns the number of nodes and the length of all tables, the first being the grand total.
    """
    count, length, known = 0, measures, 0
    for index in range(sets.shape[0]):
        start, size, level = 0, measures, 0
        while level < sets.shape[1] and sets[index, level] >= 0:
            axis = sets[index, level]
            if level >= known or nodes[path[level], AXIS] != axis:
                nodes[count, LEVEL] = level
                nodes[count, AXIS] = axis
                nodes[count, START] = length
                nodes[count, PREFIX] = start
                nodes[count, SLICE] = size
                path[level] = count
                known = level + 1
                count += 1
                length += size * widths[axis]
            start = nodes[path[level], START]
            size *= widths[axis]
            level += 1
        starts[index] = start
    return count, length


@inline
def _add_row(table: Any, cell: int, values: Any, row: int) -> None:
    if values is None:
        table[cell] += np.int32(1)
    else:
        measures = values.shape[1]
        target, source = pointer(table, cell), pointer(values, row * measures)
        # Blocks pad their measures to an even number. A loop of fixed length is unrolled.
        for measure in range(0, MOST_MEASURES, 2):
            if measure >= measures:
                break
            add_pair(target, source, measure)


@inline
def _add_overlaps(counts: Any, cell_masks: Any, cells: int, mask: Any, words: int) -> None:
    for cell in range(0, cells, 4):
        four = four_overlaps(pointer(cell_masks, cell * words), mask, words)
        counts[cell] += four & 0xFFFF
        if cell + 1 < cells:
            counts[cell + 1] += (four >> 16) & 0xFFFF
        if cell + 2 < cells:
            counts[cell + 2] += (four >> 32) & 0xFFFF
        if cell + 3 < cells:
            counts[cell + 3] += (four >> 48) & 0xFFFF


@inline
def _split_masks(source: Any, cells: int, mask: Any, words: int, target: Any) -> None:
    for cell in range(cells):
        start = cell * words
        for word in range(words):
            target[start + word] = source[start + word] & mask[word]


@inline
def _list_uncommon(codes: Any, rows: int, common: int, listed: Any) -> int:
    count = 0
    for first in range(0, rows, 64):
        place = pointer(codes, first)
        mask = range_mask(place, 0, 255) & ~range_mask(place, common, common + 1)
        count = list_rows(mask, first, listed, count)
    return count


@kernel
def count_nodes(
    codes: np.ndarray,
    events: np.ndarray,
    values: Any,
    rows: int,
    masks: np.ndarray,
    axes: np.ndarray,
    nodes: np.ndarray,
    tables: np.ndarray,
    path: np.ndarray,
    row_cells: np.ndarray,
    cell_masks: np.ndarray,
    uncommon: np.ndarray,
    listed: np.ndarray,
) -> None:
    """Add the block's rows to the nodes' tables, by popcounts or row by row as costs less.

    Without `values`, a row adds 1 to measure 0, or to measure 1 if it is an event. The
    arguments after `tables` are scratch space.
    """
    padded = codes.shape[1]
    room = (MASKED_CELLS + 4) * (CHUNK // 64)
    for first in range(0, rows, CHUNK):
        size, words = min(CHUNK, rows - first), min(CHUNK, padded - first) // 64
        for axis in range(listed.size):
            listed[axis] = -1
        source, cells = pointer(events, first), pointer(row_cells, 0)
        for row in range(size):
            cells[row] = source[row]
        for word in range(words):
            cell_masks[words + word] = range_mask(pointer(source, 64 * word), 1, 2)
            cell_masks[word] = ~cell_masks[words + word]
        # How many axes of the path the rows' cells, and the cells' masks, are known for, and
        # how many could have masks.
        numbered = masked = maskable = 0
        for node in range(nodes.shape[0]):
            level, axis, step = nodes[node, LEVEL], nodes[node, AXIS], nodes[node, SLICE]
            path[level] = node
            numbered, masked = min(numbered, level), min(masked, level)
            if maskable >= level:
                maskable = level + (axes[axis, FIRST_MASK] >= 0)
            table = pointer(tables, nodes[node, START])

            if values is None:  # noqa: SIM102 (Numba drops this branch only if it stands alone)
                if maskable > level and step <= axes[axis, POPCOUNT_CELLS]:
                    while masked < level:
                        above, count = nodes[path[masked], AXIS], nodes[path[masked], SLICE]
                        for code in range(axes[above, WIDTH]):
                            place = ((axes[above, FIRST_MASK] + code) * padded + first) // 64
                            target = pointer(cell_masks, (masked + 1) * room + code * count * words)
                            known = pointer(cell_masks, masked * room)
                            _split_masks(known, count, pointer(masks, place), words, target)
                        masked += 1
                    for code in range(axes[axis, WIDTH]):
                        if code != axes[axis, COMMON]:
                            place = ((axes[axis, FIRST_MASK] + code) * padded + first) // 64
                            known, mask = pointer(cell_masks, level * room), pointer(masks, place)
                            _add_overlaps(pointer(table, code * step), known, step, mask, words)
                    continue

            sparse = axes[axis, SPARSE]
            while numbered < level + 1 - sparse:
                source = pointer(codes, nodes[path[numbered], AXIS] * padded + first)
                stride = np.uint32(nodes[path[numbered], SLICE])
                cells = pointer(row_cells, numbered * CHUNK)
                for row in range(size):
                    cells[CHUNK + row] = cells[row] + source[row] * stride
                numbered += 1
            if sparse:
                source, cells = (
                    pointer(codes, axis * padded + first),
                    pointer(row_cells, level * CHUNK),
                )
                some = pointer(uncommon, axis * CHUNK)
                if listed[axis] < 0:
                    listed[axis] = _list_uncommon(source, size, axes[axis, COMMON], some)
                for index in range(listed[axis]):
                    at = np.int64(some[index])
                    _add_row(table, cells[at] + source[at] * step, values, first + at)
            else:
                cells = pointer(row_cells, numbered * CHUNK)
                for row in range(size):
                    _add_row(table, np.int64(cells[row]), values, first + row)


@kernel
def finish_nodes(axes: np.ndarray, nodes: np.ndarray, tables: np.ndarray) -> None:
    """Fill in the slices of the commonest codes. The grand total must be in place."""
    for node in range(nodes.shape[0]):
        axis, step = nodes[node, AXIS], nodes[node, SLICE]
        table, prefix = pointer(tables, nodes[node, START]), pointer(tables, nodes[node, PREFIX])
        rest = pointer(table, axes[axis, COMMON] * step)
        for cell in range(step):
            rest[cell] = prefix[cell]
        for code in range(axes[axis, WIDTH]):
            if code != axes[axis, COMMON]:
                counted = pointer(table, code * step)
                for cell in range(step):
                    rest[cell] -= counted[cell]


@kernel
def rows_and_events(pairs: np.ndarray) -> None:
    """Turn (other rows, events) into (rows, events). Each pair of int32 is given as one int64."""
    place = pointer(pairs, 0)
    for cell in range(pairs.size):
        place[cell] += place[cell] >> 32
