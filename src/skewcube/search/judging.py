"""Jobs for the judge: some sets of axes to count, and the findings among their cubes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from skewcube.counting.covers import NUMBER_COST, Covering, pass_cost
from skewcube.counting.tables import Counted, Tables, set_products
from skewcube.kernels.judge import judge_sets, scratch_sizes
from skewcube.kernels.rule import Rule
from skewcube.runtime.scratch import scratch
from skewcube.runtime.threads import thread_count
from skewcube.search.costs import CHEAP_SHARE, block_rows, counting_work, judging_work
from skewcube.search.found import Found, gathered
from skewcube.search.space import Axes, Space

# A job's tables should stay in cache. Its time should be long beside the cost of starting it,
# and short enough for Ctrl-C and for sharing among threads.
_JOB_NUMBERS = 1 << 18
_LEAST_WORK, _MOST_WORK = 4e5, 3e7
_JOBS_PER_THREAD = 6
# A set that no cover holds has its prefixes counted too.
_WITH_PREFIXES = 1.6
# On fewer rows, choosing covers costs more than they save.
LEAST_COVERED_ROWS = 1 << 13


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
    encoded, measures, table = space.encoded, space.rule.measures, space.axes.table
    rows, plain = block_rows(space), encoded.measure.counts_rows
    counting = counting_work(space, cells)
    judging = judging_work(cells, set_products(sets, table[:, 2] - table[:, 1]))
    work = counting + judging
    share = total_work / (_JOBS_PER_THREAD * thread_count(encoded.store.threads))
    budget = min(max(share, _LEAST_WORK), _MOST_WORK)
    if rows >= LEAST_COVERED_ROWS:
        widths = encoded.layout.widths
        costs = (
            _WITH_PREFIXES * counting * (counting > CHEAP_SHARE * pass_cost(rows, measures, plain))
        )
        covering = Covering.of(sets, cells, costs, widths, order, rows, measures, plain)
        saved = np.bincount(covering.owners, work[covering.held], len(covering.covers))
        needed = np.bincount(covering.owners, judging[covering.held], len(covering.covers))
        needed = needed + pass_cost(rows, measures, plain) + NUMBER_COST * covering.lengths
        budget = max(budget * needed.sum() / max(saved.sum(), 1), _LEAST_WORK)
        for first, end in _shares(needed / budget, covering.lengths):
            covers = covering.request(sets, cells, first, end)
            yield Job(covers, float(saved[first:end].sum()), space.rule, space.levels, space.axes)
        sets, cells, work = (np.delete(own, covering.held, axis=0) for own in (sets, cells, work))
    for first, end in _shares(work / budget, cells * measures):
        tables = Tables.of(sets[first:end], encoded.layout.widths, measures)
        yield Job(tables, float(work[first:end].sum()), space.rule, space.levels, space.axes)


def _shares(work: np.ndarray, numbers: np.ndarray) -> Iterator[tuple[int, int]]:
    """Runs of items that each fill a job, by work as a share of a job's or by their tables."""
    load, start = np.maximum(work, numbers / _JOB_NUMBERS).cumsum(), 0
    while start < len(load):
        end = max(start + 1, int(load.searchsorted(1 + (load[start - 1] if start else 0))))
        yield start, end
        start = end
