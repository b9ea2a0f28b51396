"""The groups that some columns form together, and their rows in the table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from math import exp, log, nan
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from skewcube.columns.conditions import Condition, Missing, describe
from skewcube.disparity.criteria import Criterion
from skewcube.disparity.pairs import Gap, Sample, gap_between, ratio_of
from skewcube.disparity.tally import CASE, CODES, ROWS, SLOT, Tallier, Tally, numbered
from skewcube.measures.decisions import counting_of
from skewcube.measures.four_fifths import LEAST_ROWS, LEAST_SHARE, is_beyond
from skewcube.measures.intervals import Z95
from skewcube.results.fairness_schema import saved_number

# A group is a rival for the reference unless it is worse off at this one-sided level.
_PLAINLY_WORSE = log(0.005)


class Family:
    """The groups of one column, or the intersections of several, under one metric."""

    def __init__(
        self,
        tallier: Tallier,
        tallies: Sequence[Tally],
        places: Sequence[int],
        criterion: Criterion,
    ) -> None:
        self.places, self.criterion = places, criterion
        self.partings = [tallier.groups[place] for place in places]
        names = {own.name for own in self.partings}
        # A group that is one unit is a statement about that unit, and is tested on its rows.
        apart = [not names.issuperset(grouping.columns) for grouping, _ in tallier.units]
        units, tallies = dict(compress(tallier.units, apart)), [*compress(tallies, [True, *apart])]
        self.groupings, self._slots = tuple(units), list(units.values())
        lines, counting = [CODES + place for place in places], counting_of(criterion.metric)
        self.codes, owners = numbered(tallies[0].keys[lines])
        self.sizes = np.bincount(owners, tallies[0].sums[ROWS]).round().astype(np.int64)
        self.samples: list[list[Sample]] = [[] for _ in self.sizes]
        for tally in tallies:
            owners = numbered(tally.keys[lines])[1]
            order = np.flatnonzero(counting.covered[tally.keys[CASE]])
            order = order[np.argsort(owners[order], kind="stable")]
            ends = np.bincount(owners[order], minlength=len(self.sizes)).cumsum()
            for samples, cells in zip(self.samples, np.split(order, ends), strict=False):
                keys, sums = tally.take(cells)
                controls = keys[CODES + len(tallier.groups) :]
                samples.append(Sample(counting.hit[keys[CASE]], keys[SLOT], sums, controls))

    def conditions(self, group: int) -> list[Condition]:
        codes = self.codes[:, group].tolist()
        return [own.conditions[code] for own, code in zip(self.partings, codes, strict=True)]

    def gap(self, group: int, reference: int) -> Gap | None:
        return gap_between(self.samples[group], self.samples[reference], self._slots)

    def numbers(self, group: int, reference: int | None) -> dict[str, Any]:
        """A group's plain numbers beside another's, as they are saved."""
        own = self.samples[group][0]
        other = nan if reference is None else self.samples[reference][0].value
        return {
            "group": describe(self.conditions(group)),
            "metric": self.criterion.metric,
            "rows": own.rows,
            "observed": own.observed,
            "value": saved_number(own.value),
            "reference": None if reference is None else describe(self.conditions(reference)),
            "reference_value": saved_number(other),
            "raw_ratio": saved_number(ratio_of(own.value, other)),
        }


class Level(NamedTuple):
    """The most chance of any false flag, and the share of it that some tests may spend."""

    alpha: float | None
    share: float

    def adjusted(self, p: float, tests: float) -> float | None:
        return None if self.alpha is None else min(p * tests / self.share, 1.0)

    def passes(self, p_adjusted: float | None) -> bool:
        return self.alpha is None or (p_adjusted is not None and p_adjusted <= self.alpha)

    def judged(
        self, ratios: Sequence[float], p_adjusted: float | None, criterion: Criterion
    ) -> dict[str, Any]:
        """A ratio and its two bounds as they are saved, with the verdict."""
        flagged = is_beyond(ratios[0], criterion.sign < 0) and self.passes(p_adjusted)
        saved = dict(zip(("ratio", "low", "high"), map(saved_number, ratios), strict=True))
        return saved | {"p_adjusted": p_adjusted, "flagged": flagged}


@dataclass(frozen=True)
class Standing:
    """A family's groups against its reference. `against` holds the named code of some columns."""

    family: Family
    against: Mapping[str, int]

    @cached_property
    def rows(self) -> np.ndarray:
        return np.array([own[0].rows for own in self.family.samples])

    @cached_property
    def small(self) -> np.ndarray:
        sizes = self.family.sizes
        return (sizes < LEAST_SHARE * sizes.sum()) | (self.rows < LEAST_ROWS)

    @cached_property
    def _missing(self) -> np.ndarray:
        every = map(self.family.conditions, range(len(self.rows)))
        return np.array([any(isinstance(one, Missing) for one in own) for own in every])

    @cached_property
    def _candidates(self) -> list[int]:
        """The groups that may be the reference. Their outcomes play no part in that."""
        family, fit = self.family, self.rows > 0
        wishes = [
            codes == self.against[own.name]
            for own, codes in zip(family.partings, family.codes, strict=True)
            if own.name in self.against
        ]
        for wish in (*wishes, ~self._missing):
            fit = fit & wish if (fit & wish).any() else fit
        large = fit & ~self.small
        if not large.any():
            large = fit & (2 * self.rows >= self.rows[fit].max(initial=0))
        return np.flatnonzero(large).tolist()

    @cached_property
    def reference(self) -> int | None:
        """The best-off candidate. With controls, that need not be the one with the best rate."""
        family, sign = self.family, self.family.criterion.sign
        if not self._candidates:
            return None
        best, *others = sorted(
            self._candidates,
            key=lambda own: (-sign * family.samples[own][0].value, -self.rows[own]),
        )
        for other in others if len(family.samples[best][0].controls) else ():
            if (gap := family.gap(other, best)) and sign * (gap.rates[0] - gap.rates[1]) > 1e-12:
                best = other
        return best

    @cached_property
    def gaps(self) -> dict[int, Gap]:
        if (reference := self.reference) is None:
            return {}
        others = (own for own in range(len(self.rows)) if own != reference)
        return {own: gap for own in others if (gap := self.family.gap(own, reference))}

    def table(self, level: Level) -> Iterator[dict[str, Any]]:
        family, gaps, count = self.family, self.gaps, len(self._candidates)
        # Any candidate might have come out best, so every pair with one is a test on two sides.
        tests = count * (2 * np.count_nonzero(self.rows) - count - 1)
        rivals = {
            own for own in self._candidates if own in gaps and gaps[own].log_p > _PLAINLY_WORSE
        }
        for group, size in enumerate(family.sizes.tolist()):
            is_reference = group == self.reference
            ratios, p_adjusted = [1.0 if is_reference else nan] * 3, None
            if gap := gaps.get(group):
                # The best of several was probably lucky, which makes the others look worse.
                wide = -NormalDist().inv_cdf(0.025 / (1 + len(rivals - {group})))
                below, above = (Z95, wide)[:: family.criterion.sign]
                ratios = [gap.ratio, gap.low(below), gap.high(above)]
                p_adjusted = level.adjusted(exp(gap.log_p), int(tests))
            yield {
                **family.numbers(group, self.reference),
                **level.judged(ratios, p_adjusted, family.criterion),
                "compared_rows": gap.compared if gap else int(self.rows[group]) * is_reference,
                "group_rows": size,
                "small": bool(self.small[group]),
                "missing": bool(self._missing[group]),
                "columns": [own.name for own in family.partings],
            }
