"""A cube's share of one table, against its share of a baseline."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from skewcube.errors import OptionError
from skewcube.kernels.measures.rule import RATES, Rule
from skewcube.measures.contrasts import Contrasts, binary_terms
from skewcube.measures.measure import Recalled, in_proportion, to_bits
from skewcube.measures.pieces import Piece, Totals
from skewcube.measures.question import Question
from skewcube.measures.rates import Rate
from skewcube.measures.shares import table_share_interval
from skewcube.measures.trials import Trials


@dataclass(frozen=True, kw_only=True)
class Comparison(Question):
    """Where does the current table differ from the baseline?"""

    kind = "drift"
    job = "compare"
    table_names = ("current table", "baseline")

    def values(self, piece: Piece) -> Mapping[str, Any]:
        return {"outcome": np.full(piece.cells.rows, piece.side == 0)}

    def measure(self, sides: Sequence[Totals]) -> Drift:
        text = "Where does the current table differ from the baseline?"
        return Drift(self, sides, "share of current rows", text)


class Drift(Rate):
    """Both tables' rows are pooled, and being current is the event."""

    against = "in the baseline"
    shares_rows = has_sides = True

    def _divisor(self, side: Totals) -> float:
        # Two surveys may weight on different scales, which must not pass for uneven weights.
        return to_bits(side.weight_squares / side.weight, 20)

    def _terms(self, values: Mapping[str, Any], weights: Any) -> Iterator[Any]:
        for place, term in enumerate(super()._terms(values, weights)):
            yield values["outcome"] if place == 2 else term  # Only the current rows are told.

    def _rule(self, measures: int) -> Rule:
        return Rule(RATES, measures, 0, 1, 0, 1 + self.weighted, self.weighted, overlap=1.0)

    def _against(self, rule: Rule, whole: np.ndarray) -> Rule:
        baseline = float(whole[0] - whole[1])
        rate = float(whole[1]) / baseline if baseline else 1.0
        return rule._replace(rate=rate, scale=rate, least_observed=0.0)

    @property
    def scale(self) -> float | None:
        return None

    def recall(self, sums: np.ndarray, recalled: Recalled) -> list[str]:
        """A baseline that is not given again is made up from its saved shares."""
        if len(self.sides) == 2:
            return []
        shares = [recalled.expected_values.get(cube) for cube in recalled.cubes]
        if self.question.weights is not None or None in shares:
            raise OptionError("This needs the baseline's rows too: give baseline=, or --baseline.")
        sums[:, 0] += np.rint(np.array(shares) * recalled.baseline_rows)
        self.rows += recalled.baseline_rows or 0
        return ["The baseline's shares are the saved ones, which keep some of the search's bias."]

    def tightened(self, rule: Rule, level: float, singles: np.ndarray) -> Rule:
        return rule

    def _amounts(self, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        observed, expected, _ = super()._amounts(sums)
        return observed, expected, np.full(sums.shape[:-1], self.whole[1])

    @property
    def row_weight(self) -> float:
        """The weight that counts as one row."""
        return float(np.max(self._row_weights(self.whole[None])))

    def contrasts(self, trials: Trials) -> Contrasts:
        """A day is wholly current or not, so the gap is in the cube's share of each side."""
        terms = binary_terms(trials.signs, np.nan, self._row_weights(trials.around))
        current, baseline, none = [0, 1], [1, -1], [0, 0]
        forms = [[none, current], [current, none], [none, baseline], [baseline, none]]
        return Contrasts.of(np.arange(len(trials.signs)), trials[:2], forms, terms, apart=True)

    def intervals(self, sums: np.ndarray, z: Any) -> np.ndarray:
        return table_share_interval(self.whole, sums, 1, 4 if self.weighted else 1, z)

    def words(self, min_skew: float) -> dict[str, str]:
        return super().words(min_skew) | {"threshold": in_proportion(min_skew, "the baseline")}

    def notes(self, min_skew: float) -> list[str]:
        return []
