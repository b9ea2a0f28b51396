"""Reading cubes out of one set's table."""

from typing import Any, NamedTuple

from skewcube.kernels.jit import inline, routine
from skewcube.kernels.simd.intrinsics import pointer, short_loops, trailing_zeros


class Grid(NamedTuple):
    """One set's table, and what it takes to read it. Arrays are held as pointers."""

    table: Any
    size: int  # Axes in the set.
    strides: Any  # The step along each axis, then the table's length.
    total: Any
    lows: Any  # Each condition holds the codes from its low up to, not including, its high.
    highs: Any
    shares: Any
    spans: Any  # Scratch space.


@routine
def box_sums(grid: Grid, cube: Any, kept: int, sums: Any) -> None:
    """From running sums, those of the parent that keeps the conditions on the bits of `kept`."""
    short_loops()
    measures = grid.strides[0]
    corner, cuts, mass = 0, 0, grid.total
    for axis in range(grid.size):
        step = grid.strides[axis]
        if kept >> axis & 1:
            low, high = grid.lows[cube[axis]], grid.highs[cube[axis]]
            corner += (high - 1) * step
            mass *= grid.shares[cube[axis]]
            grid.spans[cuts] = (high - low) * step
            cuts += low > 0
        else:
            corner += grid.strides[axis + 1] - step
    sums[measures] = mass
    for measure in range(measures):
        place, sign = corner + measure, 1.0
        total = grid.table[place]
        for turn in range(1, 1 << cuts):  # A Gray code: each corner is one move from the last.
            axis = trailing_zeros(turn)
            place += grid.spans[axis] if turn >> axis & 2 else -grid.spans[axis]
            sign = -sign
            total += sign * grid.table[place]
        sums[measure] = total


@inline
def subset_sums(grid: Grid, cube: Any, subsets: Any) -> None:
    """The sums of every subset of a cube's conditions, by binary counting."""
    for kept in range(1 << grid.size):
        box_sums(grid, cube, kept, pointer(subsets, kept * (grid.strides[0] + 1)))
