"""Every cube of the grid up to a depth: Section 1.1 of the paper, with nothing left out."""

from collections.abc import Sequence
from itertools import combinations
from math import prod

import numpy as np

from skewcube.anomaly.boxes import Boxes, SparseCube, intervals, sparsity
from skewcube.anomaly.grid import FittedGrid
from skewcube.errors import LimitError
from skewcube.runtime.arguments import real
from skewcube.runtime.progress import stage

MAX_SETS = 200_000
MAX_CELLS = 30_000_000
MAX_CUBES = 2_000_000_000
MAX_CUBES_A_SET = 10_000_000
MAX_LISTED = 1_000_000


def column_sets(grid: FittedGrid, depth: int) -> list[tuple[int, ...]]:
    """Every set of 1 to `depth` columns, smaller sets first, unless there is too much to do."""
    slots = grid.shape(grid.varied)
    depth = min(depth, len(slots))
    ordered = [grid.axes[index].ordered for index in grid.varied]
    runs = [size + inside * (inside - 1) // 2 for size, inside in zip(slots, ordered, strict=True)]
    for what, needed, limit in (
        ("sets of columns", _products([1] * len(slots), depth), MAX_SETS),
        ("cells", _products(slots, depth), MAX_CELLS),
        ("cubes", _products(runs, depth), MAX_CUBES),
        ("cubes on one set of columns", prod(sorted(runs)[::-1][:depth]), MAX_CUBES_A_SET),
    ):
        if needed > limit:
            raise LimitError(
                f"An exact search of {len(slots):,} columns to depth {depth} is past the limit "
                f"of {limit:,} {what}. Lower depth or bins, or choose fewer columns."
            )
    return [s for size in range(1, depth + 1) for s in combinations(grid.varied, size)]


def _products(sizes: Sequence[int], depth: int) -> float:
    """The sum, over the sets of 1 to `depth` items, of the product of their sizes."""
    depth = min(depth, 64)  # Far past every limit already.
    by_size = [1.0] + [0.0] * depth
    for size in sizes:
        for count in range(depth, 0, -1):
            by_size[count] += by_size[count - 1] * size
    return sum(by_size[1:])


def all_boxes(grid: FittedGrid, columns: Sequence[int]) -> Boxes:
    """Every cube on a set of columns, against its volume."""
    axes = [grid.axes[index] for index in columns]
    spans = [intervals(len(axis.counts), axis.ordered) for axis in axes]
    return Boxes(axes, spans, grid.count(columns), "uniform")


def sparse_cubes(grid: FittedGrid, depth: int, threshold: float) -> list[SparseCube]:
    """Every nonempty cube with a sparsity of at least `threshold`, sparsest first."""
    threshold = real("threshold", threshold)
    sets = column_sets(grid, depth)
    advance = stage("Listing sparse cubes", len(sets))
    cubes: list[SparseCube] = []
    for columns in sets:
        boxes = all_boxes(grid, columns)
        # A tie passes, whichever way it was rounded.
        sparse = sparsity(boxes.expected, boxes.seen) >= threshold * (1 - 1e-9)
        sparse &= boxes.seen > 0
        for partial in np.ix_(*(np.asarray(own, np.int8) for own in boxes.partial)):
            sparse &= partial > 0
        if len(cubes) + np.count_nonzero(sparse) > MAX_LISTED:
            raise LimitError(
                f"Over {MAX_LISTED:,} cubes have a sparsity of {threshold:g} or more. "
                "Raise the threshold, or lower depth or bins."
            )
        cubes += map(boxes.cube, np.argwhere(sparse).tolist())
        advance(1)
    return sorted(cubes, key=lambda cube: -cube.expected / cube.seen)
