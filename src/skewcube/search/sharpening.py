"""Sharpening a lead: moving cuts, taking sets of values, and dropping or gaining a condition."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import inf, prod
from typing import NamedTuple

import numpy as np

from skewcube.engine.regions import Aside, Members, Profiles, Region
from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.judge import sharpen
from skewcube.kernels.measures.rule import Rule, excess_of, is_product, rate_of
from skewcube.measures.trials import log_ratios
from skewcube.search.features import MOST_CONDITIONS, Feature, Term, members_of
from skewcube.search.ledger import Ledger

# Beside its description, in parts of the lead's log likelihood ratio: what each nat of that costs
# where it is more than 1, what each condition costs, and the least gain that is worth a change.
_NAT, _CONDITION, _LEAST_GAIN = 0.001, 0.03, 0.005
# Between two periods every segment moves a little, so a cause pays more for a set of values.
_SET_NAT = 0.08
_MOST_STEPS = 10

Cube = tuple[Term, ...]
# Some conditions, and the places of the columns on which one more is sought.
_Try = tuple[Cube, tuple[int, ...]]


class Choices(NamedTuple):
    """The best condition on each of some features."""

    features: Sequence[Feature]
    worths: np.ndarray
    ratios: np.ndarray
    lengths: np.ndarray
    forms: np.ndarray
    flags: np.ndarray

    def term(self, at: int) -> Term:
        feature = self.features[at]
        members = Members(feature.axis, self.flags[at].tobytes())
        return Term(feature.place, members, float(self.lengths[at]), int(self.forms[at]))


def best_terms(
    rule: Rule,
    whole: np.ndarray,
    sign: int,
    price: float,
    profiles: np.ndarray,
    features: Sequence[Feature],
    runs_only: bool = False,
) -> Choices:
    shapes = np.array([own.shape for own in features], np.int64)
    if runs_only:
        shapes[:, [sharpen.LISTABLE, sharpen.MOST_LISTED, sharpen.MISSING]] = 0, 0, -1
        shapes[:, sharpen.CODES] = shapes[:, sharpen.BINS]
    choices, flags = np.zeros((len(features), 4)), np.empty((len(features), 256), np.uint8)
    choices[:, sharpen.RATIO], spare = -inf, np.empty(260 * profiles.shape[2] + 512)
    sharpen.best_conditions(rule, whole, sign, price, profiles, shapes, spare, choices, flags)
    return Choices._make([features, *choices.T, flags])


def against(rule: Rule, sums: np.ndarray) -> Rule:
    """The rule, with the rate of these rows for the expected one."""
    return rule._replace(rate=float(on_arrays(rate_of)(rule, sums)))


class Sharpener:
    """It climbs from one lead, a condition at a time, on the rows that earlier leads left."""

    def __init__(
        self,
        ledger: Ledger,
        lead: int,
        sign: int,
        aside: Aside,
        rule: Rule,
        reshaping: int,
        rest: np.ndarray | None = None,
    ) -> None:
        """With a `reshaping` of 1 it may drop or gain a condition, and with 2 swap one too.

        Cubes are set against the rows with the sums `rest`, or else against what was expected.
        """
        self._ledger, self._lead, self._sign, self._reshaping = ledger, lead, sign, reshaping
        self._aside, self._listing, self._encoded = aside, rule, ledger.space.encoded
        self._rule = rule if rest is None else against(rule, rest)
        self._around = self._encoded.whole if rest is None else rest
        self._most = min(ledger.space.options.depth, MOST_CONDITIONS)
        # The best term, the ratio with it, and the ratio without.
        self._tried: dict[_Try, tuple[Term, float, float]] = {}

    def run(self, ratio: float) -> tuple[int, float]:
        """The place of the best cube that is a finding, and its log likelihood ratio."""
        ledger, cube = self._ledger, self._ledger.terms_of(self._lead)
        if self._rule is not self._listing:
            (ratio,) = self._ratios(ledger.sums_of([cube], self._aside))
        if len(cube) > self._most or not 0 < ratio < inf:
            return self._lead, ratio
        self._price = max(float(ledger.entries.factors[self._lead]), _NAT * ratio)
        self._set_price = _SET_NAT * ratio * self._encoded.measure.seeks_causes
        self._toll = _CONDITION * ratio
        path, widely = [(cube, ratio)], False
        for _ in range(_MOST_STEPS):
            step = self._step(path[-1][0], widely)
            gain = self._worth(*step) - self._worth(*path[-1])
            if gain > _LEAST_GAIN * ratio * (len(step[0]) >= len(path[-1][0])):
                path, widely = [*path, step], False
            elif widely or not self._reshaping:
                break
            else:
                widely = True
        for cube, own_ratio in path[:0:-1][:3]:
            if (place := ledger.listed(cube, self._listing, self._sign)) >= 0:
                return place, own_ratio
        return self._lead, ratio

    def _worth(self, cube: Cube, ratio: float) -> float:
        length = self._ledger.features.log_multiplier(len(cube), sum(own.length for own in cube))
        sets = sum(own.length for own in cube if own.form in (sharpen.ONE_OF, sharpen.EXCEPT))
        return ratio - self._price * length - self._set_price * sets - self._toll * len(cube)

    def _step(self, cube: Cube, widely: bool) -> tuple[Cube, float]:
        """The best cube that differs in one condition."""
        features = self._ledger.features.at
        unused = tuple(sorted(features.keys() - {own.place for own in cube}))
        tries: list[_Try] = []
        for at, term in enumerate(cube):
            others = cube[:at] + cube[at + 1 :]
            own = (term.place,) if term.place in features else unused[:1] * widely
            tries += [(others, own), (others, unused * (widely and self._reshaping > 1))]
        tries.append((cube, unused * (widely and len(cube) < self._most)))
        tries = [own for own in tries if own[1]]
        self._learn([own for own in dict.fromkeys(tries) if own not in self._tried])
        steps = []
        for others, places in tries:
            term, ratio, alone = self._tried[others, places]
            steps.append(((*others, term), ratio))
            if self._reshaping and 0 < len(others) < len(cube):
                steps.append((others, alone))
        return max(steps, key=lambda step: self._worth(*step), default=(cube, -inf))

    def _learn(self, tries: list[_Try]) -> None:
        """Find the best condition to add in each of these."""
        if not tries:
            return
        features, rule = self._ledger.features.at, self._rule
        regions = [Region(members_of(others), self._aside) for others, _ in tries]
        axes = [np.array([features[own].axis for own in places]) for _, places in tries]
        profiles = self._encoded.store.total(Profiles(regions, axes, rule.measures).count)
        self._expect(profiles, [others for others, places in tries for _ in places], axes)
        chosen = [features[own] for _, places in tries for own in places]
        best = best_terms(rule, self._around, self._sign, self._price, profiles, chosen)
        ends = list(accumulate((len(places) for _, places in tries), initial=0))
        alone = self._ratios(profiles[ends[:-1]].sum(axis=1))
        for own, (first, end), ratio in zip(tries, pairwise(ends), alone, strict=True):
            at = first + int(best.worths[first:end].argmax())
            self._tried[own] = best.term(at), float(best.ratios[at]), ratio

    def _expect(self, profiles: np.ndarray, contexts: list[Cube], axes: list[np.ndarray]) -> None:
        """Under a product reference, the rows that each code is expected to have."""
        if on_arrays(is_product)(self._rule):
            shares = [prod(map(self._ledger.features.share, own)) for own in contexts]
            masses = np.diff(self._encoded.running[np.concatenate(axes), :, -1], axis=1)
            profiles[:, : masses.shape[1], -1] = masses * np.array(shares)[:, None]

    def _ratios(self, sums: np.ndarray) -> list[float]:
        leans = self._sign * on_arrays(excess_of)(self._rule, sums.T) > 0
        return np.where(leans, log_ratios(self._rule, sums, self._around), -inf).tolist()
