"""Findings as arrays, the form in which kernels give them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from skewcube.measures.trials import Trials
from skewcube.runtime.scratch import scratch


class Stopped(Exception):
    """A limit was reached. The search keeps the depths that it finished."""


class Found(NamedTuple):
    """Cubes, each with the sums of all its parents."""

    cubes: np.ndarray  # Condition numbers, rising, padded with -1.
    sums: np.ndarray  # For each finding in turn, the sums of every subset of its conditions.

    @classmethod
    def join(cls, parts: Sequence["Found"], depth: int, measures: int) -> "Found":
        none = (np.empty((0, depth), np.int32), np.empty((0, measures + 1)))
        return cls(*(np.concatenate(arrays) for arrays in zip(none, *parts, strict=True)))

    @property
    def sizes(self) -> np.ndarray:
        return (self.cubes >= 0).sum(axis=1)

    @property
    def ends(self) -> np.ndarray:
        """Where each finding's sums end. Its own are the last, and the whole table's the first."""
        return np.cumsum(1 << self.sizes)

    @property
    def own(self) -> np.ndarray:
        """Each cube's own sums."""
        return self.sums[self.ends - 1]

    def take(self, chosen: np.ndarray) -> "Found":
        subsets = 1 << self.sizes
        starts = (subsets.cumsum() - subsets)[chosen]
        return Found(self.cubes[chosen], self.sums[spans(starts, subsets[chosen])])

    def trials(self, signs: np.ndarray, whole_only: bool) -> tuple[Trials, np.ndarray]:
        """Each cube inside each of its parents, and the place of each cube's first trial."""
        subsets = 1 << self.sizes
        ends, counts = subsets.cumsum(), np.ones_like(subsets) if whole_only else subsets - 1
        owners, kept = np.repeat(np.arange(len(ends)), counts), spans(0 * counts, counts)
        cubes, bits = self.cubes[owners], kept[:, None] >> np.arange(self.cubes.shape[1]) & 1
        sums = self.sums[ends[owners] - 1], self.sums[(ends - subsets)[owners] + kept]
        parents = np.where(bits, cubes, -1)
        return Trials(cubes, parents, *sums, signs[owners]), counts.cumsum() - counts


def spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Runs of whole numbers, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts + lengths - lengths.cumsum(), lengths)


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
