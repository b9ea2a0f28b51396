"""Findings as arrays, the form in which kernels give them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from skewcube.kernels.measures.rule import Rule
from skewcube.measures.trials import Trials, log_ratios
from skewcube.runtime.arrays import spans
from skewcube.runtime.deadline import Stopped
from skewcube.runtime.scratch import scratch


class TooMany(Stopped):
    """The cubes that were listed would take too much memory."""


class Found(NamedTuple):
    """Cubes, each with the sums of all its parents."""

    cubes: np.ndarray  # Condition numbers, rising, padded with -1.
    sums: np.ndarray  # For each finding in turn, the sums of every subset of its conditions.

    @classmethod
    def join(cls, parts: Sequence[Found], depth: int, measures: int) -> Found:
        none = (np.empty((0, depth), np.int32), np.empty((0, measures + 1)))
        return cls(*(np.concatenate(arrays) for arrays in zip(none, *parts, strict=True)))

    @property
    def sizes(self) -> np.ndarray:
        return sum((own >= 0 for own in self.cubes.T), np.zeros(len(self.cubes), np.int64))

    @property
    def ends(self) -> np.ndarray:
        """Where each finding's sums end. Its own are the last, and the whole table's the first."""
        return np.cumsum(1 << self.sizes)

    @property
    def own(self) -> np.ndarray:
        """Each cube's own sums."""
        return self.sums.take(self.ends - 1, axis=0)

    def take(self, chosen: np.ndarray) -> Found:
        subsets = 1 << self.sizes
        starts = (subsets.cumsum() - subsets)[chosen]
        return Found(self.cubes[chosen], self.sums.take(spans(starts, subsets[chosen]), axis=0))

    def ratios(self, rule: Rule) -> np.ndarray:
        """Each cube's log likelihood ratio against the whole table."""
        return log_ratios(rule, self.own, self.sums[:1])

    def trials(self, signs: np.ndarray, whole_only: bool) -> tuple[Trials, np.ndarray]:
        """Each cube inside each of its parents, and the place of each cube's first trial."""
        counts = np.ones(len(self.cubes), np.int64) if whole_only else (1 << self.sizes) - 1
        owners, kept = np.repeat(np.arange(len(counts)), counts), spans(0 * counts, counts)
        return self.inside(owners, kept, signs[owners]), counts.cumsum() - counts

    def parents(self, owners: np.ndarray, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Some cubes with only the conditions on the bits of `kept`, and where their sums are."""
        subsets, parents = 1 << self.sizes, self.cubes.take(owners, axis=0)
        for position, names in enumerate(parents.T):
            names |= (kept >> position & 1) - 1
        return parents, (subsets.cumsum() - subsets)[owners] + kept

    def inside(self, owners: np.ndarray, kept: np.ndarray, signs: np.ndarray) -> Trials:
        """Some cubes, each inside such a parent."""
        parents, places = self.parents(owners, kept)
        own, around = (self.sums.take(at, axis=0) for at in (self.ends[owners] - 1, places))
        return Trials(self.cubes.take(owners, axis=0), parents, own, around, signs)


def gathered(
    fill: Callable[[Found], tuple[bool, bool, int, int]], depth: int, largest: int, measures: int
) -> Iterator[Found]:
    """Call a kernel until it is done, with more room whenever it could not move.

    `fill` says whether it is done, whether it moved, and how many cubes and sums it wrote. No
    cube has over `largest` conditions.
    """
    capacity, done = max(4, 1 << 16 >> largest), False
    while not done:
        room = Found(
            scratch("found_cubes", (capacity, depth), np.int32),
            scratch("found_sums", (capacity << largest, measures + 1), np.float64),
        )
        done, moved, count, written = fill(room)
        if count:
            yield Found(room.cubes[:count].copy(), room.sums[:written].copy())
        capacity *= 1 if moved else 4
