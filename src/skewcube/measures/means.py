"""The mean of a number of either sign, and the ratio of two sums."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from math import inf, sqrt
from typing import Any

import numpy as np

from skewcube.errors import InputError
from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.measures.means import BB, DB, DD, MOMENTS, B, D, cubes_at, squares_at
from skewcube.kernels.measures.rule import MEANS, Rule
from skewcube.measures.contrasts import Contrasts, against_rest, anchored
from skewcube.measures.intervals import skewed_reach
from skewcube.measures.measure import Plain, power_of_two, to_bits
from skewcube.measures.pieces import Totals
from skewcube.measures.shuffling import Outcomes, raise_to_shuffled
from skewcube.measures.spread import Spread
from skewcube.measures.trials import Rows, Trials

# An interval allows for large values like the table's, up to this many times the cube's own.
_UNSEEN_JUMPS = 5


class Mean(Plain):
    """Each row has an "outcome", and for a ratio a "base" too.

    The sums are the `MOMENTS` of b, the base, and of d, the outcome less `centre` times the base.
    Both are weighted, and scaled to about 1. Uneven rows add the rows, and then `_extra` sums.
    """

    needs_rows = True

    def __init__(self, question: Any, sides: Sequence[Totals], name: str, text: str = "") -> None:
        super().__init__(question, sides, name, text)
        self._spreads = {
            name: Spread(own) for name, own in sides[0].summaries.items() if name != "target"
        }
        self.signed, self._centre, self._base = self._shape()
        self._uneven = self.weighted or self._base is not None
        self._moments = MOMENTS if self._uneven else MOMENTS[:DB]
        self._base_norms = self._base.norms() if self._base else [1.0] * 3
        self._norms, self._reach = self._sizes()
        self._top = power_of_two(self._norms[1])
        self._bottom = power_of_two(self._base_norms[1]) if self._base else 1.0
        self._refuse_wild()

    def _shape(self) -> tuple[bool, float, Spread | None]:
        """Whether the outcome is signed, its centre, and the base if that is not 1."""
        outcome, base = self._spreads["outcome"], self._spreads.get("base")
        if base and not base.high:
            raise InputError(f"The denominator of {self.name} is 0 in every row.")
        if base:
            return outcome.low < 0, to_bits(outcome.mean / base.mean, 8), base
        # Centred only where the squares would cancel, so that most sums stay as they are.
        step = 16 * power_of_two(outcome.deviation or abs(outcome.mean))
        return outcome.low < 0, step * round(outcome.mean / step), None

    def _sizes(self) -> tuple[list[float], float]:
        """Bounds on the power means of d, and on its size, before weights and scaling."""
        outcome, centre = self._spreads["outcome"], self._centre
        if self._base is None:
            return outcome.norms(centre), outcome.reach(centre)
        pairs = zip(outcome.norms(), self._base_norms, strict=True)
        reach = outcome.reach() + abs(centre) * self._base.high
        return [own + abs(centre) * base for own, base in pairs], reach

    def _refuse_wild(self) -> None:
        for spread in self._spreads.values():
            step = (
                self.steps[B] * self._bottom if spread is self._base else self.steps[D] * self._top
            )
            if (wild := spread.wild(step)) is not None:
                raise InputError(
                    f"The {self.name} takes in a value of {wild:g}, which swamps all the others. "
                    "If it is a code for missing, or a slip, make it missing or correct it."
                )

    def _bounds(self) -> list[float]:
        bounds = [
            self.weight
            * (self._norms[ups + downs - 1] / self._top) ** ups
            * (self._base_norms[ups + downs - 1] / self._bottom) ** downs
            for ups, downs in self._moments
        ]
        return bounds + [self.rows] * self._uneven

    def _terms(self, values: Mapping[str, Any], weights: Any) -> Iterator[Any]:
        base = 1.0 if self._base is None else values["base"]
        d = (self._outcome(values) - self._centre * base) * (weights / self._top)
        b = base * (weights / self._bottom)
        ups, downs = [1.0, d, d * d], [1.0, b, b * b]
        ups.append(ups[2] * d)
        downs.append(downs[2] * b)
        yield from (ups[up] * downs[down] for up, down in self._moments)
        yield from [1.0] * self._uneven

    def _outcome(self, values: Mapping[str, Any]) -> Any:
        return values["outcome"]

    def _rule(self, measures: int) -> Rule:
        noise = 2 * max(self.steps[2], self.steps[BB] if self._uneven else 0.0)
        rows = len(MOMENTS) if self._uneven else B
        return Rule(MEANS, measures, B, D, B, rows, self._uneven, noise=noise, least_size=1e-300)

    @property
    def _ratio_unit(self) -> float:
        """The value that a ratio of 1 between the sums stands for."""
        return self._top / self._bottom

    @property
    def second_moments(self) -> list[int]:
        return [B, D, DD, *[DB, BB, len(MOMENTS)] * self._uneven]

    @property
    def value_line(self) -> tuple[float, float]:
        return self._centre, self._ratio_unit

    @property
    def factor_ends(self) -> tuple[float, float]:
        # A factor means nothing for values that lie on both sides of 0 alike.
        outcome = self._spreads["outcome"]
        centred = self.signed and abs(outcome.mean) < outcome.deviation / 4
        return -inf if centred else -self._centre / self._ratio_unit, inf

    @property
    def base_step(self) -> float:
        return self._bottom

    def _against(self, rule: Rule, whole: np.ndarray) -> Rule:
        rate = float(whole[D] / whole[B])
        scale = self._spreads["outcome"].deviation / self._ratio_unit
        if self._base:
            scale = sqrt(max(on_arrays(squares_at)(rule, whole, rate), 0.0) / whole[BB])
        if not self.signed:
            scale = min(scale, rate + self._centre / self._ratio_unit)
        # Where all rows are alike, rounding must not pass for a gap.
        scale = scale if scale > 1e-7 * abs(rate) else abs(rate) or 1.0
        return rule._replace(rate=rate, scale=scale, per_size=1 / float(whole[B]))

    @property
    def scale(self) -> float | None:
        return self.rule.scale * self._ratio_unit

    @property
    def squares(self) -> float:
        rule = self.rule
        return inf if self._uneven else float(on_arrays(squares_at)(rule, self.whole, rule.rate))

    @property
    def unit(self) -> str:
        return "number"

    def _amounts(self, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        base = sums[..., B] * self._bottom
        observed = sums[..., D] * self._top + self._centre * base
        if not self.signed:  # A sum of zeros, less its centre and back, may not be quite 0.
            observed = np.where(observed > 1e-11 * self._centre * base, observed, 0.0)
        return observed, (self.rule.rate * self._ratio_unit + self._centre) * base, base

    def _skews(self, sums: np.ndarray, observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
        if self.signed:
            return np.where(sums[..., B] > 0, self.effects(sums), np.nan)
        return observed / expected - 1

    def confirm(self, rows: Rows, trials: Trials, log_p: np.ndarray, enough: np.ndarray) -> None:
        raise_to_shuffled(self.rule, self._outcomes, rows, trials, log_p, enough)

    @cached_property
    def _outcomes(self) -> Outcomes:
        largest_base = self._base.high / self._bottom if self._base else 1.0
        buckets = None
        if not self._uneven:
            buckets = self._spreads.get("miss", self._spreads["outcome"]).buckets()
            buckets[:, :2] = (buckets[:, :2] - self._centre) / self._top
        repeated = self.question.repeats_rows
        return Outcomes(self._reach / self._top, largest_base, buckets, repeated)

    def contrasts(self, trials: Trials) -> Contrasts:
        def spread(sums: np.ndarray) -> np.ndarray:
            squares = on_arrays(squares_at)(self.rule, sums.T, sums[:, D] / sums[:, B])
            return np.nan_to_num(squares / sums[:, B], posinf=0).clip(0)

        own, around, forms = trials.own, trials.around, against_rest([1, 0], [0, 1])
        row = around[:, BB] / around[:, B] if self._uneven else 1.0
        terms = [trials.signs, np.nan, spread(around), spread(own), spread(around - own), row]
        if self.rule.anchored:
            return anchored(trials, forms, terms, self.rule.rate)
        return Contrasts.of(np.arange(len(own)), trials[:2], forms, terms)

    def _reaches(self, sums: np.ndarray, z: Any) -> np.ndarray:
        """How far each cube's true sum may lie below, and above, the observed one."""

        def moments(own: np.ndarray) -> tuple[Any, Any]:
            ratio = np.where(own[B] > 0, own[D] / own[B], 0.0)
            squares = on_arrays(squares_at)(self.rule, own, ratio)
            squares = np.where(squares > own[self.rule.rows] * self.rule.noise, squares, 0.0)
            cubes = on_arrays(cubes_at)(self.rule, own, ratio)
            return squares, np.where(squares > 0, cubes / squares, 0.0).clip(
                -(squares**0.5), squares**0.5
            )

        rows = sums[:, self.rule.rows]
        (squares, jump), (all_squares, usual) = moments(sums.T), moments(self.whole)
        # A few rows say little of their own spread, so they borrow one row's worth of the table's.
        variance = squares + (squares + all_squares / self.whole[self.rule.rows]) / rows * 2
        most = np.where(
            squares > 0, _UNSEEN_JUMPS * (np.sqrt(squares / rows) + np.abs(jump)), np.inf
        )
        unseen = usual.clip(-most, most)
        jumps = (np.maximum(way * jump, way * unseen) for way in (-1, 1))
        ends = [skewed_reach(variance, np.maximum(own, own / 2), z) for own in jumps]
        return np.stack([-ends[0], ends[1]], axis=-1) * self._top

    def intervals(self, sums: np.ndarray, z: Any) -> np.ndarray:
        observed, _, denominators = self._amounts(sums)
        ends = (observed[:, None] + self._reaches(sums, z)) / denominators[:, None]
        return ends if self.signed else ends.clip(0)

    def words(self, min_skew: float) -> dict[str, str]:
        return {
            "test": "Welch's test and a permutation test, both of which must pass",
            "threshold": f"at least {min_skew * (self.scale or 0):.3g} {{side}} the other rows",
            "comparison": "difference" if self.signed else "ratio",
        }

    def notes(self, min_skew: float) -> list[str]:
        outcome = self._spreads["outcome"]
        if outcome.low < outcome.high or (self._base and outcome.low):
            return []
        return [f"The {self.name} is {outcome.low:g} over all rows, so no subgroup can differ."]


class BoundedMean(Mean):
    """A loss that has a ceiling, and so no wild values, however near 0 the others are."""

    def _refuse_wild(self) -> None:
        return None
