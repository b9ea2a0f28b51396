"""A question's rows, encoded, with the sums of every single condition."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from skewcube.columns.layout import Layout
from skewcube.engine.block import Block
from skewcube.engine.clumping import with_clumping
from skewcube.engine.prepare import Surveyed
from skewcube.engine.store import Store
from skewcube.engine.units import Units, units_of
from skewcube.measures.measure import Measure


@dataclass(frozen=True)
class Encoded:
    """Everything that counting cubes needs."""

    store: Store
    layout: Layout
    measure: Measure  # Fitted to these rows.
    running: np.ndarray  # For each axis, the sums of the codes below each code.
    units: Sequence[Units]

    @classmethod
    def of(cls, surveyed: Surveyed, layout: Layout) -> Encoded:
        measure = surveyed.question.measure(surveyed.totals)
        store = surveyed.feed.store(partial(surveyed.passes.encode, layout, measure))
        sums = store.total(_single_sums)
        if measure.counts_rows:
            sums[..., 0] = sums.sum(axis=2)
        measure = measure.fitted(sums[0, 0])
        cells = np.zeros((len(sums) - 1, sums.shape[1] + 1, measure.measures + 1))
        cells[:, 1:, :-1] = sums[1:, :, : measure.measures]
        measure.fill_expected(cells[:, 1:], layout)
        running, rows = cells.cumsum(axis=1), measure.unit_places[0]
        shares = cells[:, 1:, rows] / (measure.whole[rows] or 1)
        units = units_of(
            store, layout, shares, surveyed.guesses, surveyed.question.groupings is None
        )
        units = [
            with_clumping(own, surveyed.guesses[own.line], store, layout, measure).with_heavy(store)
            for own in units
        ]
        return cls(store, layout, measure, running, units)

    @property
    def whole(self) -> np.ndarray:
        """The sums of all rows."""
        return self.measure.whole

    def single_sums(self, runs: np.ndarray) -> np.ndarray:
        """The sums of each condition, given as an axis, a low and a high."""
        return self.running[runs[:, 0], runs[:, 2]] - self.running[runs[:, 0], runs[:, 1]]


def _single_sums(block: Block) -> np.ndarray:
    """The sums of each code of each axis, after one axis that holds the block's total."""
    sums = np.zeros((len(block.singles) + 1, *block.singles.shape[1:]))
    sums[0, 0], sums[1:] = block.total, block.singles
    return sums
