"""A block's codes, and the masks of its conditions, with the rows sorted by slot."""

from collections.abc import Iterator

import numpy as np

from skewcube.engine.block import Block
from skewcube.kernels.count.unit_counts import Bands, mask_by_slot
from skewcube.runtime.arrays import aligned
from skewcube.runtime.scratch import scratch

# The masks that are made at a time, where there is no room to keep them all.
MASK_BYTES = 1 << 25


class SortedLines:
    """Each is made when first asked for. Two threads may make one at once, and write the same."""

    def __init__(self, bands: Bands, runs: np.ndarray, room: float) -> None:
        self._bands, self.runs = bands, runs
        self.are_kept = len(runs) * bands.present.nbytes <= room
        self._codes: dict[int, np.ndarray] = {}
        self._made = np.zeros(len(runs), np.bool_)
        self._masks = self._blank(len(runs) * self.are_kept)

    def codes(self, block: Block, axis: int) -> np.ndarray:
        if axis not in self._codes:
            self._codes[axis] = block.codes[axis].take(self._bands.order)
        return self._codes[axis]

    def masked(
        self, block: Block, cubes: np.ndarray, first: int = 0
    ) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """For each part of some cubes: masks, and the three or more of them that form each cube."""
        used = np.flatnonzero(np.bincount(cubes.ravel() + 1)[1:])
        listed = np.full((len(cubes), max(3, cubes.shape[1])), -1)
        listed[:, : cubes.shape[1]] = cubes
        if self.are_kept:
            self._fill(block, self.runs, used[~self._made[used]], masks := self._masks)
            self._made[used] = True
        elif len(used) <= max(MASK_BYTES // self._bands.present.nbytes, cubes.shape[1]):
            self._fill(
                block, self.runs[used], np.arange(len(used)), masks := self._blank(len(used))
            )
            listed = np.where(listed < 0, -1, used.searchsorted(listed))
        else:
            yield from self.masked(block, cubes[: (half := len(cubes) // 2)], first)
            yield from self.masked(block, cubes[half:], first + half)
            return
        yield slice(first, first + len(cubes)), masks, listed % len(masks)

    def _blank(self, runs: int) -> np.ndarray:
        """Room for some masks, and last that of all the rows."""
        masks = aligned((runs + 1, len(self._bands.present)), np.uint32)
        masks[-1] = self._bands.present
        return masks

    def _fill(self, block: Block, runs: np.ndarray, needed: np.ndarray, masks: np.ndarray) -> None:
        if len(needed):
            chosen = needed[np.argsort(runs[needed, 0], kind="stable")]
            spare = scratch("sorted_codes", (block.rows + 64,), np.uint8)
            mask_by_slot(block.codes, self._bands, runs, chosen, masks, spare)
