"""A rate or a mean in two arms, whose difference is set against that of all rows."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from skewcube.errors import InputError
from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.measures import arms
from skewcube.kernels.measures.arms import BB, DD, PLACES, ROWS, B, D
from skewcube.kernels.measures.rule import ARMS, Rule, difference_of
from skewcube.measures.arm_contrasts import arm_contrasts, difference_contrasts, sides_of
from skewcube.measures.contrasts import Contrasts
from skewcube.measures.measure import Measure, Plain, Scores
from skewcube.measures.trials import Trials
from skewcube.options import Options

# A difference is judged beside the overall one, which counts as at least this part of the scale.
_LEAST_SCALE = 0.1


class Parts(NamedTuple):
    """What some rows add to the overall change of a comparison."""

    kind: str
    """"rate" if mostly their own value moved, and "mix" if mostly their share did."""
    rate: float
    mix: float
    share: float
    baseline_share: float

    @property
    def contribution(self) -> float:
        return self.rate + self.mix


class Arms(Measure):
    """It takes the sums of a measure of one arm, as `kernels.measures.arms` lays them out.

    The question's values say which rows are "treated". A cube's expected value is its value in
    the other arm, and its skew is how far its difference lies from the overall one.
    """

    def __init__(self, single: Plain, text: str, against: str) -> None:
        super().__init__(single.question, single.sides, single.name, text)
        self._single, self.against, self._places = single, against, single.second_moments
        self._half = len(self._places)
        self.divisors *= 2

    def _of_single(self, every: Any) -> list[Any]:
        listed = list(every)
        return [listed[place] for place in self._places]

    def _bounds(self) -> list[float]:
        return 2 * self._of_single(self._single._bounds())

    def _terms(self, values: Mapping[str, Any], weights: Any) -> Iterator[Any]:
        yield from (terms := self._of_single(self._single._terms(values, weights)))
        yield from (own * values["treated"] for own in terms)

    def _rule(self, measures: int) -> Rule:
        uneven, exact = self._half == len(PLACES), self._half <= DD
        noise = 0.0 if exact else 2 * max(self.steps[DD], self.steps[BB if uneven else DD])
        rule = Rule(ARMS, measures, B, D, B, ROWS if uneven else B, uneven, noise=noise)
        floor, ceiling = self._single.factor_ends
        return rule._replace(half=self._half, floor=floor, ceiling=ceiling, least_size=1e-300)

    def _against(self, rule: Rule, whole: np.ndarray) -> Rule:
        if not 0 < whole[self._half + B] < whole[B]:
            raise InputError(self.question.one_armed())
        sums = np.zeros(self._single.measures)
        sums[self._places] = whole[: self._half]
        self._single = self._single.fitted(sums)
        rule = rule._replace(per_size=1 / float(whole[B]))
        rate = float(on_arrays(difference_of)(rule, whole))
        return rule._replace(rate=rate, scale=self._scale_for(rate))

    def _scale_for(self, difference: float) -> float:
        usual = self._single.rule.scale
        return min(max(abs(difference), _LEAST_SCALE * usual), usual)

    @property
    def scale(self) -> float | None:
        return self.rule.scale * self._single.value_line[1]

    @property
    def unit(self) -> str:
        return self._single.unit

    @property
    def favoured(self) -> int:
        """The few who lose while most gain are the news."""
        return -1 if self.rule.rate >= 0 else 1

    def arm_rows(self, sums: np.ndarray) -> tuple[Any, Any]:
        """The rows in the treated arm and in the other."""
        treated = sums[..., self._half + self.rule.rows]
        return treated, sums[..., self.rule.rows] - treated

    def _side(self, sums: np.ndarray) -> Any:
        turned = np.moveaxis(sums, -1, 0)
        return on_arrays(arms.side_of)(self.rule, turned, turned, 0.0)

    def scores(self, sums: np.ndarray) -> Scores:
        (origin, step), (one, other, _) = self._single.value_line, self._side(sums)
        value, before = (
            np.where(arm[0] > 0, origin + step * arm[1], np.nan) for arm in (one, other)
        )
        # A sum of zeros, less its centre and back, may not be quite 0.
        value, before = (np.where(abs(own) < 1e-11 * origin, 0.0, own) for own in (value, before))
        bases = one[0] * self._single.base_step * self.divisors[0]
        observed, expected = np.nan_to_num([value * bases, before * bases])
        scored = (one[0] + other[0] if self.has_sides else one[0] * other[0]) > 0
        effects = self.effects(sums)
        skew = np.where(scored, np.where(np.abs(effects) < 1e-9, 0.0, effects), np.nan)
        rows = sums[..., self.rule.rows].astype(np.int64)
        return Scores(rows, observed, expected, skew, value, before)

    def intervals(self, sums: np.ndarray, z: Any) -> np.ndarray:
        """Of each cube's difference. An arm is lent a row or two, as few say little of spread."""
        one, other, _ = side = self._side(sums)
        variance = on_arrays(arms.own_variance)(side, 1.0, -1.0)
        spreads = on_arrays(arms.spreads_of)(self.rule, self._side(self.whole))
        for arm, spread in zip((one, other), spreads, strict=False):
            row = arm[3] / arm[0]
            variance += (row if self.unit == "share" else 2 * spread) * row / arm[0] ** 2
        reach, step = z * np.sqrt(variance), self._single.value_line[1]
        ends = step * np.stack([one[1] - other[1] - reach, one[1] - other[1] + reach], axis=-1)
        return ends.clip(-1, 1) if self.unit == "share" else ends

    @property
    def unit_places(self) -> list[int]:
        return [B, D, self._half + B, self._half + D]

    def contrasts(self, trials: Trials) -> Contrasts:
        return arm_contrasts(self.rule, trials)

    def value_contrasts(self, trials: Trials) -> Contrasts:
        return difference_contrasts(self.rule, trials)

    def words(self, min_skew: float) -> dict[str, str]:
        gap = min_skew * (self.scale or 0)
        amount = f"{100 * gap:.2g} points" if self.unit == "share" else f"{gap:.3g}"
        return {
            "test": "tests of the difference against one shift and one factor for all rows",
            "threshold": f"at least {amount} {{side}} the other rows in its difference",
            "comparison": "arms",
        }


