"""What the exhaustive route will cost, in rough nanoseconds of one core for one block of rows."""

from itertools import accumulate
from math import comb, inf, log, prod
from typing import Any

import numpy as np

from skewcube.engine.block import MAX_ROWS, POPCOUNT_COST
from skewcube.engine.covers import most_cover_cells, pass_cost
from skewcube.errors import LimitError
from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.judge.sieve import can_sieve
from skewcube.search.space import Space, products_by_size

# The most numbers in one set's table, and the most work.
MAX_CELLS, MAX_WORK = 1 << 24, 2e12
# With no depth given, the most work for depth 3: about ten seconds on two cores.
PATIENCE = 6e9
# With no outcome, real numeric columns depend on each other so much that most work is exact tests.
_DEPENDENT = 10
# Judging one cube, and the part of that which the sieve spares Fisher's test on ranges.
_CUBE_COST, _SIEVED = 0.7, 0.85
# An axis with this many unordered codes is wide.
WIDE = 8
# How much longer fans take without vector popcounts.
_FAN_COST = POPCOUNT_COST**0.6


def block_rows(space: Space) -> int:
    return min(space.encoded.store.rows, MAX_ROWS)


def counting_work(space: Space, cells: Any) -> Any:
    """Counting tables of these sizes, each on its own."""
    plain, rows = space.encoded.measure.counts_rows, block_rows(space)
    one_pass = 0.8 * pass_cost(rows, space.rule.measures, plain)
    return np.minimum(one_pass, cells * (5e-4 * POPCOUNT_COST * rows if plain else one_pass))


def covers_pay(one_pass: float, each_set: float) -> bool:
    """Not where choosing a cover takes longer than its pass, or popcounts take far less."""
    return one_pass >= 1e4 and each_set >= 0.08 * one_pass


def judging_work(cells: Any, cubes: Any) -> Any:
    """Judging tables with these many cells and cubes."""
    return 600 + _CUBE_COST * cubes + 4 * cells


def table_work(space: Space, axes: list[int], likely: bool = False) -> list[float]:
    """For the sets of each size among some axes, or infinity where a table would be too large.

    With `likely`, it allows for what covers would save, and expects less of narrowing.
    """
    table = space.axes.table[axes].tolist()
    depth, support = min(space.depth, len(space.cubes) - 1), space.options.min_support
    # Few of a wide axis's values can be in large pairs, and narrowing leaves out the rest.
    most = max(WIDE, int((1 + likely) * max(support, 2**-16) ** -0.5))
    widths = [width if runs else min(width, most) for width, _, _, runs in table]
    conditions = [end - first if runs else min(end - first, most) for _, first, end, runs in table]
    sets, cells, cubes = (
        products_by_size(own, depth) for own in ([1] * len(table), widths, conditions)
    )
    widest = sorted((4 if own[0] >= WIDE and not own[3] else own[0] for own in table), reverse=True)
    work = [0.0]
    for size, count in list(enumerate(sets))[1:]:
        if prod(widest[:size]) * space.rule.measures > MAX_CELLS:
            work.append(inf)
            continue
        mean_cells, mean_cubes = cells[size] / max(count, 1), cubes[size] / max(count, 1)
        counting = float(counting_work(space, mean_cells))
        if likely and covers_pay(pass_cost(block_rows(space), 2, True), counting):
            counting = min(counting, _covered_work(space, widths, size))
        work.append(count * (counting + judging_work(mean_cells, mean_cubes)))
    return work


def _covered_work(space: Space, widths: list[int], size: int) -> float:
    """One set's share of a pass that fills a cover of as many average axes as fit."""
    rows, measures = block_rows(space), space.rule.measures
    room = log(max(min(most_cover_cells(measures, True), rows / 4), 1))
    axes = min(room * len(widths) / max(sum(map(log, widths)), 1), len(widths))
    held = prod(max(axes - taken, 0) / (taken + 1) for taken in range(size))
    return 1.5 * pass_cost(rows, measures, True) / max(held / 3, 1)


def growth_work(space: Space, axes: list[int]) -> list[float]:
    """Growing the cubes of each size. It takes rows to spread as on independent axes."""
    encoded, table = space.encoded, space.axes.table[axes].tolist()
    shares = np.diff(encoded.running[axes, :, space.rule.rows], axis=1) / encoded.store.rows
    lanes = sum(end - first - (width == end - first == 2) for width, first, end, _ in table)
    # A stem with an axis's commonest value takes its fan from others.
    uncommon = np.sort(shares, axis=1)[:, :-1]
    held = uncommon.sum(axis=1) + 1e-9
    counted = np.exp(-(uncommon * np.log(uncommon / held[:, None] + 1e-300)).sum(axis=1) / held)
    rows, depth = block_rows(space), min(space.depth, len(space.cubes) - 1)
    least = max(space.rule.least_size * rows / encoded.store.rows, space.levels[-1] / 2, 1.0)
    by_size = zip(
        *(products_by_size(own.tolist(), depth - 1) for own in (counted + 1, counted, held)),
        strict=True,
    )
    work = [0.0, 0.4 * rows * len(axes)]
    for size, (stems, counts, share) in list(enumerate(by_size))[1:]:
        sets, vectors = comb(len(axes), size), 0.5 + lanes / 16 / (size + 2)
        large = min(1.0, 2 * rows * sets / max(stems * least, 1)) ** 1.5
        each = max(rows * share / max(counts, 1), least)
        by_words = 0.5 * _FAN_COST * min(rows / 32, 0.7 * each) * vectors
        counting = rows / 320 * _FAN_COST + min(by_words, each * (3 + vectors / 4))
        work.append(large * (stems * (100 + 20 * vectors) + (counts + 0.2 * stems) * counting))
    return work


def takes_long(space: Space, work: list[float]) -> bool:
    """Whether a search with this work for each size would keep its user waiting."""
    has_runs = space.axes.table[space.order, 3].mean() > 0.5
    dependent = has_runs and not space.encoded.measure.question.has_outcome
    rows = space.encoded.whole[space.rule.base]
    is_sieved = has_runs and on_arrays(can_sieve)(space.rule, rows, space.levels[-1])
    spared = _SIEVED * min(_CUBE_COST * min(sum(space.cubes), 1e300), sum(work)) * is_sieved
    return sum(work) * (_DEPENDENT if dependent else 1) > PATIENCE + spared


def require_affordable(space: Space, work: list[float]) -> None:
    """Refuse a search whose work, for each size, passes the limit."""
    reachable, columns = sum(total <= MAX_WORK for total in accumulate(work[1:])), space.columns
    if reachable >= space.depth:
        return
    size = (
        f"{'over ' * (space.depth >= len(space.cubes))}{float(min(sum(space.cubes), 10**300)):.2g}"
    )
    total = sum(work[1:])
    limit = (
        f"one of its tables would pass the limit of {MAX_CELLS:,} numbers"
        if total == inf
        else f"that is about {total / MAX_WORK:.2g} times the limit on work"
    )
    raise LimitError(
        f"This search is too large: {columns:,} columns at depth {space.options.depth} make {size} "
        f"subgroups, and {limit}. Lower depth to {max(reachable, 1)}, lower bins, "
        "raise min_support, or choose fewer columns. With a time_limit, it runs as deep as the "
        "time allows."
    )
