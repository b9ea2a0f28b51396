"""The rate of an event among a cube's rows."""

from collections.abc import Iterator, Mapping
from math import inf
from typing import Any

import numpy as np

from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.measures.rates import spread
from skewcube.kernels.measures.rule import RATES, Rule
from skewcube.kernels.measures.weights import unit_weight
from skewcube.measures.contrasts import Contrasts, against_rest, binary_terms
from skewcube.measures.intervals import share_interval
from skewcube.measures.measure import Plain
from skewcube.measures.trials import Trials

# An interval allows for rows that the cube happened not to draw: for each kind, one as heavy as
# the table's usually are, and this part of its heaviest.
_HEAVIEST_ROWS = 0.1


class Rate(Plain):
    """The sums are the weight and the events'. Uneven weights add the rows, and both squared."""

    @property
    def counts_rows(self) -> bool:
        return not (self.question.repeats_rows or self.weighted)

    def _bounds(self) -> list[float]:
        squares = [self.rows, self.weight_squares, self.weight_squares]
        return [self.weight, self.weight, *squares * self.weighted]

    def _terms(self, values: Mapping[str, Any], weights: Any) -> Iterator[Any]:
        events = values["outcome"] * weights
        yield from (weights, events, 1.0)
        yield from (weights * weights, events * weights)

    @property
    def second_moments(self) -> list[int]:
        return [0, 1, *[4, 4, 3, 2] * self.weighted]

    def _rule(self, measures: int) -> Rule:
        return Rule(RATES, measures, 0, 1, 0, 2 * self.weighted, self.weighted)

    def _against(self, rule: Rule, whole: np.ndarray) -> Rule:
        size, events = float(whole[0]), float(whole[1])
        scale = min(events, size - events) / size
        return rule._replace(rate=events / size, scale=scale or 1.0, per_size=1 / size)

    @property
    def scale(self) -> float | None:
        return self.rule.scale

    @property
    def squares(self) -> float:
        return inf if self.weighted else float(on_arrays(spread)(self.rule, self.whole))

    def tightened(self, rule: Rule, level: float, singles: np.ndarray) -> Rule:
        """Raise the support to the fewest rows that could be significant, even if all alike."""
        if self.weighted:
            return rule
        rows, events = self.whole[:2]
        rarer = min(events, rows - events)
        drawn = np.arange(min(rarer, 1000))
        surprise = np.cumsum(np.log((rows - drawn) / (rarer - drawn)))
        return rule._replace(least_size=max(rule.least_size, float(surprise.searchsorted(level))))

    def _row_weights(self, sums: np.ndarray) -> Any:
        """The weight that counts as one row in each cube."""
        if not self.weighted:
            return 1.0
        return np.fmax(on_arrays(unit_weight)(self.rule, sums.T), 1e-300)

    def contrasts(self, trials: Trials) -> Contrasts:
        terms = binary_terms(trials.signs, np.nan, self._row_weights(trials.around))
        every = np.arange(len(trials.signs))
        return Contrasts.of(every, trials[:2], against_rest([1, 0], [0, 1]), terms)

    def intervals(self, sums: np.ndarray, z: Any) -> np.ndarray:
        rule, whole = self.rule, self.whole
        size, hits = sums[:, rule.size], sums[:, rule.observed]
        if not self.weighted:
            return share_interval(hits / size, size, z)

        def kinds(own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """The weights of events and of other rows, and their squares."""
            weights, squares = own[[rule.observed, rule.size]], own[[rule.rows + 2, rule.rows + 1]]
            return np.diff(weights, axis=0, prepend=0), np.diff(squares, axis=0, prepend=0)

        (weights, squares), (all_weights, all_squares) = kinds(sums.T), kinds(whole[:, None])
        usual = np.nan_to_num(all_squares / all_weights)
        heaviest = self.sides[0].heaviest / self.divisors[0]
        lent = (squares + usual**2 + _HEAVIEST_ROWS * heaviest**2) / (
            weights + usual + _HEAVIEST_ROWS * heaviest
        )
        heaviness = np.fmax(np.where(weights > 0, squares / weights, 0), lent)
        # Each kind weighs on the variance by the other's share, as at the interval's middle.
        shares = (weights + heaviness) / (size + heaviness.sum(axis=0))
        return share_interval(hits / size, size / (heaviness * shares[::-1]).sum(axis=0), z)

    def words(self, min_skew: float) -> dict[str, str]:
        points = f"{100 * min_skew * self.rule.scale:.2g}"
        return {
            "test": "Fisher's exact test" + ", on effective sample sizes" * self.weighted,
            "threshold": f"at least {points} points {{side}} the other rows",
        }

    def notes(self, min_skew: float) -> list[str]:
        share = self.whole[self.rule.observed] / self.whole[self.rule.size]
        if 0 < share < 1:
            return []
        return [
            f"The {self.name} is {'100%' if share else 0} over all rows, so no subgroup can differ."
        ]
