"""One group against another: the ratio of their rates, its interval and its test."""

from collections.abc import Sequence
from math import inf, nan, sqrt
from typing import NamedTuple

import numpy as np

from skewcube.disparity.strata import strata_of
from skewcube.disparity.tally import ROWS, SQUARES, WEIGHT, numbered
from skewcube.engine.slots import Slots
from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.measures.tails import log_upper_tail
from skewcube.kernels.measures.units import GAP_FACTOR, LOG_P, WITH_HITS, weigh_across_units
from skewcube.measures.contrasts import Contrasts
from skewcube.measures.intervals import share_interval

# A contrast takes the base and the hits of one side, and then of the other, as they are.
_SIDES = np.eye(4).reshape(4, 2, 2)


class Sample(NamedTuple):
    """The cells of a tally that one metric counts in one group."""

    hit: np.ndarray
    slot: np.ndarray
    sums: np.ndarray
    controls: np.ndarray

    @property
    def rows(self) -> int:
        return round(self.sums[ROWS].sum())

    @property
    def observed(self) -> int:
        return round(self.sums[ROWS, self.hit].sum())

    @property
    def value(self) -> float:
        weight = self.sums[WEIGHT]
        return float(weight[self.hit].sum() / weight.sum()) if len(weight) else nan

    def joined(self, other: Sample) -> Sample:
        return Sample(*(np.concatenate(own, axis=-1) for own in zip(self, other, strict=True)))


class Gap(NamedTuple):
    """Two rates over like rows, and the independent rows that would measure each as well."""

    rates: np.ndarray
    sizes: np.ndarray
    log_p: float  # One-sided, toward the side on which the gap lies.
    compared: int  # The first group's rows that have their like in the second.

    @property
    def ratio(self) -> float:
        return ratio_of(*self.rates.tolist())

    def reversed(self) -> Gap:
        return self._replace(rates=self.rates[::-1], sizes=self.sizes[::-1])

    def low(self, z: float) -> float:
        """The ratio's lower bound, from Wilson's bounds on both rates (MOVER-R)."""
        (least, _), (_, most) = share_interval(self.rates, self.sizes, z).tolist()
        own, other = self.rates.tolist()
        above, below, both = least * (2 * own - least), most * (2 * other - most), own * other
        root = both + sqrt(max(both**2 - above * below, 0.0))
        return above / root if above > 0 and root > 0 else 0.0

    def high(self, z: float) -> float:
        return ratio_of(1.0, self.reversed().low(z))


def ratio_of(value: float, other: float) -> float:
    return value / other if other else inf if value > 0 else nan


def gap_between(
    one: Sequence[Sample], other: Sequence[Sample], groupings: Sequence[Slots]
) -> Gap | None:
    """Each side has a sample without units, then one for each grouping. None if none are alike.

    Strata take Mantel and Haenszel's weights. The test is Fisher's, on the 2 × 2 table that has
    the same rates and the same variance. With no controls or weights, that is the rows' own table.
    """
    if not (len(one[0].hit) and len(other[0].hit)):
        return None
    both, first = _pooled(one[0], other[0])
    strata = strata_of(both.controls, first, both.sums[ROWS])
    count = strata.max() + 1

    def by_stratum(values: np.ndarray) -> np.ndarray:
        return np.bincount(strata + count * ~first, values, 2 * count).reshape(2, count)

    rows, weight, squares = map(by_stratum, both.sums)
    hits = by_stratum(both.sums[WEIGHT] * both.hit)
    if not (shares := weight[0] * (weight[1] / weight.sum(axis=0))).any():
        return None
    times = shares / shares.sum() / np.where(weight > 0, weight, 1)
    rates = (times * hits).sum(axis=1).clip(0, 1)
    inverses = times**2 * squares * _heaviness(both, first)[:, None]
    sizes, levels = 1 / inverses.sum(axis=1), hits.sum(axis=0) / weight.sum(axis=0).clip(1e-300)
    level = float(rates @ sizes / sizes.sum())
    # Strata that differ in level take that much variance away.
    within = float((_spread(levels, rows.sum(axis=0)) * inverses).sum())
    gain = 1.0
    if np.count_nonzero(shares) > 1 and within > 0:
        gain = float(_spread(level, rows[:, shares > 0].sum()) * inverses.sum() / within)
    table = np.column_stack([rates, 1 - rates]) * (sizes * gain)[:, None]
    sign = 1 if rates[0] > rates[1] else -1
    log_p = on_rows = on_arrays(log_upper_tail)(*table[::sign].ravel().round(9).tolist(), False)
    factor = 1.0
    for place, slots in enumerate(groupings, start=1):
        cells, is_first = _pooled(one[place], other[place])
        own = _strata_like(cells.controls, both.controls, strata)
        side = (~is_first).astype(np.intp)
        bases = cells.sums[WEIGHT] * times[side, own] * sizes[side]
        # Without its stratum's level, a unit does not look odd for the strata that it is in.
        events = bases * (cells.hit - levels[own] + (shares @ levels) / shares.sum())
        places = cells.slot + slots.count * side
        sums = [np.bincount(places, each, 2 * slots.count) for each in (bases, events)]
        spreads = [each * (1 - each) / gain for each in (level, *rates)]
        across = _across_units(np.stack(sums), slots, [sign, nan, *spreads, 1.0], on_rows)
        log_p, factor = max(log_p, across[0]), max(factor, across[1])
    return Gap(rates, sizes * gain / factor, log_p, round(rows[0, shares > 0].sum()))


