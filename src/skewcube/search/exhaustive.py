"""The exhaustive route: every set of columns, and what that will cost."""

from collections.abc import Iterator
from math import prod

import numpy as np

from skewcube.kernels.lattice import next_sets
from skewcube.search.judging import set_work
from skewcube.search.narrowing import WIDE, wide_axes
from skewcube.search.space import Space, products_by_size

# The most cells of one set's table, and the most work, in rough nanoseconds of one core.
MAX_CELLS = 1 << 24
MAX_WORK = 2e12
_SETS_AT_ONCE = 1 << 14


def all_sets(space: Space, smallest: int, largest: int, firsts: int) -> Iterator[np.ndarray]:
    """Every set of these sizes, many at a time, with sets that share a prefix adjacent."""
    path = np.full(largest, -1)
    while True:
        sets = np.empty((_SETS_AT_ONCE, largest), np.int32)
        filled = next_sets(space.order, space.encoded.layout.owners, firsts, smallest, path, sets)
        if filled:
            padded = np.full((filled, space.depth), -1, np.int32)
            padded[:, :largest] = sets[:filled]
            yield padded
        if filled < _SETS_AT_ONCE:
            return


def work_by_size(space: Space) -> list[float]:
    """Rough work for the sets of each size, or infinity where one table would be too large."""
    table, wide = space.axes.table[space.order], wide_axes(space)[space.order]
    depth, support = len(space.cubes) - 1, space.options.min_support
    # Few of a wide axis's values can be in large pairs, and narrowing leaves out the rest.
    most = max(WIDE, int(max(support, 2**-16) ** -0.5))
    cells, cubes = (
        products_by_size(np.where(wide, np.minimum(own, most), own).tolist(), depth)
        for own in (table[:, 0], table[:, 2] - table[:, 1])
    )
    sets = products_by_size([1] * len(table), depth)
    widest = sorted(np.where(wide, 4, table[:, 0]).tolist(), reverse=True)
    return [
        sets[size]
        * float(set_work(space, *(own[size] / max(sets[size], 1) for own in (cells, cubes))))
        if prod(widest[:size]) * space.rule.measures <= MAX_CELLS
        else float("inf")
        for size in range(depth + 1)
    ]
