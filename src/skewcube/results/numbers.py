"""From cubes' sums to the numbers that people read."""

from dataclasses import dataclass

import numpy as np

from skewcube.kernels.measures.rule import BINOMIAL, MEAN, Rule
from skewcube.measures.intervals import mean_interval, share_interval
from skewcube.measures.measure import Measure
from skewcube.results.finding import Score


@dataclass(frozen=True)
class Scorer:
    """Scores cubes of one table."""

    measure: Measure
    rule: Rule
    whole: np.ndarray

    @property
    def _shares_rows(self) -> bool:
        """Whether a cube's value is its share of all rows, not a rate among its own."""
        return self.rule.test == BINOMIAL or self.rule.overlap > 0

    def _column(self, sums: np.ndarray, name: str) -> np.ndarray:
        return sums[..., self.measure.places[name]]

    def _denominators(self, sums: np.ndarray) -> np.ndarray:
        if self._shares_rows:
            return np.full(sums.shape[:-1], self.whole[self.rule.observed])
        return sums[..., self.rule.size]

    def arrays(self, sums: np.ndarray) -> list[np.ndarray]:
        """Rows, observed, expected, skew, value and expected value."""
        rule, unit = self.rule, self.measure.units[0]
        observed, denominators = sums[..., rule.observed], self._denominators(sums)
        expected = rule.rate * (sums[..., rule.base] - rule.overlap * observed)
        with np.errstate(divide="ignore", invalid="ignore"):
            skew, values = (
                observed / expected - 1,
                [observed / denominators, expected / denominators],
            )
        skew = np.where(
            (denominators > 0) & (observed == expected) | (np.abs(skew) < 1e-14), 0.0, skew
        )
        is_count = not rule.weighted and rule.test != MEAN
        observed = observed.astype(np.int64) if is_count else observed * unit
        return [sums[..., rule.rows].astype(np.int64), observed, expected * unit, skew, *values]

    def scores(self, sums: np.ndarray) -> list[Score]:
        """For each cube, the numbers of a Subgroup in order."""
        return list(zip(*(array.tolist() for array in self.arrays(sums)), strict=True))

    def intervals(self, sums: np.ndarray) -> list[tuple[float, float] | None]:
        """The 95% interval of each cube's value."""
        rule, weight = self.rule, self._denominators(sums)
        with np.errstate(divide="ignore", invalid="ignore"):
            value = sums[..., rule.observed] / weight
            around = self.whole if self._shares_rows else sums
            squares = around[
                ..., rule.tested_weight_squares if self._shares_rows else rule.weight_squares
            ]
            if rule.test == MEAN:
                first, second = (self._column(sums, f"{own}_moment") for own in ("first", "second"))
                variance = (second - 2 * value * first + value**2 * squares) / weight**2
                ends = mean_interval(value, variance, self.measure.cap * squares / weight**2)
            else:
                among_hits = sums[..., rule.tested_weight_squares] / sums[..., rule.tested]
                ends = share_interval(value, weight / np.fmax(squares / weight, among_hits))
        return [(low, high) if np.isfinite(low + high) else None for low, high in ends.tolist()]
