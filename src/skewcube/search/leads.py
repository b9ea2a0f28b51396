"""Choosing the few findings to show first, and the lead that each of the others goes under."""

from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np

from skewcube.engine.cubes import Cubes
from skewcube.engine.regions import Members, Region, View
from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.judge.scores import score_left
from skewcube.kernels.measures.rule import TOLERANCE, Rule, excess_of, exposure_of
from skewcube.runtime.progress import stage
from skewcube.search.causes import widened
from skewcube.search.ledger import Ledger
from skewcube.search.reference_sample import reference_sample
from skewcube.search.sharpening import Cube, Sharpener
from skewcube.search.singles import fine_rule

# Of a group and its mirror image, the favoured one leads unless the other is this much stronger.
_FAVOUR = 2.0
# The leads that are sharpened, and those among them that may swap a condition for another.
_SHARPENED, _SWAPPING = 12, 4


@dataclass(frozen=True)
class Ranking:
    """Findings in the order shown: higher leads, lower leads, then the rest by likelihood ratio."""

    order: np.ndarray
    leads: int
    explained_by: np.ndarray  # For each place, the place of its lead.

    @classmethod
    def of(cls, ledger: Ledger, leads: list[int], lead_of: np.ndarray) -> "Ranking":
        """`leads` holds the strongest first. A finding whose lead is -1 is left out."""
        signs = ledger.space.encoded.measure.signs(ledger.entries.found.own)
        others = by_strength(ledger)[0]
        others = others[(lead_of[others] != others) & (lead_of[others] >= 0)]
        order = np.array([*sorted(leads, key=lambda own: -signs[own]), *others.tolist()], np.intp)
        places = np.zeros(len(signs), np.intp)
        places[order] = np.arange(len(order))
        return cls(order, len(leads), places[lead_of[order]])


def by_strength(ledger: Ledger) -> tuple[np.ndarray, np.ndarray]:
    """The findings' places by falling log likelihood ratio, and each one's ratio."""
    found = ledger.entries.found
    ratios = found.trials(np.zeros(len(found.cubes), np.int64), True)[0].log_p(ledger.space.rule)
    # Single precision, so that rounding does not break a tie.
    rounded = ratios.clip(max=1e38).astype(np.float32)
    return np.lexsort((*found.cubes.T[::-1], found.sizes, -rounded)), ratios


class _Side:
    """The findings of one sign, and what the leads of that sign have left of them."""

    def __init__(self, ledger: Ledger, sign: int, places: np.ndarray, sample: Any) -> None:
        space, entries = ledger.space, ledger.entries
        self._ledger, self.sign, self.places, self._sample = ledger, sign, places, sample
        self._own = entries.found.own[places]
        self._left, self.rest = self._own.copy(), space.encoded.whole.copy()
        self._levels = ledger.levels(entries.penalties[places]) * entries.factors[places]
        self._open = np.ones(len(places), np.bool_)
        self.lead_of, self._most = np.full(len(places), -1), np.zeros(len(places))
        self.aside: list[Cube] = []
        cubes = entries.found.cubes[places]
        self._fine = cubes[:, 0] >= len(space.runs)
        # The first cube has no condition, and so counts all of a lead's rows.
        self._cubes = np.vstack([np.full_like(cubes[:1], -1), cubes[~self._fine]])
        members = [ledger.terms_of(own)[0].members for own in places[self._fine]]
        self._view = View(space.encoded.store, members)
        if sample is not None:
            drawn = Cubes(space.runs, self._cubes, 1).count(sample)[:, 0]
            self._masses = np.append(self.rest[-1], self._own[:, -1]) / np.maximum(drawn, 1)

    def best(self, rule: Rule, others: np.ndarray) -> tuple[float, int, bool]:
        """The strength and position of the next lead, and whether it is skewed as findings are.

        `others` holds the sums of the rows that the other side's leads have left.
        """
        strengths, skewed = np.empty(len(self.places)), np.empty(len(self.places), np.bool_)
        whole, spare = self._ledger.space.encoded.whole, np.empty((3, len(others)))
        rules = (rule, _against(rule, others), _against(rule, self.rest))
        sums = (np.array([whole, others, self.rest]), self._own, self._left)
        score_left(*rules, *sums, self.sign, self._levels, self._open, spare, strengths, skewed)
        if not self.aside and np.array_equal(others, whole):
            return float(strengths[0]), 0, True  # The strongest finding needs no second test.
        best = int(np.argmax(strengths * (1 + TOLERANCE) >= strengths.max()))
        return float(strengths[best]), best, bool(skewed[best])

    def set_aside(self, lead: int, seed: int) -> None:
        """Take a lead's rows. `seed` is the position of the finding that it came from."""
        space, cube = self._ledger.space, self._ledger.terms_of(lead)
        region = Region(_members(cube), tuple(map(_members, self.aside)))
        rule, taken = space.rule, np.empty_like(self._left)
        counted = space.encoded.store.total(
            Cubes(space.runs, self._cubes, rule.measures, region).count
        )
        if self._sample is not None:
            counted[:, -1] = (
                Cubes(space.runs, self._cubes, 1, region).count(self._sample)[:, 0] * self._masses
            )
        taken[~self._fine] = counted[1:]
        if self._fine.any():
            singles = np.arange(len(self._view.runs), dtype=np.int32)[:, None]
            taken[self._fine] = self._view.total(
                Cubes(self._view.runs, singles, rule.measures, region).count
            )
        excess = self.sign * on_arrays(excess_of)(rule, taken.T)
        excess[(self.places == lead) | (np.arange(len(excess)) == seed)] = inf
        excess[~taken[:, [rule.rows, rule.base]].any(axis=1) & (excess < inf)] = -inf
        self._open &= excess < inf
        more = np.where(self.lead_of < 0, excess > -inf, excess > self._most) | (
            self.places == lead
        )
        self.lead_of[more], self._most[more] = lead, excess[more]
        self._left -= taken
        self.rest -= counted[0]
        # Expected rows are not on a grid, and may not cancel.
        self._left[self._left[:, -1] < TOLERANCE * self._own[:, -1], -1] = 0
        self.aside.append(cube)


