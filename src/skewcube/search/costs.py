"""What the exhaustive route will cost, in rough nanoseconds of one core for one block of rows."""

from math import exp, inf, log, prod
from typing import Any

import numpy as np

from skewcube.counting.block import MAX_ROWS, POPCOUNT_COST
from skewcube.counting.covers import most_cover_cells, pass_cost
from skewcube.search.space import Space, products_by_size

# The most numbers in one set's table.
MAX_CELLS = 1 << 24
# An axis with this many unordered codes is wide.
WIDE = 8
_GROWTH_SETUP = 2e5


def block_rows(space: Space) -> int:
    return min(space.encoded.store.rows, MAX_ROWS)


def counting_work(space: Space, cells: Any) -> Any:
    """Counting tables of these sizes, each on its own."""
    plain, rows = space.encoded.measure.counts_rows, block_rows(space)
    one_pass = 0.8 * pass_cost(rows, space.rule.measures, plain)
    return np.minimum(one_pass, cells * (5e-4 * POPCOUNT_COST * rows if plain else one_pass))


def judging_work(cells: Any, cubes: Any) -> Any:
    """Judging tables with these many cells and cubes."""
    return 300 + 0.7 * cubes + 2 * cells


def table_work(space: Space, axes: list[int], covered: bool = False) -> list[float]:
    """For the sets of each size among some axes, or infinity where a table would be too large.

    With `covered`, it allows for what covers would save.
    """
    table = space.axes.table[axes].tolist()
    depth, support = min(space.depth, len(space.cubes) - 1), space.options.min_support
    # Few of a wide axis's values can be in large pairs, and narrowing leaves out the rest.
    most = max(WIDE, int(max(support, 2**-16) ** -0.5))
    widths = [width if runs else min(width, most) for width, _, _, runs in table]
    conditions = [end - first if runs else min(end - first, most) for _, first, end, runs in table]
    sets, cells, cubes = (
        products_by_size(own, depth) for own in ([1] * len(table), widths, conditions)
    )
    widest = sorted((4 if own[0] >= WIDE and not own[3] else own[0] for own in table), reverse=True)
    work = []
    for size, count in enumerate(sets):
        if prod(widest[:size]) * space.rule.measures > MAX_CELLS:
            work.append(inf)
            continue
        mean_cells, mean_cubes = cells[size] / max(count, 1), cubes[size] / max(count, 1)
        counting = float(counting_work(space, mean_cells))
        if covered and size:
            counting = min(counting, _covered_work(space, widths, size))
        work.append(count * (counting + judging_work(mean_cells, mean_cubes)))
    return work


def _covered_work(space: Space, widths: list[int], size: int) -> float:
    """One set's share of a pass that fills a cover of as many average axes as fit."""
    rows, measures = block_rows(space), space.rule.measures
    room = log(max(min(most_cover_cells(measures, True), rows / 4), 1))
    axes = min(room * len(widths) / max(sum(map(log, widths)), 1), len(widths))
    held = prod(max(axes - taken, 0) / (taken + 1) for taken in range(size))
    return pass_cost(rows, measures, True) / max(held / 2, 1)


def growth_work(space: Space, axes: list[int]) -> float:
    """Growing cubes on these axes. It takes rows to spread over cubes as on independent axes."""
    encoded, table = space.encoded, space.axes.table[axes].tolist()
    counts = np.diff(encoded.running[axes, :, space.rule.rows], axis=1) / encoded.store.rows
    entropies = -(counts * np.log(counts + 1e-300)).sum(axis=1)
    paired = [width == end - first == 2 for width, first, end, _ in table]
    lanes = sum(end - first for _, first, end, _ in table) - sum(paired)
    values = [1.0 if twin else exp(own) for twin, own in zip(paired, entropies.tolist(), strict=True)]
    rows, depth = block_rows(space), space.depth
    most = min(1 / max(space.options.min_support, 1e-12), rows)
    work = _GROWTH_SETUP + 0.4 * rows * len(axes)
    by_size = zip(*(products_by_size(own, depth - 1) for own in ([1] * len(axes), values)), strict=True)
    for size, (sets, stems) in list(enumerate(by_size))[1:]:
        stems, vectors = min(stems, sets * most), 0.5 + lanes / 16 / (size + 1)
        words = 0.7 * min(sets * rows, stems * rows / 32) if not all(paired) else stems * rows / 32
        listing = stems * (100 + 20 * vectors + rows / 256 * POPCOUNT_COST)
        work += listing + 0.5 * POPCOUNT_COST * words * vectors
    return work
