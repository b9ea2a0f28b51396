"""The sums of findings, on the grid and off it, inside any region of the rows."""

import numpy as np

from skewcube.engine.block import Block
from skewcube.engine.cubes import Cubes
from skewcube.engine.regions import Members, Region, View
from skewcube.search.ledger import Ledger


class Overlaps:
    """Some findings of a ledger. A product reference needs a `sample` of its rows."""

    def __init__(self, ledger: Ledger, places: np.ndarray, sample: Block | None = None) -> None:
        space, found = ledger.space, ledger.entries.found
        self._space, self._sample, cubes = space, sample, found.cubes[places]
        self._fine = cubes[:, 0] >= len(space.runs)
        # The first cube has no condition, and so counts all of a region's rows.
        self._cubes = np.vstack([np.full_like(cubes[:1], -1), cubes[~self._fine]])
        members = [ledger.members_of(own)[0] for own in places[self._fine].tolist()]
        self._view = View(space.encoded.store, members) if members else None
        if sample is not None:
            drawn = Cubes(space.runs, self._cubes, 1).count(sample)[:, 0]
            expected = np.append(space.encoded.whole[-1], found.own[places, -1])
            self._masses = expected / np.maximum(drawn, 1)

    def inside(self, region: Region, stored: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The region's own sums, and those of each finding's rows in it, as `Cubes` has them."""
        space, measures = self._space, self._space.rule.measures
        request = Cubes(space.runs, self._cubes, measures, region, stored)
        counted = space.encoded.store.total(request.count)
        if self._sample is not None:
            drawn = Cubes(space.runs, self._cubes, 1, region).count(self._sample)[:, 0]
            counted[:, -1] = drawn * self._masses
        if self._view is None:
            return counted[0], counted[1:]
        sums, runs = np.empty((len(self._fine), measures + 1)), self._view.runs
        singles = np.arange(len(runs), dtype=np.int32)[:, None]
        sums[self._fine] = self._view.total(Cubes(runs, singles, measures, region, stored).count)
        sums[~self._fine] = counted[1:]
        return counted[0], sums

    def bases_inside(self, cube: tuple[Members, ...]) -> np.ndarray:
        """The base that each finding shares with a cube."""
        encoded, base = self._space.encoded, self._space.rule.base
        stored = base == self._space.rule.rows and not encoded.measure.question.repeats_rows
        return self.inside(Region(cube), stored)[1][:, 0 if stored else base]