def _members(cube: Cube) -> tuple[Members, ...]:
    return tuple(own.members for own in cube)


def _against(rule: Rule, sums: np.ndarray) -> Rule:
    """The rule, with the rate of these rows for the expected one."""
    exposure = float(on_arrays(exposure_of)(rule, sums))
    if rule.anchored:
        return rule
    excess = float(on_arrays(excess_of)(rule, sums))
    return rule._replace(rate=rule.rate + excess / exposure if exposure > 0 else inf)


def rank(ledger: Ledger, sharpening: bool) -> Ranking:
    """Take the strongest finding, sharpen it, set its rows aside, and score the rest again."""
    space, count = ledger.space, len(ledger.entries)
    stage("Choosing leads")
    order, signs = by_strength(ledger)[0], space.encoded.measure.signs(ledger.entries.found.own)
    sample = (
        reference_sample(space, ledger.entries.found.cubes)
        if space.axes.shares.any() and count
        else None
    )
    sides = [
        _Side(ledger, sign, places, sample)
        for sign in (1, -1)
        if len(places := order[signs[order] == sign])
    ]
    rule = fine_rule(ledger) if sharpening else space.rule
    sharpening &= sample is None and ledger.features.have_detail
    strengths: dict[int, float] = {}
    favoured = space.encoded.measure.favoured
    while sides:
        offers = [
            (side.best(rule, sides[-1 - at].rest if len(sides) == 2 else space.encoded.whole), side)
            for at, side in enumerate(sides)
        ]
        (strength, seed, skewed), side = max(
            offers, key=lambda own: own[0][0] * (_FAVOUR if own[1].sign == favoured else 1)
        )
        if strength == -inf and strengths:
            break
        lead = int(side.places[seed])
        if sharpening and skewed and len(strengths) < _SHARPENED:
            own_rule = (
                rule
                if len(ledger.terms_of(lead)) == 1 and ledger.entries.sharpened[lead]
                else space.rule
            )
            reshaping = 1 + (len(strengths) < _SWAPPING)
            sharper = Sharpener(ledger, lead, side.sign, side.aside, own_rule, reshaping).run(
                strength
            )
            lead, strength = (lead, strength) if sharper[0] in strengths else sharper
        if space.encoded.measure.seeks_causes:
            lead = widened(ledger, lead, side.sign, side.aside, strengths)
        strengths[lead] = strength
        side.set_aside(lead, seed)
    leads = sorted(strengths, key=lambda own: -strengths[own])
    lead_of = np.arange(len(ledger.entries))
    for side in sides:
        # What no lead of its own side touches is the mirror of one on the other.
        mirrored = [own for own in leads if own not in side.lead_of] or leads
        lead_of[side.places] = np.where(side.lead_of < 0, mirrored[0], side.lead_of)
    lead_of[leads] = leads
    return Ranking.of(ledger, leads, lead_of)
