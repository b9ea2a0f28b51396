"""Whether a baseline's units can show what is usual, and how much each column varies among them."""

from dataclasses import replace

import numpy as np

from skewcube.columns.layout import Layout
from skewcube.engine.store import Store
from skewcube.engine.unit_guess import LEAST_PERIODS, Guess
from skewcube.engine.units import Units
from skewcube.measures.drift import Drift
from skewcube.measures.measure import Measure
from skewcube.measures.usual import by_side, clumping

_SAMPLED_CODES = 64


def with_clumping(
    units: Units, guess: Guess, store: Store, layout: Layout, measure: Measure
) -> Units:
    """The units, with their `clumping` if a few current ones are set against a baseline's many."""
    are_ids = units.chosen and not guess.is_period and guess.grouping.period is None
    if are_ids or not isinstance(measure, Drift):
        return units

    def sums(runs: np.ndarray, cubes: np.ndarray) -> np.ndarray:
        return units.slots.sums(store, runs, cubes, measure.unit_places)

    whole = sums(np.zeros((1, 3), np.int64), np.full((1, 1), -1))
    current, days = by_side(whole, whole)
    few, many = 1 / current.concentration.item(), days.units.sum()
    if few >= LEAST_PERIODS or many < max(LEAST_PERIODS - 1, 2 * few):
        return units
    if guess.clumping is not None:
        return replace(units, clumping=guess.clumping)
    codes: dict[str, list[tuple[int, int, int]]] = {}
    for axis, (owner, width) in enumerate(zip(layout.owners, layout.widths.tolist(), strict=True)):
        own = codes.setdefault(layout.every[owner].field.name, [])
        own += [(axis, code, code + 1) for code in range(width)]
    factors, row = {}, measure.row_weight
    for name, own in codes.items():
        runs = np.array(own[:: -(-len(own) // _SAMPLED_CODES)])
        counted = sums(runs, np.arange(len(runs))[:, None])
        factors[name] = clumping(by_side(counted / row, whole / row)[1], units.grouping.span)
    # What a column has not yet shown, it may share with the table's others.
    least = round(sum(factors.values()) / max(len(factors), 1), 2)
    return replace(units, clumping={name: max(own, least) for name, own in factors.items()})
