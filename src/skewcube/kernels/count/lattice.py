"""Walking the sets of axes."""

import numpy as np

from skewcube.kernels.jit import kernel
from skewcube.kernels.simd.intrinsics import short_loops


@kernel
def next_sets(
    order: np.ndarray,
    owners: np.ndarray,
    firsts: int,
    smallest: int,
    path: np.ndarray,
    sets: np.ndarray,
) -> int:
    """Fill `sets` with the next sets of axes in depth-first order, and return how many.

    A set takes its axes in the given order, no two from one column, and is padded with -1. It
    opens with one of the `firsts` earliest axes.
    `path` holds the walk's place between calls: all -1 at first.
    """
    short_loops()
    depth = path.size
    level = 0
    while level < depth - 1 and path[level + 1] >= 0:
        level += 1
    filled = 0
    while filled < sets.shape[0]:
        path[level] += 1
        if path[level] >= (order.size if level else firsts):
            if level == 0:
                break
            path[level] = -1
            level -= 1
            continue
        repeated = False
        for earlier in range(level):
            repeated |= owners[order[path[earlier]]] == owners[order[path[level]]]
        if repeated:
            continue
        if level + 1 >= smallest:
            for position in range(depth):
                sets[filled, position] = order[path[position]] if position <= level else -1
            filled += 1
        if level + 1 < depth:
            level += 1
            path[level] = path[level - 1]
    return filled
