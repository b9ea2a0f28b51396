"""The cells of a table, one axis at a time: those that rows fall in, and their running sums."""

from typing import Any

import numpy as np

from skewcube.kernels.jit import inline, routine
from skewcube.kernels.simd.intrinsics import short_loops
from skewcube.kernels.simd.vectors import LANES, load, load_pair, repeat, store


@inline
def add_axis(cells: Any, codes: Any, stride: int, rows: int, target: Any) -> None:
    """Write to `target`, which may be `cells`, each row's cell moved `stride` for each code."""
    step = np.uint32(stride)
    for row in range(rows):
        target[row] = cells[row] + codes[row] * step


@routine
def accumulate(table: Any, axes: int, strides: Any) -> None:
    """Turn counts into running sums, in place. The last stride is the table's length."""
    short_loops()
    length = strides[axes]
    for axis in range(axes):
        step, run, start = strides[axis], strides[axis + 1], 0
        # These are while loops, since a range with a varying step starts with a division.
        while start < length:
            for lane in range(start, start + step - LANES + 1, LANES):
                totals, cell = repeat(0.0), lane
                while cell < start + run:
                    totals += load(table, cell)
                    store(table, cell, totals)
                    cell += step
            for lane in range(start + (step & -LANES), start + step - 1, 2):
                pair, cell = load_pair(table, lane), lane + step
                while cell < start + run:
                    pair += load_pair(table, cell)
                    store(table, cell, pair)
                    cell += step
            if step & 1:
                total, cell = 0.0, start + step - 1
                while cell < start + run:
                    total += table[cell]
                    table[cell] = total
                    cell += step
            start += run