def _pooled(one: Sample, other: Sample) -> tuple[Sample, np.ndarray]:
    both = one.joined(other)
    return both, np.arange(len(both.hit)) < len(one.hit)


def _spread(level: np.ndarray | float, rows: np.ndarray) -> np.ndarray:
    return level * (1 - level) * rows / np.maximum(rows - 1, 1)


def _heaviness(both: Sample, first: np.ndarray) -> np.ndarray:
    """The factor on each side's variance, where events weigh more or less than other rows."""
    kinds = 2 * ~first + both.hit
    weight, squares = (
        np.bincount(kinds, both.sums[own], 4).reshape(2, 2) for own in (WEIGHT, SQUARES)
    )
    if not (totals := weight.sum(axis=0)).all():
        return np.ones(2)
    # A side with few rows of a kind may by chance lack the heavy ones.
    usual = squares.sum(axis=0) / totals
    heavy = (squares + usual**2) / (weight + usual)
    shares = (weight + heavy) / (weight + heavy).sum(axis=1, keepdims=True)
    return (heavy * shares[:, ::-1]).sum(axis=1) / (heavy * shares).sum(axis=1)


def _strata_like(codes: np.ndarray, known: np.ndarray, strata: np.ndarray) -> np.ndarray:
    distinct, places = numbered(np.hstack([known, codes]))
    lookup = np.zeros(distinct.shape[1], np.int64)
    lookup[places[: len(strata)]] = strata
    return lookup[places[len(strata) :]]


def _across_units(
    sums: np.ndarray, slots: Slots, terms: list[float], log_p: float
) -> tuple[float, float]:
    """The log p-value, and the factor on the variance. `sums` holds both sides' bases and hits."""
    by_side = sums.reshape(2, 2, -1).swapaxes(0, 1)
    results = np.zeros((1, WITH_HITS + 1))
    results[0, LOG_P] = log_p
    contrast = Contrasts.of(np.arange(1), [np.array([0]), np.array([1])], _SIDES, terms)
    weigh_across_units(
        np.ascontiguousarray(by_side),
        contrast.cubes,
        np.zeros((1, 2, 0), np.int64),
        np.zeros((0, 0)),
        contrast.forms.copy(),
        contrast.terms,
        slots.shared,
        False,
        np.empty(7 * slots.count),
        results,
    )
    # An excess that few units showed is itself uncertain, as in Student's interval.
    fewest = np.count_nonzero(by_side[:, 0], axis=1).min()
    excess = (results[0, GAP_FACTOR] - 1) * (1 + 2.6 / max(fewest - 2, 1))
    return float(results[0, LOG_P]), float(1 + excess)
