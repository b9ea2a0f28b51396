"""A target's sum, against the sum of its forecasts as they are given."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skewcube.kernels.measures.means import B, D
from skewcube.kernels.measures.rule import Rule
from skewcube.measures.means import Mean
from skewcube.measures.measure import Measure, in_proportion
from skewcube.measures.names import spoken_name
from skewcube.measures.pieces import Piece, Totals
from skewcube.measures.proportional import InProportion, are_proportional, scaled_misses
from skewcube.measures.ratios import Summed
from skewcube.measures.spread import Spread
from skewcube.measures.values import reals

# A forecast is not pulled toward a large cube as an overall value is, so a cube of over half the
# rows needs the same gap as one of half.
LEAST_REST = 0.5


@dataclass(frozen=True, kw_only=True)
class Forecast(Summed):
    """Where does a sum differ from its forecast?"""

    kind = "forecast"
    outcome_roles = ("target", "expected")

    expected: str

    def read(self, piece: Piece) -> list[Piece]:
        outcome = self.outcome(piece).astype(np.float64, copy=False)
        base = reals(piece.cells, self.expected, "a forecast")
        return [piece.holding(outcome=outcome, base=base, miss=outcome - base)]

    def summarise(self, piece: Piece, masses: Any) -> dict[str, Any]:
        scaled = scaled_misses(piece.values["outcome"], piece.values["base"])
        more = replace(piece, values=scaled).summarised(masses)
        return super().summarise(piece, masses) | more

    def measure(self, sides: Sequence[Totals]) -> Measure:
        text = f"Where does {self.subject} differ from {spoken_name(self.expected)}?"
        summaries = sides[0].summaries
        own = {name: summaries[name] for name in ("outcome", "base", "miss")}
        plain = AgainstForecast(
            self, [sides[0]._replace(summaries=own)], f"mean {self.subject}", text
        )
        if plain.signed or not are_proportional(summaries):
            return plain
        return InProportion(plain, summaries["share"])


class AgainstForecast(Mean):
    """Amounts are set against their forecasts as a ratio, and signed numbers as a difference.

    One more sum follows those of a mean: the weight for a ratio, or else the forecasts.
    """

    against = "forecast"

    def _shape(self) -> tuple[bool, float, Spread | None]:
        forecast = self._spreads["base"]
        signed = min(self._spreads["outcome"].low, forecast.low) < 0 or not forecast.high
        return (True, 0.0, None) if signed else (False, 1.0, forecast)

    def _sizes(self) -> tuple[list[float], float]:
        return self._spreads["miss"].norms(), self._spreads["miss"].reach()

    def _bounds(self) -> list[float]:
        extra = self._spreads["base"].norms()[0] if self.signed else 1.0
        return [*super()._bounds(), self.weight * extra]

    def _terms(self, values: Mapping[str, Any], weights: Any) -> Iterator[Any]:
        yield from super()._terms(values, weights)
        yield weights * values["base"] if self.signed else weights

    def _outcome(self, values: Mapping[str, Any]) -> Any:
        return values["miss" if self.signed else "outcome"]

    def _rule(self, measures: int) -> Rule:
        size = B if self.signed else len(self.steps) - 1
        return super()._rule(measures)._replace(size=size, anchored=True, least_rest=LEAST_REST)

    def _against(self, rule: Rule, whole: np.ndarray) -> Rule:
        spreads = self._spreads
        if self.signed:
            scale = spreads["miss"].deviation or abs(spreads["miss"].mean)
        else:
            scale = min(1.0, spreads["outcome"].deviation / spreads["base"].mean)
        per_size = 1 / float(whole[rule.size])
        return rule._replace(rate=0.0, scale=(scale or 1.0) / self._ratio_unit, per_size=per_size)

    def _amounts(self, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        extra = sums[..., len(self.steps) - 1]
        if self.signed:
            return sums[..., D] * self._top + extra, extra, sums[..., B]
        return *super()._amounts(sums)[:2], extra

    def words(self, min_skew: float) -> dict[str, str]:
        gap = min_skew * (self.scale or 0)
        threshold = f"at least {gap:.3g} {{side}} its forecast"
        return super().words(min_skew) | {
            "threshold": threshold if self.signed else in_proportion(gap, "its forecast")
        }

    def notes(self, min_skew: float) -> list[str]:
        said = (
            "the mean is {} from its forecast"
            if self.signed
            else "the sum is {} times its forecast"
        )
        return bias_notes(self, min_skew, said, self.signed)


def bias_notes(measure: Measure, min_skew: float, said: str, signed: bool = False) -> list[str]:
    """A note, if the whole table is far from its forecast."""
    whole = measure.scores(measure.whole)
    if not abs(measure.effects(measure.whole)) >= min_skew:
        return []
    gap = f"{whole.value - whole.expected_value:+.3g}" if signed else f"{1 + whole.skew:.3g}"
    return [f"Over all rows {said.format(gap)}. Subgroups that this explains are not listed."]
