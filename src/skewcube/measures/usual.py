"""The test of a share in a few current units, such as one day, against how the baseline's vary.

The few have no spread of their own, so they are given the baseline's. Counts are in rows, or in
effective rows where there are weights.
"""

from typing import NamedTuple

import numpy as np

# The baseline has days like the current one if this many come within this many standard errors.
_ALIKE, _NEAR = 2, 1.5
# Clumping counts past this many standard errors. It is capped, since large cubes show their own.
_SURE, _MOST_CLUMPING = 3.0, 2.0
_TINY = 1e-300


class Moments(NamedTuple):
    """Sums over units, each of which has some rows, and some hits among those."""

    units: np.ndarray
    rows: np.ndarray
    hits: np.ndarray
    row_squares: np.ndarray
    hit_shares: np.ndarray

    @classmethod
    def each(cls, hits: np.ndarray, rows: np.ndarray) -> Moments:
        """Those of each unit alone."""
        return cls(1.0 * (rows > 0), rows, hits, rows * rows, hits * hits / np.maximum(rows, _TINY))

    def total(self) -> Moments:
        return Moments(*(own.sum(axis=-1, keepdims=True) for own in self))

    @property
    def share(self) -> np.ndarray:
        return (self.hits / np.maximum(self.rows, _TINY)).clip(0, 1)

    @property
    def pearson(self) -> np.ndarray:
        """Pearson's statistic for the units' having one share."""
        share = self.share
        return (self.hit_shares - self.hits * share) / np.maximum(share * (1 - share), 1e-12)

    @property
    def correlation(self) -> np.ndarray:
        """The variance of the units' true shares, over that of one row."""
        room = self.rows * (1 - self.concentration) - (self.units - 1)
        return ((self.pearson - (self.units - 1)) / np.maximum(room, 1)).clip(0, 1)

    @property
    def concentration(self) -> np.ndarray:
        """One over the number of equal units that these are worth."""
        return self.row_squares / np.maximum(self.rows**2, _TINY)


def by_side(cubes: np.ndarray, parents: np.ndarray) -> tuple[Moments, Moments]:
    """The current units together, and each of the baseline's.

    The sums go by cube, then all rows or the current ones, then unit.
    """
    hits, rows = np.broadcast_arrays(cubes, parents)
    return (
        Moments.each(hits[:, 1], rows[:, 1]).total(),
        Moments.each(hits[:, 0] - hits[:, 1], rows[:, 0] - rows[:, 1]),
    )


def log_p_across(
    current: Moments, days: Moments, signs: np.ndarray, log_p: np.ndarray, merged: float = 1.0
) -> np.ndarray:
    """Each cube's log p-value, given that on rows. A slot holds `merged` units on average."""
    surprise = _surprise(current, days.total(), -log_p[:, None], merged)
    return np.maximum(log_p, -(surprise * ~_has_precedent(current, days, signs[:, None]))[:, 0])


def _surprise(
    current: Moments, baseline: Moments, on_rows: np.ndarray, merged: float
) -> np.ndarray:
    """The -log p of a t statistic, whose variance is the rows' own and that between units."""
    share, correlation = baseline.share, baseline.correlation * merged
    # Days in a row are alike, so a week is worth fewer than seven.
    spread = np.sqrt(current.concentration) + baseline.concentration
    # Shares may vary by a factor, which gives a long upper tail, or by an amount.
    factors = np.log1p(correlation / np.maximum(share * (1 - share), _TINY))
    gaps = _logit(current) - _logit(baseline), _angle(current.share) - _angle(share)
    between = spread * np.maximum(
        factors / np.maximum(gaps[0] ** 2, 1e-12), correlation / np.maximum(gaps[1] ** 2, 1e-12)
    )
    within = 0.5 / np.maximum(on_rows, 1e-12)
    part = np.maximum(between / (between + within), 1e-9)
    freedom = np.maximum(baseline.units - 1, 1) / part**2
    return 0.5 * freedom * np.log1p(1 / ((between + within) * freedom))


def _has_precedent(current: Moments, days: Moments, signs: np.ndarray) -> np.ndarray:
    """Whether one day's share goes no further than several of the baseline's did."""
    error = np.sqrt(1 / np.maximum(current.rows, _TINY) + 1 / np.maximum(days.rows, _TINY))
    beyond = signs * (_angle(current.share) - _angle(days.share))
    alike = (beyond < _NEAR * error) & (4 * days.rows >= current.rows)
    return (alike.sum(axis=-1, keepdims=True) >= _ALIKE) & (current.concentration > 0.5)


def clumping(days: Moments, span: int) -> float:
    """The factor on the variance of counts that some values of a column show among units.

    A cube too rare to have varied in the baseline is given its columns' factor. It may grow
    with the `span` of days in a unit, as what is new on one day is still there on the next.
    """
    total = days.total()
    seen = (total.hits > 1) & (total.share < 1)
    freedom = float(np.sum(total.units[seen] - 1))
    if not freedom:
        return 1.0
    factor = float(total.pearson[seen].sum()) / freedom - _SURE * (2 / freedom) ** 0.5
    return round(min(max(factor, 1.0), _MOST_CLUMPING * span), 2)


def _logit(own: Moments) -> np.ndarray:
    return np.log((np.maximum(own.hits, 0) + 0.5) / (np.maximum(own.rows - own.hits, 0) + 0.5))


def _angle(share: np.ndarray) -> np.ndarray:
    return 2 * np.arcsin(np.sqrt(share))
