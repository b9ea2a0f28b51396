"""Sharpening a lead: moving cuts, taking sets of values, and dropping or gaining a condition."""

from collections.abc import Sequence
from math import inf, prod
from typing import NamedTuple

import numpy as np

from skewcube.engine.regions import Members, Profiles, Region
from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.judge import sharpen
from skewcube.kernels.measures.rule import Rule, excess_of
from skewcube.measures.trials import Trials
from skewcube.search.features import MOST_CONDITIONS, Feature, Term
from skewcube.search.ledger import Ledger

# Beside its description, in parts of the lead's log likelihood ratio: what each nat of that costs
# where it is more than 1, what each condition costs, and the least gain that is worth a change.
_NAT, _CONDITION, _LEAST_GAIN = 0.001, 0.03, 0.005
# Between two periods every segment moves a little, so a cause pays more for a set of values.
_SET_NAT = 0.08
_MOST_STEPS = 10

Cube = tuple[Term, ...]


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


def _past_bias(rule: Rule, whole: np.ndarray, sign: int) -> Rule:
    """Where all rows miss their forecast one way, more of them would always look stronger."""
    if rule.anchored and sign * on_arrays(excess_of)(rule, whole) > 0:
        return rule._replace(rate=float(whole[rule.observed] / whole[rule.base]))
    return rule


class Sharpener:
    """It climbs from one lead, a condition at a time, on the rows that earlier leads left."""

    def __init__(
        self,
        ledger: Ledger,
        lead: int,
        sign: int,
        aside: Sequence[Cube],
        rule: Rule,
        reshaping: int,
    ) -> None:
        """With a `reshaping` of 1 it may drop or gain a condition, and with 2 swap one too."""
        self._ledger, self._lead, self._sign, self._reshaping = ledger, lead, sign, reshaping
        self._earlier = aside
        self._aside = tuple(tuple(own.members for own in cube) for cube in aside)
        self._listing, self._encoded = rule, ledger.space.encoded
        self._rule = _past_bias(rule, self._encoded.whole, sign)
        self._most = min(ledger.space.options.depth, MOST_CONDITIONS)

    def run(self, ratio: float) -> tuple[int, float]:
        """The place of the best cube that is a finding, and its log likelihood ratio."""
        ledger, cube = self._ledger, self._ledger.terms_of(self._lead)
        if len(cube) > self._most or not ratio < inf:
            return self._lead, ratio
        if self._rule is not self._listing:
            ratio = self._ratio(ledger.sums_of(cube, self._earlier))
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
        features, rule = self._ledger.features.at, self._rule
        unused = [own for own in features.values() if all(own.place != one.place for one in cube)]
        tries: list[tuple[Cube, list[Feature]]] = []
        for at, term in enumerate(cube):
            others = cube[:at] + cube[at + 1 :]
            own = [features[term.place]] if term.place in features else unused[:1] * widely
            swaps = unused if self._reshaping > 1 else []
            if own := own + swaps * widely:
                tries.append((others, own))
        if widely and unused and len(cube) < self._most:
            tries.append((cube, unused))
        if not tries:
            return cube, -inf
        regions = [Region(tuple(own.members for own in others), self._aside) for others, _ in tries]
        axes = [np.array([own.axis for own in chosen]) for _, chosen in tries]
        profiles = self._encoded.store.total(Profiles(regions, axes, rule.measures).count)
        contexts = [others for others, chosen in tries for _ in chosen]
        self._expect(profiles, contexts, np.concatenate(axes))
        chosen = [own for _, some in tries for own in some]
        best = best_terms(rule, self._encoded.whole, self._sign, self._price, profiles, chosen)
        steps, first = [], 0
        for others, some in tries:
            at = first + int(best.worths[first : first + len(some)].argmax())
            steps.append(((*others, best.term(at)), float(best.ratios[at])))
            if self._reshaping and 0 < len(others) < len(cube):
                steps.append((others, self._ratio(profiles[first].sum(axis=0))))
            first += len(some)
        return max(steps, key=lambda step: self._worth(*step))

    def _expect(self, profiles: np.ndarray, contexts: list[Cube], axes: np.ndarray) -> None:
        """Under a product reference, the rows that each code is expected to have."""
        if self._ledger.space.axes.shares.any():
            shares = [prod(map(self._ledger.features.share, own)) for own in contexts]
            masses = np.diff(self._encoded.running[axes, :, -1], axis=1)
            profiles[:, : masses.shape[1], -1] = masses * np.array(shares)[:, None]

    def _ratio(self, sums: np.ndarray) -> float:
        measure, none = self._encoded.measure, np.full((1, 1), -1, np.int32)
        if self._sign * measure.effects(sums) <= 0:
            return -inf
        trial = Trials(none, none, sums[None], measure.whole[None], np.zeros(1, np.int64))
        return float(trial.log_p(self._rule)[0])
