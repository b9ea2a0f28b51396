"""The groups that some columns form together, and their rows in the table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import exp, isnan, log
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from skewcube.columns.conditions import Condition, Missing, describe
from skewcube.disparity.criteria import Criterion
from skewcube.disparity.pairs import Gap, Sample, gap_between, ratio_of
from skewcube.disparity.tally import CASE, CODES, ROWS, SLOT, Tallier, Tally, numbered
from skewcube.measures.decisions import counting_of
from skewcube.measures.intervals import Z95
from skewcube.measures.four_fifths import LEAST_ROWS, LEAST_SHARE
from skewcube.results.fairness_schema import saved_number

# A group is a rival for the reference unless it is worse off at this one-sided level.
_PLAINLY_WORSE = log(0.005)


class Family:
    """The groups of one column, or the intersections of several, under one metric."""

    def __init__(
        self, tallier: Tallier, tallies: Sequence[Tally], places: Sequence[int], metric: str
    ) -> None:
        self.partings = [tallier.groups[place] for place in places]
        names = {own.name for own in self.partings}
        # A group that is one unit is a statement about that unit, and is tested on its rows.
        apart = [not names.issuperset(grouping.columns) for grouping, _ in tallier.units]
        self._slots = [own for (_, own), kept in zip(tallier.units, apart, strict=True) if kept]
        tallies = [own for own, kept in zip(tallies, [True, *apart], strict=True) if kept]
        lines, counting = [CODES + place for place in places], counting_of(metric)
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
        other = np.nan if reference is None else self.samples[reference][0].value
        return {
            "group": describe(self.conditions(group)),
            "rows": own.rows,
            "observed": own.observed,
            "value": saved_number(own.value),
            "reference": None if reference is None else describe(self.conditions(reference)),
            "reference_value": saved_number(other),
            "raw_ratio": saved_number(np.nan if isnan(other) else ratio_of(own.value, other)),
        }


class Level(NamedTuple):
    """The most chance of any false flag, and the share of it that some tests may spend."""

    alpha: float | None
    share: float

    def adjusted(self, log_p: float, tests: int) -> float | None:
        return None if self.alpha is None else min(exp(log_p) * tests / self.share, 1.0)

    def passes(self, p_adjusted: float | None) -> bool:
        return self.alpha is None or (p_adjusted is not None and p_adjusted <= self.alpha)


@dataclass(frozen=True)
class Standing:
    """A family's groups against its reference. `against` holds the named code of some columns."""

    family: Family
    criterion: Criterion
    against: Mapping[str, int]

    @cached_property
    def _rows(self) -> np.ndarray:
        return np.array([own[0].rows for own in self.family.samples])

    @cached_property
    def _small(self) -> np.ndarray:
        sizes = self.family.sizes
        return (sizes < LEAST_SHARE * sizes.sum()) | (self._rows < LEAST_ROWS)

    @cached_property
    def _missing(self) -> np.ndarray:
        every = map(self.family.conditions, range(len(self._rows)))
        return np.array([any(isinstance(one, Missing) for one in own) for own in every])

    @cached_property
    def _candidates(self) -> list[int]:
        """The groups that may be the reference. Their outcomes play no part in that."""
        family, fit = self.family, self._rows > 0
        wishes = [
            codes == self.against[own.name]
            for own, codes in zip(family.partings, family.codes, strict=True)
            if own.name in self.against
        ]
        for wish in (*wishes, ~self._missing):
            fit = fit & wish if (fit & wish).any() else fit
        large = fit & ~self._small
        if not large.any():
            large = fit & (2 * self._rows >= self._rows[fit].max(initial=0))
        return np.flatnonzero(large).tolist()

    @cached_property
    def reference(self) -> int | None:
        """The best-off candidate. With controls, that need not be the one with the best rate."""
        family, sign = self.family, self.criterion.sign
        if not self._candidates:
            return None
        best, *others = sorted(
            self._candidates, key=lambda own: (-sign * family.samples[own][0].value, -self._rows[own])
        )
        for other in others if len(family.samples[best][0].controls) else ():
            if (gap := family.gap(other, best)) and sign * (gap.rates[0] - gap.rates[1]) > 1e-12:
                best = other
        return best

    @cached_property
    def gaps(self) -> dict[int, Gap]:
        if (reference := self.reference) is None:
            return {}
        others = (own for own in range(len(self._rows)) if own != reference)
        return {own: gap for own in others if (gap := self.family.gap(own, reference))}

    def table(self, level: Level) -> Iterator[dict[str, Any]]:
        family, gaps, count = self.family, self.gaps, len(self._candidates)
        # Any candidate might have come out best, so every pair with one is a test on two sides.
        tests = count * (2 * np.count_nonzero(self._rows) - count - 1)
        rivals = {own for own in self._candidates if own in gaps and gaps[own].log_p > _PLAINLY_WORSE}
        for group, size in enumerate(family.sizes.tolist()):
            ratio = 1.0 if group == self.reference else np.nan
            low = high = ratio
            p_adjusted, flagged, compared = None, False, self._rows[group] * (ratio == 1)
            if gap := gaps.get(group):
                # The best of several was probably lucky, which makes the others look worse.
                wide = -NormalDist().inv_cdf(0.025 / (1 + len(rivals - {group})))
                reach = (Z95, wide)[:: self.criterion.sign]
                ratio, low, high = gap.ratio, gap.low(reach[0]), gap.high(reach[1])
                p_adjusted, compared = level.adjusted(gap.log_p, int(tests)), gap.compared
                flagged = self.criterion.is_beyond(ratio) and level.passes(p_adjusted)
            yield family.numbers(group, self.reference) | {
                "metric": self.criterion.metric,
                "columns": [own.name for own in family.partings],
                "ratio": saved_number(ratio),
                "low": saved_number(low),
                "high": saved_number(high),
                "p_adjusted": p_adjusted,
                "flagged": flagged,
                "group_rows": size,
                "compared_rows": int(compared),
                "small": bool(self._small[group]),
                "missing": bool(self._missing[group]),
            }
