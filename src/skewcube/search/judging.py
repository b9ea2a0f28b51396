"""Jobs for the judge: some sets of axes to count, and the findings among their cubes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from skewcube.counting.tables import Counted, set_products
from skewcube.kernels.judge import judge_sets, scratch_sizes
from skewcube.kernels.rule import Rule
from skewcube.runtime.scratch import scratch
from skewcube.search.costs import judging_work
from skewcube.search.found import Found, gathered
from skewcube.search.requests import requests_for
from skewcube.search.space import Axes, Space


@dataclass(frozen=True)
class Job:
    """Sets to count and judge."""

    tables: Counted
    work: float
    rule: Rule
    levels: np.ndarray
    axes: Axes

    def judge(self, sums: np.ndarray) -> list[Found]:
        sets, starts, rule = self.tables.sets, self.tables.starts, self.rule
        depth, kinds = sets.shape[1], self.axes.conditions.shape[1]
        largest = int((sets.max(axis=0) >= 0).sum())
        longest, done = self.tables.longest, 0

        sums = self.tables.unfold(sums)

        def fill(room: Found) -> tuple[bool, bool, int, int]:
            nonlocal done
            capacity = 8 * len(room.cubes)
            integers, reals = scratch_sizes(depth, largest, kinds, rule.measures, capacity, longest)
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
                longest,
                *room,
            )
            done += judged
            return done == len(sets), judged > 0, count, written

        return list(gathered(fill, depth, largest, rule.measures))


def jobs_for(
    space: Space, sets: np.ndarray, cells: np.ndarray, order: np.ndarray, total_work: float
) -> Iterator[Job]:
    """Share sets, whose tables have these many cells, out among jobs."""
    table = space.axes.table
    judging = judging_work(cells, set_products(sets, table[:, 2] - table[:, 1]))
    for request in requests_for(space, sets, cells, judging, order, total_work):
        yield Job(*request, space.rule, space.levels, space.axes)
