"""A low-degree polynomial as a sum of small tables, each over a few groups of variables.

A list of sets is a matrix with one set to a row, padded on the left with −1.
"""

import numpy as np
from numpy.typing import NDArray

from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.simd.intrinsics import pointer


@kernel
def place_terms(
    sets: NDArray[np.int32], width: int, binomials: NDArray[np.int64], out: NDArray[np.int64]
) -> None:
    """Give each set a cell in a table whose groups of `width` variables cover it.

    A table spans one group for each row of `binomials`, where item [k, g] is C(g, k + 1). Tables
    are in colexicographic order. A set that touches fewer groups adds the lowest that it lacks.
    """
    span, size = len(binomials), sets.shape[1]
    for index in range(len(sets)):
        member, spare, previous = 0, span, -1
        for place in range(size):
            group = sets[index, place] // width
            member += group < 0
            spare -= group != previous
            previous = group
        table, cell, group = 0, 0, 0
        for place in range(span):
            if member < size and (spare == 0 or sets[index, member] // width == group):
                group = sets[index, member] // width
            else:
                spare -= 1
            while member < size and sets[index, member] // width == group:
                cell |= 1 << (place * width + sets[index, member] % width)
                member += 1
            table += binomials[place, group]
            group += 1
        out[index] = table << (span * width) | cell


@inline
def _find_cells(
    codes: NDArray[np.uint8],
    groups: NDArray[np.int32],
    table: int,
    width: int,
    first: int,
    size: int,
    scratch: NDArray[np.uint32],
) -> None:
    """The cell of one table that each of `size` rows falls in."""
    cells = pointer(scratch, 0)
    code = pointer(codes, groups[table, 0] * codes.shape[1] + first)
    for row in range(size):
        cells[row] = code[row]
    for place in range(1, groups.shape[1]):
        code = pointer(codes, groups[table, place] * codes.shape[1] + first)
        shift = place * width & 31  # The mask lets the compiler shift in 32-bit lanes.
        for row in range(size):
            cells[row] |= code[row] << shift


@kernel
def look_up_rows(
    codes: NDArray[np.uint8],
    groups: NDArray[np.int32],
    width: int,
    tables: NDArray[np.float64],
    first: int,
    out: NDArray[np.float64],
    scratch: NDArray[np.uint32],
) -> None:
    """Add to `out` each table's value for the rows from `first` on."""
    cells = pointer(scratch, 0)
    for table in range(len(tables)):
        values = pointer(tables, table * tables.shape[1])
        for start in range(0, out.size, scratch.size):
            size = min(scratch.size, out.size - start)
            _find_cells(codes, groups, table, width, first + start, size, scratch)
            totals = pointer(out, start)
            for row in range(size):
                totals[row] += values[cells[row]]


@kernel
def tally_rows(
    codes: NDArray[np.uint8],
    groups: NDArray[np.int32],
    width: int,
    values: NDArray[np.float64],
    tables: NDArray[np.float64],
    scratch: NDArray[np.uint32],
) -> None:
    """Add each row's value to its cell of each table."""
    cells = pointer(scratch, 0)
    for table in range(len(tables)):
        totals = pointer(tables, table * tables.shape[1])
        for start in range(0, values.size, scratch.size):
            size = min(scratch.size, values.size - start)
            _find_cells(codes, groups, table, width, start, size, scratch)
            amounts = pointer(values, start)
            for row in range(size):
                totals[cells[row]] += amounts[row]
