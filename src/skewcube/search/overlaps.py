"""The sums of findings, on the grid and off it, inside any region of the rows."""

from typing import NamedTuple

import numpy as np

from skewcube.engine.block import Block
from skewcube.engine.cubes import Cubes
from skewcube.engine.regions import Region, View
from skewcube.search.ledger import Ledger


class Inside(NamedTuple):
    """What lies in a region. Sums are as `Cubes` has them."""

    own: np.ndarray
    sums: np.ndarray  # Of each finding that is summed.
    rows: np.ndarray  # With `summed`, each finding's stored rows in the region's cube, by place.


class Overlaps:
    """Some findings of a ledger. A product reference needs a `sample` of its rows.

    With `summed`, they are all the findings, and only that many of the first are summed.
    """

    def __init__(
        self,
        ledger: Ledger,
        places: np.ndarray,
        sample: Block | None = None,
        summed: int | None = None,
    ) -> None:
        space, found = ledger.space, ledger.entries.found
        self._space, self._sample, cubes = space, sample, found.cubes[places]
        self._places, self._summed = places, summed
        self._fine = cubes[:, 0] >= len(space.runs)
        # The first cube has no condition, and so counts all of a region's rows.
        self._cubes = np.concatenate([np.full_like(cubes[:1], -1), cubes[~self._fine]])
        members = [ledger.members_of(own)[0] for own in places[self._fine].tolist()]
        self._view = View(space.encoded.store, members) if members else None
        fine = int(self._fine[:summed].sum())
        self._summed_each = (None, None) if summed is None else (1 + summed - fine, fine)
        if sample is not None:
            drawn = Cubes(space.runs, self._cubes, 1).count(sample)[:, 0]
            expected = np.append(space.encoded.whole[-1], found.own[places, -1])
            self._masses = expected / np.maximum(drawn, 1)

    def inside(self, region: Region) -> Inside:
        space, measures, (on_grid, fine) = self._space, self._space.rule.measures, self._summed_each
        request = Cubes(space.runs, self._cubes, measures, region, on_grid)
        counted = space.encoded.store.total(request.count)
        if self._sample is not None:
            drawn = Cubes(space.runs, self._cubes, 1, region).count(self._sample)[:, 0]
            counted[:, -1] = drawn * self._masses
        own, sums, rows = counted[0], counted[1:], np.empty(0)
        if self._view is not None:
            sums, runs = np.empty((len(self._fine), measures + 1)), self._view.runs
            singles = np.arange(len(runs), dtype=np.int32)[:, None]
            sums[self._fine] = self._view.total(Cubes(runs, singles, measures, region, fine).count)
            sums[~self._fine] = counted[1:]
        if self._summed is not None:
            rows = np.empty(len(sums))
            rows[self._places] = sums[:, -1]
            own[-1] = sums[:, -1] = 0
        return Inside(own, sums[: self._summed], rows)
