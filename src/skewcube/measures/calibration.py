"""A cube's events, against the sum of their predicted chances."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from skewcube.kernels.measures.rule import CALIBRATION, Rule
from skewcube.measures.forecasts import LEAST_REST, bias_notes
from skewcube.measures.measure import in_proportion
from skewcube.measures.rates import Rate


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

    def words(self, min_skew: float) -> dict[str, str]:
        return {
            "test": "the exact binomial test" + ", on effective sample sizes" * self.weighted,
            "threshold": in_proportion(min_skew, "what is predicted for its rarer outcome"),
        }

    def notes(self, min_skew: float) -> list[str]:
        return bias_notes(self, min_skew, "there are {} times the predicted events")
