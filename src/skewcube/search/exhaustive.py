"""The exhaustive route: every set of columns, through its table or by growing its cubes."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from math import inf

import numpy as np

from skewcube.engine.store import Advance, Keep
from skewcube.kernels.count.lattice import next_sets
from skewcube.search.costs import growth_work, require_affordable, table_work
from skewcube.search.found import Found
from skewcube.search.growth import Growth
from skewcube.search.space import Space
from skewcube.search.tabling import judge_tables

_SETS_AT_ONCE = 1 << 14
# Rough nanoseconds to start on either way.
_SETUP = 3e5
# Growth holds each condition as bits, about three times over: 400 MB, or six times the rows' codes.
_MOST_BITS, _MOST_BITS_PER_CODE = 1 << 30, 16
# Real columns depend on each other, so each size past 3 has about this part of its estimated stems.
_DEEP_STEMS = 0.4
_MOST_ROWS = 1 << 30  # Fans count in 32 bits.


class Exhaustive:
    """Sets with no intervals are grown where that is quicker. The rest go through tables."""

    def __init__(self, space: Space) -> None:
        self._space, self._order = space, space.order.tolist()
        self._table_work = table_work(space, self._order)
        # Rough work for each size, and the part of it that is growth.
        self.work, self._growing = self._table_work, [0.0] * len(self._table_work)
        self._grown: list[int] = []
        axes = _growable(space)
        if len(axes) > 1 and self.work[-1] < inf:
            growing = growth_work(space, axes)
            spared = self.work if len(axes) == len(self._order) else table_work(space, axes)
            if _growth_pays(
                growing, table_work(space, axes, likely=True), sum(self.work) - sum(spared)
            ):
                self.work = [a - b + c for a, b, c in zip(self.work, spared, growing, strict=True)]
                self._grown, self._growing = axes, growing

    @cached_property
    def _growth(self) -> Growth:
        return Growth(self._space, self._grown)

    def walk(
        self, smallest: int, largest: int, space: Space, advance: Advance, keep: Keep[list[Found]]
    ) -> None:
        """Pass the findings of these sizes to `keep`."""
        reached, sizes = 0, slice(smallest, largest + 1)
        if self._grown:
            reached = self._growth.run(smallest, largest, self._growing, advance, keep)
        if self._grown and reached < largest and space.options.time_limit is None:
            require_affordable(space, [0.0] * (reached + 1) + self._table_work[reached + 1 :])
        # Axes with intervals come first, so the sets that open with one are those left.
        others = len(self._order) - len(self._grown)
        if others or reached < largest:
            groups = chain(
                _all_sets(space, smallest, reached, others),
                _all_sets(space, max(smallest, reached + 1), largest, len(self._order)),
            )
            work = sum(self.work[sizes]) - sum(self._growing[sizes])
            judge_tables(space, groups, space.order, work, advance, keep)


def _growth_pays(growing: list[float], tabling: list[float], other_work: float) -> bool:
    """A small part of a search is not worth the kernels that growth would load, or compile."""
    likely = (own * _DEEP_STEMS ** max(size - 3, 0) for size, own in enumerate(growing))
    saved = sum(tabling) - sum(likely)
    return saved > (0.2 * other_work + _SETUP if other_work else -_SETUP)


def _growable(space: Space) -> list[int]:
    """The axes with no intervals, if the rows allow growth. Fans are short when the widest lead."""
    encoded, table = space.encoded, space.axes.table.tolist()
    rows, owners = encoded.store.rows, encoded.layout.owners.tolist()
    axes = [axis for axis in space.order.tolist() if not table[axis][3]]
    conditions = sum(table[axis][2] - table[axis][1] for axis in axes)
    room = max(_MOST_BITS, _MOST_BITS_PER_CODE * rows * len(axes))
    fits = encoded.store.in_memory and rows <= _MOST_ROWS and rows * conditions <= room
    if not (fits and encoded.measure.counts_rows and space.depth > 1):
        return []
    return sorted(axes, key=lambda axis: (-space.column_conditions[owners[axis]], axis))


def _all_sets(space: Space, smallest: int, largest: int, firsts: int) -> Iterator[np.ndarray]:
    """The sets of these sizes that open with one of the earliest axes, many at a time.

    Sets that share a prefix are adjacent.
    """
    path, filled = np.full(largest, -1), _SETS_AT_ONCE * (smallest <= largest)
    while filled == _SETS_AT_ONCE:
        sets = np.empty((_SETS_AT_ONCE, largest), np.int32)
        filled = next_sets(space.order, space.encoded.layout.owners, firsts, smallest, path, sets)
        if filled:
            padded = np.full((filled, space.depth), -1, np.int32)
            padded[:, :largest] = sets[:filled]
            yield padded
