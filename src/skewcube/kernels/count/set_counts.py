"""Counting the tables of many sets of axes over one block of rows.

A set's table has its measures innermost, then its first axis, and its last axis outermost. So
the table of a set is one slice for each code of its last axis, each shaped like the table of
the set's prefix. The slice of the commonest code is never counted: it is what the others leave.
"""

from typing import Any

import numpy as np

from skewcube.kernels.count.cells import add_axis
from skewcube.kernels.count.codes import add_row, list_rows
from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.simd.intrinsics import pointer
from skewcube.kernels.simd.row_masks import four_overlaps, intersect, range_mask

# Rows handled at a time, so that their cell numbers and masks stay in cache.
CHUNK = 16384
# The most nonempty cells of a prefix that get a row mask each.
MASKED_CELLS = 256
SLOTS = MASKED_CELLS + 4  # Masks are read four at a time.
_ROOM = SLOTS * CHUNK // 64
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
) -> tuple[int, int, int]:
    """List the nodes that the sets need, and where each set's table starts.

    Returns the number of nodes, the length of all tables, of which the first is the grand total,
    and the length of the largest.
    """
    count, length, longest, known = 0, measures, 0, 0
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
        starts[index], longest = start, max(longest, size)
    return count, length, longest


@inline
def _add_overlaps(
    counts: Any, cell_masks: Any, cells: Any, filled: int, mask: Any, words: int
) -> None:
    for slot in range(0, filled, 4):
        four = four_overlaps(pointer(cell_masks, slot * words), mask, words)
        counts[cells[slot]] += four & 0xFFFF
        if slot + 1 < filled:
            counts[cells[slot + 1]] += (four >> 16) & 0xFFFF
        if slot + 2 < filled:
            counts[cells[slot + 2]] += (four >> 32) & 0xFFFF
        if slot + 3 < filled:
            counts[cells[slot + 3]] += (four >> 48) & 0xFFFF


@inline
def _split_masks(
    cell_masks: Any, cells: Any, filled: int, mask: Any, words: int, offset: int, split: int
) -> int:
    """Add the nonempty parts of a level's cells under one code to the `split` of the next level."""
    for slot in range(filled):
        if split > MASKED_CELLS:
            break
        target = pointer(cell_masks, _ROOM + split * words)
        cells[SLOTS + split] = offset + cells[slot]
        split += intersect(target, pointer(cell_masks, slot * words), mask, words)
    return split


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
    mask_cells: np.ndarray,
    filled: np.ndarray,
    uncommon: np.ndarray,
    listed: np.ndarray,
) -> None:
    """Add the block's rows to the nodes' tables, by popcounts or row by row as costs less.

    Without `values`, a row adds 1 to measure 0, or to measure 1 if it is an event. The
    arguments after `tables` are scratch space.
    """
    padded = codes.shape[1]
    mask_cells[0, 0], mask_cells[0, 1], filled[0] = 0, 1, nodes[0, SLICE] if nodes.shape[0] else 0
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

            if values is None:
                affordable = axes[axis, POPCOUNT_CELLS]
                # Where columns depend on each other, most of a prefix's cells are empty.
                while maskable > level > masked and step <= 4 * affordable:
                    above, stride = nodes[path[masked], AXIS], nodes[path[masked], SLICE]
                    known, slots = (
                        pointer(cell_masks, masked * _ROOM),
                        pointer(mask_cells, masked * SLOTS),
                    )
                    split = 0
                    for code in range(axes[above, WIDTH]):
                        mask = pointer(
                            masks, ((axes[above, FIRST_MASK] + code) * padded + first) // 64
                        )
                        split = _split_masks(
                            known, slots, filled[masked], mask, words, code * stride, split
                        )
                    if split > MASKED_CELLS:
                        maskable = masked
                    else:
                        masked += 1
                        filled[masked] = split
                if maskable > level == masked and filled[level] <= affordable:
                    known, slots = (
                        pointer(cell_masks, level * _ROOM),
                        pointer(mask_cells, level * SLOTS),
                    )
                    for code in range(axes[axis, WIDTH]):
                        if code != axes[axis, COMMON]:
                            mask = pointer(
                                masks, ((axes[axis, FIRST_MASK] + code) * padded + first) // 64
                            )
                            _add_overlaps(
                                pointer(table, code * step),
                                known,
                                slots,
                                filled[level],
                                mask,
                                words,
                            )
                    continue

            sparse = axes[axis, SPARSE]
            while numbered < level + 1 - sparse:
                source = pointer(codes, nodes[path[numbered], AXIS] * padded + first)
                cells = pointer(row_cells, numbered * CHUNK)
                add_axis(cells, source, nodes[path[numbered], SLICE], size, pointer(cells, CHUNK))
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
                    add_row(table, cells[at] + source[at] * step, values, first + at)
            else:
                cells = pointer(row_cells, numbered * CHUNK)
                for row in range(size):
                    add_row(table, np.int64(cells[row]), values, first + row)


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
