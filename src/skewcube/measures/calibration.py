"""A cube's events, against the sum of their predicted chances."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from skewcube.kernels.measures.rule import CALIBRATION, Rule
from skewcube.measures.contrasts import Contrasts, against_rest, anchored
from skewcube.measures.forecasts import LEAST_REST, bias_notes
from skewcube.measures.measure import in_proportion
from skewcube.measures.rates import Rate
from skewcube.measures.trials import Trials


class Calibration(Rate):
    """The sum of the predictions comes before those of a rate."""

    against = "predicted"

    @property
    def counts_rows(self) -> bool:
        return False

    def _bounds(self) -> list[float]:
        return [self.weight, *super()._bounds()]

    def _terms(self, values: Mapping[str, Any], weights: Any) -> Iterator[Any]:
        yield values["predicted"] * weights
        yield from super()._terms(values, weights)

    def _rule(self, measures: int) -> Rule:
        rows = 3 if self.weighted else 1
        return Rule(CALIBRATION, measures, 0, 2, 1, rows, self.weighted, 0.0, True, True)

    def _against(self, rule: Rule, whole: np.ndarray) -> Rule:
        return rule._replace(per_size=1 / float(whole[rule.size]), least_rest=LEAST_REST)

    @property
    def scale(self) -> float | None:
        return None

    def tightened(self, rule: Rule, level: float, singles: np.ndarray) -> Rule:
        return rule

    @property
    def unit_places(self) -> list[int]:
        return [1, 0, 2]

    def contrasts(self, trials: Trials) -> Contrasts:
        """Hits are events, and the base their predictions; or both are turned round."""
        places = self.unit_places
        turned = (2 * trials.own[:, 0] > trials.own[:, 1])[:, None]
        base, hits = (
            np.where(turned, [1, -1, 0], [0, 1, 0]),
            np.where(turned, [1, 0, -1], [0, 0, 1]),
        )
        own, around, row = (
            trials.own[:, places],
            trials.around[:, places],
            self._row_weights(trials.around),
        )

        def spread(sums: np.ndarray) -> np.ndarray:
            seen, due = (sums * hits).sum(axis=1), (sums * base).sum(axis=1)
            return np.nan_to_num(seen / due * (1 - seen / sums[:, 0]) * row, posinf=0)

        due = (around * base).sum(axis=1) / around[:, 0]
        signs = np.where(turned[:, 0], -trials.signs, trials.signs)
        terms = [signs, np.nan, spread(around), spread(own), spread(around - own), row * due]
        return anchored(trials, against_rest(base, hits), terms, 1.0)

    def words(self, min_skew: float) -> dict[str, str]:
        return {
            "test": "the exact binomial test" + ", on effective sample sizes" * self.weighted,
            "threshold": in_proportion(min_skew, "what is predicted for its rarer outcome"),
        }

    def notes(self, min_skew: float) -> list[str]:
        return bias_notes(self, min_skew, "there are {} times the predicted events")
