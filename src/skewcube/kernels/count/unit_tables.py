"""Summing real values slot by slot over many cubes of one set of axes, through its table."""

import numpy as np

from skewcube.kernels.count.cells import accumulate, add_axis
from skewcube.kernels.count.codes import add_row
from skewcube.kernels.jit import kernel
from skewcube.kernels.simd.intrinsics import pointer
from skewcube.kernels.simd.vectors import LANES, load, repeat, store

# The slots that share a cell, so that their pairs of sums fill vectors.
TILE = LANES // 2
# Rows whose cell numbers are worked out at a time.
CHUNK = 2048


@kernel
def table_by_slot(
    codes: np.ndarray,
    ends: np.ndarray,
    amounts: np.ndarray,
    strides: np.ndarray,
    corners: np.ndarray,
    cubes: np.ndarray,
    sums: np.ndarray,
    table: np.ndarray,
    row_cells: np.ndarray,
) -> None:
    """Write the `sums` of some `cubes`, by place and slot. The later arguments are scratch space.

    `codes` and `amounts` go by sorted row, and `ends` holds the first row of each slot. A cube's
    `corners` are places in the running sums, to add and subtract in turn. The cell after the
    table holds zeros.
    """
    (_, places, slots), width, axes = sums.shape, amounts.shape[1], codes.shape[0]
    cells, own = pointer(row_cells, 0), pointer(table, 0)
    cube_sums = pointer(own, strides[axes] + strides[0])
    for tile in range(0, slots, TILE):
        if ends[tile] == ends[tile + TILE]:
            continue
        for cell in range(0, strides[axes] + strides[0], LANES):
            store(own, cell, repeat(0.0))
        for first in range(ends[tile], ends[tile + TILE], CHUNK):
            size = min(CHUNK, ends[tile + TILE] - first)
            for row in range(size):
                cells[row] = 0
            for axis in range(axes):
                source = pointer(codes, axis * codes.shape[1] + first)
                add_axis(cells, source, strides[axis], size, cells)
            for slot in range(tile, tile + TILE):
                target = pointer(own, (slot - tile) * width)
                for row in range(max(ends[slot], first), min(ends[slot + 1], first + size)):
                    add_row(target, np.int64(cells[row - first]), amounts, row)
        accumulate(own, axes, pointer(strides, 0))
        for cube in range(cubes.size):
            at = pointer(corners, cube * corners.shape[1])
            for start in range(0, strides[0], LANES):
                totals = repeat(0.0)
                for corner in range(0, corners.shape[1], 2):
                    totals += load(own, at[corner] + start) - load(own, at[corner + 1] + start)
                store(cube_sums, start, totals)
            for place in range(places):
                out = pointer(sums, (cubes[cube] * places + place) * slots + tile)
                for slot in range(TILE):
                    out[slot] = cube_sums[slot * width + place]
