"""The stems that growth keeps, since they are the parents of the larger ones."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from skewcube.kernels.judge.stems import BRANCH, ITEMS, SLOT, WIDTH, Lanes, Stems
from skewcube.search.space import Space


@dataclass(frozen=True)
class Kept:
    """The stems of every size so far. `groups` bounds the largest ones that share their axes."""

    stems: Stems
    children: np.ndarray  # Beside each fan, the stem that each item makes, or -1.
    groups: np.ndarray

    @classmethod
    def root(cls, space: Space, lanes: Lanes) -> Kept:
        measures = space.rule.measures
        singles = space.encoded.single_sums(space.runs)[lanes.names[::2], :measures]
        fans = singles.reshape(-1, WIDTH, measures).transpose(0, 2, 1).astype(np.int32, order="C")
        rows = np.zeros((1, ITEMS + 2 * space.depth), np.int32)
        root = Stems(rows, space.encoded.whole[None].copy(), fans)
        return cls(root, np.empty(0, np.int32), np.arange(2))

    def with_batches(self, batches: list[Stems], size: int) -> Kept:
        """These stems and those of the next size, whose batches number their fans from 0."""
        parts, old = [self.stems, *batches], len(self.stems.rows)
        slots = 0
        for before, batch in pairwise(parts):
            slots += len(before.fans)
            batch.rows[:, SLOT] += slots
        joined = Stems(*map(np.concatenate, zip(*parts, strict=True)))
        new = joined.rows[old:]
        children = np.full(2 * WIDTH * len(self.stems.fans), -1, np.int32)
        children[: len(self.children)] = self.children
        item, parent = new[:, ITEMS + 2 * size - 2], new[:, ITEMS + 2 * size - 1]
        children[2 * WIDTH * joined.rows[parent, SLOT] + item] = np.arange(old, len(joined.rows))
        changes = np.flatnonzero(new[1:, BRANCH] != new[:-1, BRANCH])
        return Kept(joined, children, old + np.concatenate([[0], changes + 1, [len(new)]]))
