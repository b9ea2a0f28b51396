"""Jobs for the judge: some sets of axes to count, and the findings among their cubes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from skewcube.engine.store import Advance
from skewcube.engine.tables import Counted, set_products
from skewcube.kernels.judge.sets import judge_sets
from skewcube.kernels.judge.work import work_for
from skewcube.kernels.measures.rule import Rule
from skewcube.runtime.deadline import Stopped
from skewcube.runtime.threads import watched
from skewcube.search.costs import judging_work
from skewcube.search.found import Found, gathered
from skewcube.search.requests import requests_for
from skewcube.search.space import Axes, Space

# Overlapping cubes are held until the best of them have swept the rest away.
MAX_CANDIDATES = 1 << 24
_CANDIDATES_PER_FINDING = 8
_TABLE_TYPES = (np.int32, np.float64)
# Rough nanoseconds. Jobs are shorter unless they are one large set.
_LONG_WORK = 5e7


@dataclass(frozen=True)
class SetsJob:
    """Sets to count and judge."""

    tables: Counted
    work: float
    rule: Rule
    levels: np.ndarray
    axes: Axes

    def judge(self, sums: np.ndarray, advance: Advance | None = None) -> list[Found]:
        halt = np.zeros(1, np.int64)
        if advance is None or self.work < _LONG_WORK:
            return self._judge(sums, halt)
        return watched(partial(self._judge, sums, halt), partial(advance, 0), partial(halt.fill, 1))

    def _judge(self, sums: np.ndarray, halt: np.ndarray) -> list[Found]:
        sets, starts, rule = self.tables.sets, self.tables.starts, self.rule
        size, kinds = int((sets.max(axis=0) >= 0).sum()), len(self.axes.shares)
        unfolded, done = self.tables.unfold(sums), 0
        tables = [unfolded if unfolded.dtype == own else np.empty(0, own) for own in _TABLE_TYPES]

        def fill(outputs: Found) -> tuple[bool, bool, int, int]:
            nonlocal done
            capacity = _CANDIDATES_PER_FINDING * len(outputs.cubes)
            if capacity > MAX_CANDIDATES:
                raise Stopped(
                    f"over {MAX_CANDIDATES:,} subgroups on one set of columns need a closer look; "
                    "lower bins"
                )
            room = work_for(size, kinds, rule.measures, self.tables.longest, capacity, halt)
            judged, count, written = judge_sets(
                *(rule, self.levels, *tables, sets[done:], starts[done:]),
                *(*self.axes, room.addresses, *outputs),
            )
            done += judged
            return done == len(sets) or bool(halt[0]), judged > 0, count, written

        return list(gathered(fill, sets.shape[1], size, rule.measures))


def jobs_for(
    space: Space,
    sets: np.ndarray,
    cells: np.ndarray,
    order: np.ndarray,
    total_work: float,
) -> Iterator[SetsJob]:
    """Share sets, whose tables have these many cells, out among jobs."""
    table = space.axes.table
    judging = judging_work(cells, set_products(sets, table[:, 2] - table[:, 1]))
    for request in requests_for(space, sets, cells, judging, order, total_work):
        yield SetsJob(*request, space.rule, space.levels, space.axes)
