"""A question's rows, encoded, with the sums of every single condition."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from skewcube.columns.layout import AXIS_VALUES, Layout
from skewcube.engine.block import Block
from skewcube.engine.prepare import Surveyed
from skewcube.engine.store import Store
from skewcube.kernels.measures.rule import BINOMIAL, CALIBRATION, Rule
from skewcube.measures.measure import Measure


@dataclass(frozen=True)
class Encoded:
    """Everything that counting cubes needs."""

    store: Store
    layout: Layout
    measure: Measure
    rule: Rule  # With the table's totals, and no thresholds.
    whole: np.ndarray  # The sums of all rows.
    running: np.ndarray  # For each axis, the sums of the codes below each code.

    @classmethod
    def of(cls, surveyed: Surveyed, layout: Layout) -> "Encoded":
        measure = Measure.of(surveyed.question, surveyed.survey)
        store = surveyed.feed.store(partial(surveyed.passes.encode, layout, measure))
        rule = measure.rule()
        sums = store.total(_single_sums)[..., : rule.measures]
        if measure.counts_rows:
            sums[..., 0] = sums.sum(axis=2)
        cells = np.zeros((len(sums) - 1, sums.shape[1] + 1, rule.measures + 1))
        cells[:, 1:, :-1] = sums[1:]
        whole = sums[0, 0, [*range(rule.measures), rule.observed]]
        if rule.test == BINOMIAL:
            cells[..., -1] = cells[..., rule.observed]
            _fix_expected(cells[:, 1:, -1], layout, whole[-1])
        rule = against(rule, whole)._replace(total=float(whole[rule.base]))
        return cls(store, layout, measure, rule, whole, cells.cumsum(axis=1))

    def single_sums(self, runs: np.ndarray) -> np.ndarray:
        """The sums of each condition, given as an axis, a low and a high."""
        return self.running[runs[:, 0], runs[:, 2]] - self.running[runs[:, 0], runs[:, 1]]


def _single_sums(block: Block) -> np.ndarray:
    """The sums of each code of each axis, after one axis that holds the block's total."""
    sums = np.zeros((len(block.singles) + 1, *block.singles.shape[1:]))
    sums[0, 0], sums[1:] = block.total, block.singles
    return sums


def against(rule: Rule, whole: np.ndarray) -> Rule:
    """The rule with its expected rate set by these rows."""
    if rule.test == CALIBRATION:
        return rule
    observed = float(whole[rule.observed])
    base = float(whole[rule.base]) - rule.overlap * observed
    return rule._replace(rate=observed / base if base > 0 else 0.0)


def _fix_expected(expected: np.ndarray, layout: Layout, total: float) -> None:
    """Put the rows that the reference expects at each code, for the columns that it fixes."""
    for column, first in zip(layout.columns, layout.first_axes, strict=False):
        if column.shares is not None:
            for page, width in enumerate(column.widths()):
                shares = column.shares[page * AXIS_VALUES : (page + 1) * AXIS_VALUES]
                expected[first + page, :width] = total * np.array(
                    [*shares, max(0.0, 1 - sum(shares))][:width]
                )