class Periods(Arms):
    """The arms are two tables, so a cube may also move the total by its share of the rows."""

    has_sides = seeks_causes = True

    def _against(self, rule: Rule, whole: np.ndarray) -> Rule:
        rule = super()._against(rule, whole)
        one, other, _ = on_arrays(arms.side_of)(rule, whole, whole, 0.0)
        shares: Any = {"per_treated": 1 / float(one[0]), "per_other": 1 / float(other[0])}
        values: Any = {"treated_value": float(one[1]), "other_value": float(other[1])}
        return rule._replace(moved=True, **shares, **values)

    @property
    def favoured(self) -> int:
        return -super().favoured

    def parts(self, sums: np.ndarray, rest: np.ndarray | None = None) -> list[Parts]:
        """What each cube adds, against its own other rows or against those with these sums."""
        wholes = np.broadcast_to(self.whole, sums.shape)
        around, own, others = sides_of(self.rule, sums, wholes)
        others = others if rest is None else self._side(rest)
        rate, mix = (
            part * self._single.value_line[1]
            for part in on_arrays(arms.parts_of)(around, own, others)
        )
        mixed = on_arrays(arms.is_mix)(around, own, others, self.signs(sums))
        kinds, shares = (
            np.where(mixed, "mix", "rate"),
            [own[at][0] / around[at][0] for at in (0, 1)],
        )
        return list(
            map(Parts, *(part.tolist() for part in (kinds, rate, mix, *shares)), strict=True)
        )


class Pairs(Arms):
    """Each row is in both arms, unless the values say that a model's metric does not cover it."""

    def __init__(self, single: Plain, text: str, against: str, both_cover: bool) -> None:
        super().__init__(single, text, against)
        self.rows /= 2
        self._products = 1 if both_cover and self._half < len(PLACES) else 4

    def _bounds(self) -> list[float]:
        largest = max((halves := super()._bounds())[: min(self._half, ROWS)])
        return [*halves, *[largest] * self._products, *[self.rows] * (self._products > 1)]

    def _terms(self, values: Mapping[str, Any], weights: Any) -> Iterator[Any]:
        new, old = (
            [
                own * values.get(f"covered {name}", 1.0)
                for own in self._of_single(self._single._terms({"outcome": values[name]}, weights))
            ]
            for name in ("outcome", "old")
        )
        yield from (one + other for one, other in zip(new, old, strict=True))
        yield from new
        yield from (new[one] * old[other] for one in (D, B) for other in (D, B))
        yield 1.0

    def _rule(self, measures: int) -> Rule:
        rows = self._half + B if self._products == 1 else len(self.steps) - 1
        return super()._rule(measures)._replace(paired=self._products, rows=rows)

    def _scale_for(self, difference: float) -> float:
        """Two fits of one model differ a little everywhere, so a gap must be as large as ever."""
        return self._single.rule.scale

    @property
    def favoured(self) -> int:
        return -super().favoured

    def arm_rows(self, sums: np.ndarray) -> tuple[Any, Any]:
        return sums[..., self.rule.rows], sums[..., self.rule.rows]

    def rule_for(self, options: Options) -> Rule:
        """A gate on one side must not stop at a cube that only gained less than the others."""
        return super().rule_for(options)._replace(moved=options.direction != "both")
