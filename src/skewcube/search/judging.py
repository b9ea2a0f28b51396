"""Jobs for the judge: some sets of axes to count, and the findings among their cubes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from skewcube.counting.block import MAX_ROWS
from skewcube.counting.tables import Tables
from skewcube.kernels.judge import judge_sets, scratch_sizes
from skewcube.kernels.rule import Rule
from skewcube.runtime.scratch import scratch
from skewcube.runtime.threads import thread_count
from skewcube.search.found import Found, gathered
from skewcube.search.space import Axes, Space

# A job's tables should stay in cache. Its time should be long beside the cost of starting it,
# and short enough for Ctrl-C and for sharing among threads.
_JOB_NUMBERS = 1 << 18
_LEAST_WORK, _MOST_WORK = 4e5, 3e7
_JOBS_PER_THREAD = 6


@dataclass(frozen=True)
class Job:
    """Sets to count and judge."""

    tables: Tables
    work: float
    rule: Rule
    levels: np.ndarray
    axes: Axes

    def judge(self, sums: np.ndarray) -> list[Found]:
        sets, starts, rule = self.tables.sets, self.tables.starts, self.rule
        depth, kinds = sets.shape[1], self.axes.conditions.shape[1]
        longest, done = self.tables.longest, 0
        lines = longest // int(self.axes.table[sets[:, 0], 0].min())

        def fill(room: Found) -> tuple[bool, bool, int, int]:
            nonlocal done
            capacity = 8 * len(room.cubes)
            integers, reals = scratch_sizes(depth, kinds, rule.measures, capacity, lines, longest)
            judged, count, written = judge_sets(
                rule,
                self.levels,
                sums,
                sets[done:],
                starts[done:],
                *self.axes,
                scratch("judge_integers", (integers,), np.int64),
                scratch("judge_reals", (reals,), np.float64),
                capacity,
                lines,
                *room,
            )
            done += judged
            return done == len(sets), judged > 0, count, written

        return list(gathered(fill, depth, rule.measures))


def set_products(sets: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """The product of each set's axes' factors."""
    padded = np.append(factors.astype(np.float64), 1.0)
    products = padded[sets[:, 0]]
    for position in range(1, sets.shape[1]):
        products *= padded[sets[:, position]]
    return products


def set_work(space: Space, cells: Any, cubes: Any) -> Any:
    """Rough nanoseconds to count one block for sets of these sizes, and to judge them."""
    per_row = (
        np.minimum(0.5, 5e-4 * cells)
        if space.encoded.measure.counts_rows
        else 0.4 * space.rule.measures
    )
    return 150 + 1.5 * cubes + 2 * cells + per_row * min(space.encoded.store.rows, MAX_ROWS)


def jobs_for(space: Space, sets: np.ndarray, cells: np.ndarray, total_work: float) -> Iterator[Job]:
    """Share sets, whose tables have these many cells, out among jobs."""
    table = space.axes.table
    work = set_work(space, cells, set_products(sets, table[:, 2] - table[:, 1]))
    share = total_work / (_JOBS_PER_THREAD * thread_count(space.encoded.store.threads))
    budget = min(max(share, _LEAST_WORK), _MOST_WORK)
    load = np.cumsum(np.maximum(work / budget, cells * (space.rule.measures / _JOB_NUMBERS)))
    start = 0
    while start < len(sets):
        end = max(start + 1, int(load.searchsorted(1 + (load[start - 1] if start else 0))))
        tables = Tables.of(sets[start:end], space.encoded.layout.widths, space.rule.measures)
        yield Job(tables, float(work[start:end].sum()), space.rule, space.levels, space.axes)
        start = end
