"""Forecasts whose misses grow in proportion to them, as those of volumes and prices do.

A few large rows then make up nearly all of a sum's miss, and a test on it has only those few to go
by. As a share of its forecast, each row's miss says as much as any other's.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from skewcube.columns.summary import NumberSummary
from skewcube.kernels.measures.means import MOMENTS
from skewcube.kernels.measures.rule import Rule
from skewcube.measures.means import Mean
from skewcube.measures.measure import Scores
from skewcube.measures.spread import Spread

# Large rows swamp the others if the quartiles of the forecasts' logarithms are this far apart.
_UNEVEN = 1.5
# Misses are proportional if as shares they vary this much less than they would as counts.
_TIGHTER = 0.85
# And if no share is wild, and at most this part of the sum had a forecast of 0.
_MOST_SHARE, _MOST_UNFORESEEN = 1e3, 1e-3
# The sums of the plain measure follow the moments of the shares, and the rows.
_PLAIN = len(MOMENTS) + 1


def scaled_misses(outcome: np.ndarray, forecast: np.ndarray) -> dict[str, np.ndarray]:
    """Each miss over its forecast, and over the root of it; and the amounts that had none."""
    foreseen = forecast > 0
    misses, sizes = np.where(foreseen, outcome - forecast, 0.0), np.where(foreseen, forecast, 1.0)
    with np.errstate(over="ignore"):
        shares = (misses / sizes).clip(-2 * _MOST_SHARE, 2 * _MOST_SHARE)
    return {"share": shares, "rooted": misses / np.sqrt(sizes), "unforeseen": outcome * ~foreseen}


def are_proportional(summaries: Mapping[str, NumberSummary]) -> bool:
    """Whether the summaries of an outcome and of its `scaled_misses` show that."""
    share, unforeseen, outcome = (
        Spread(summaries[name]) for name in ("share", "unforeseen", "outcome")
    )
    if share.high > _MOST_SHARE or unforeseen.mean > _MOST_UNFORESEEN * outcome.mean:
        return False
    sizes, shares, counts = (_log_range(summaries[name]) for name in ("base", "share", "rooted"))
    return sizes > _UNEVEN and shares < _TIGHTER * counts


def _log_range(summary: NumberSummary) -> float:
    """The interquartile range of the logarithm of the values' sizes, leaving out 0."""
    some = summary.lows != 0
    if not some.any():
        return 0.0
    sizes, weights = np.log(np.abs(summary.lows[some])), summary.counts[some]
    low, high = np.quantile(sizes, [0.25, 0.75], weights=weights, method="inverted_cdf")
    return float(high - low)


class InProportion(Mean):
    """It tests each row's miss as a share of its forecast. All else is the `plain` measure's."""

    against = "forecast"

    def __init__(self, plain: Mean, shares: NumberSummary) -> None:
        self._plain, self._shares = plain, Spread(shares)
        super().__init__(plain.question, plain.sides, plain.name, plain.text)
        # Likelihood ratios set the plain excess against this spread, so the two share a unit.
        self._top = plain.value_line[1] * self._bottom

    def _shape(self) -> tuple[bool, float, Spread | None]:
        one = np.ones(1)
        return False, 1.0, Spread(NumberSummary(one, one, one, 0.0))

    def _sizes(self) -> tuple[list[float], float]:
        return self._shares.norms(), self._shares.reach()

    def _refuse_wild(self) -> None:
        return None

    def _bounds(self) -> list[float]:
        return [*super()._bounds(), *self._plain._bounds()]

    def _terms(self, values: Mapping[str, Any], weights: Any) -> Iterator[Any]:
        foreseen = (values["base"] > 0).astype(np.float64)
        shares = scaled_misses(values["outcome"], values["base"])["share"]
        yield from super()._terms({"outcome": foreseen + shares, "base": foreseen}, weights)
        yield from self._plain._terms(values, weights)

    def _rule(self, measures: int) -> Rule:
        plain, noise = self._plain._rule(measures), super()._rule(measures).noise
        places = {name: _PLAIN + getattr(plain, name) for name in ("base", "observed", "size")}
        return plain._replace(noise=noise, **places)

    def _against(self, rule: Rule, whole: np.ndarray) -> Rule:
        self._plain = self._plain.fitted(whole[_PLAIN:])
        plain = self._plain.rule
        return rule._replace(rate=plain.rate, scale=plain.scale, per_size=plain.per_size)

    @property
    def scale(self) -> float | None:
        return self._plain.scale

    def scores(self, sums: np.ndarray) -> Scores:
        return self._plain.scores(sums[..., _PLAIN:])

    def intervals(self, sums: np.ndarray, z: Any) -> np.ndarray:
        return self._plain.intervals(sums[..., _PLAIN:], z)

    def words(self, min_skew: float) -> dict[str, str]:
        words = self._plain.words(min_skew)
        return words | {"test": f"{words['test']}, on each row's miss as a share of its forecast"}

    def notes(self, min_skew: float) -> list[str]:
        return self._plain.notes(min_skew)
