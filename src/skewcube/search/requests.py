"""Sharing sets of axes out among requests for their tables."""

from collections.abc import Iterator

import numpy as np

from skewcube.engine.covers import NUMBER_COST, Covering, pass_cost
from skewcube.engine.tables import Counted, Singles, Tables
from skewcube.runtime.threads import thread_count
from skewcube.search.costs import block_rows, counting_work, covers_pay
from skewcube.search.space import Space

# A request's tables should stay in cache. Its time should be long beside the cost of starting it,
# and short enough for Ctrl-C and for sharing among threads.
_NUMBERS = 1 << 18
_LEAST_WORK, _MOST_WORK = 6e5, 3e7
_REQUESTS_PER_THREAD = 6


def requests_for(
    space: Space,
    sets: np.ndarray,
    cells: np.ndarray,
    later_work: np.ndarray,
    order: np.ndarray,
    total_work: float,
) -> Iterator[tuple[Counted, float]]:
    """Requests, each with its work, for sets that take their axes in this order.

    Each set has its `cells`, and the `later_work` that will be done on its table.
    """
    if len(sets) == 0:
        return
    encoded, measures = space.encoded, space.rule.measures
    rows, plain, widths = block_rows(space), encoded.measure.counts_rows, encoded.layout.widths
    counting, one_pass = counting_work(space, cells), pass_cost(rows, measures, plain)
    work = counting + later_work
    share = total_work / (_REQUESTS_PER_THREAD * thread_count(encoded.store.threads))
    budget = min(max(share, _LEAST_WORK), _MOST_WORK)
    kind = Tables if (sets[:, 1:] >= 0).any() else Singles
    if kind is Singles or not covers_pay(one_pass, counting.mean() if len(sets) > 2 else 0.0):
        for first, end in _shares(work / budget, cells * measures):
            yield kind.of(sets[first:end], widths, measures), float(work[first:end].sum())
        return
    costs = np.maximum(counting, one_pass / 2)
    covering = Covering.of(sets, cells, costs, widths, order, rows, measures, plain)
    saved, needed = (np.bincount(covering.owners, own[covering.held]) for own in (work, later_work))
    needed += one_pass + NUMBER_COST * covering.lengths
    budget = max(budget * needed.sum() / saved.sum(), _LEAST_WORK)
    for first, end in _shares(needed / budget, covering.lengths):
        yield covering.request(sets, cells, first, end), float(saved[first:end].sum())


def _shares(work: np.ndarray, numbers: np.ndarray) -> Iterator[tuple[int, int]]:
    """Runs of items that each fill a request, by their share of its work or by their tables."""
    load, start = np.maximum(work, numbers / _NUMBERS).cumsum(), 0
    while start < len(load):
        end = max(start + 1, int(load.searchsorted(1 + (load[start - 1] if start else 0))))
        yield start, end
        start = end
