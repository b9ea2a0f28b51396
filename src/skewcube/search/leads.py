"""Choosing the few findings to show first, and the lead that each of the others goes under."""

from dataclasses import dataclass
from math import inf
from typing import Any, NamedTuple

import numpy as np

from skewcube.engine.regions import Region
from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.judge.scores import score_left
from skewcube.kernels.measures.rule import TOLERANCE, Rule, excess_of
from skewcube.runtime.progress import stage
from skewcube.search.account import Account, is_additive
from skewcube.search.causes import are_alike, widened
from skewcube.search.ledger import Ledger
from skewcube.search.overlaps import Overlaps
from skewcube.search.reference_sample import reference_sample
from skewcube.search.sharpening import Cube, Sharpener, against, members_of
from skewcube.search.singles import fine_rule

# Of a group and its mirror image, the favoured one leads unless the other is this much stronger.
_FAVOUR = 2.0
# The leads that are sharpened, and those among them that may swap a condition for another.
_SHARPENED, _SWAPPING = 12, 4
# Beside the other leads, a sharpened one keeps this part of the strength that it came with.
_AS_STRONG = 0.8


@dataclass(frozen=True)
class Ranking:
    """Findings in the order shown: higher leads, lower leads, then the rest by likelihood ratio."""

    order: np.ndarray
    leads: int
    explained_by: np.ndarray  # For each place, the place of its lead.

    @classmethod
    def of(cls, ledger: Ledger, leads: list[int], lead_of: np.ndarray) -> "Ranking":
        """`leads` holds the strongest first. A finding whose lead is -1 is left out."""
        signs = ledger.space.encoded.measure.signs(ledger.entries.own)
        others = by_strength(ledger)[0]
        others = others[(lead_of[others] != others) & (lead_of[others] >= 0)]
        order = np.array([*sorted(leads, key=lambda own: -signs[own]), *others.tolist()], np.intp)
        places = np.zeros(len(signs), np.intp)
        places[order] = np.arange(len(order))
        return cls(order, len(leads), places[lead_of[order]])


def by_strength(ledger: Ledger) -> tuple[np.ndarray, np.ndarray]:
    """The findings' places by falling log likelihood ratio, and each one's ratio."""
    found, ratios = ledger.entries.found, ledger.ratios(np.arange(len(ledger.entries)))
    # Single precision, so that rounding does not break a tie.
    rounded = ratios.clip(max=1e38).astype(np.float32)
    return np.lexsort((*found.cubes.T[::-1], found.sizes, -rounded)), ratios


class _Offer(NamedTuple):
    """A finding that could be the next lead."""

    worth: float
    ratio: float  # On its rows left.
    seed: int  # Its position on its side.
    skewed: bool  # Whether its rows left are, as those of a finding.
    side: "_Side"


class _Side:
    """The findings of one sign, and what the leads of that sign have left of them."""

    def __init__(self, ledger: Ledger, sign: int, places: np.ndarray, sample: Any) -> None:
        space, entries = ledger.space, ledger.entries
        self._ledger, self.sign, self.places = ledger, sign, places
        self._own = entries.own[places]
        self._left, self.rest = self._own.copy(), space.encoded.whole.copy()
        self._levels = ledger.levels(entries.penalties[places]) * entries.factors[places]
        self._open = np.ones(len(places), np.bool_)
        self.lead_of, self._most = np.full(len(places), -1), np.zeros(len(places))
        self.aside: list[Cube] = []
        self._overlaps = Overlaps(ledger, places, sample)

    def best(self, rule: Rule, others: np.ndarray, beside: np.ndarray | None) -> _Offer:
        """The next lead of this sign.

        `others` holds the sums of the rows that the other side's leads have left. `beside` holds
        every finding's strength beside all the leads, if that is known.
        """
        strengths, skewed = np.empty(len(self.places)), np.empty(len(self.places), np.bool_)
        whole, spare = self._ledger.space.encoded.whole, np.empty((3, len(others)))
        rules = [
            rule,
            *(rule if rule.anchored else against(rule, own) for own in (others, self.rest)),
        ]
        sums = (np.array([whole, others, self.rest]), self._own, self._left)
        score_left(*rules, *sums, self.sign, self._levels, self._open, spare, strengths, skewed)
        if not self.aside and np.array_equal(others, whole):
            # The strongest finding needs no second test.
            return _Offer(float(strengths[0]), float(strengths[0]), 0, True, self)
        worths = strengths
        if beside is not None:
            worths = np.where(strengths > -inf, beside[self.places], -inf)
        best = int(np.argmax(worths * (1 + TOLERANCE) >= worths.max()))
        return _Offer(float(worths[best]), float(strengths[best]), best, bool(skewed[best]), self)

    def background(self) -> np.ndarray | None:
        """The sums that a lead is sharpened against, where those are not the expected ones."""
        rule, whole = self._ledger.space.rule, self._ledger.space.encoded.whole
        if rule.anchored:
            # Where all rows miss their forecast one way, more of them would always look stronger.
            return whole if self.sign * on_arrays(excess_of)(rule, whole) > 0 else None
        return self.rest if self.aside and is_additive(rule) else None

    def set_aside(self, lead: int, seed: int) -> None:
        """Take a lead's rows. `seed` is the position of the finding that it came from."""
        rule, cube = self._ledger.space.rule, self._ledger.terms_of(lead)
        region = Region(members_of(cube), tuple(map(members_of, self.aside)))
        own, taken = self._overlaps.inside(region)
        excess = self.sign * on_arrays(excess_of)(rule, taken.T)
        excess[(self.places == lead) | (np.arange(len(excess)) == seed)] = inf
        excess[~taken[:, [rule.rows, rule.base]].any(axis=1) & (excess < inf)] = -inf
        self._open &= excess < inf
        more = np.where(self.lead_of < 0, excess > -inf, excess > self._most) | (
            self.places == lead
        )
        self.lead_of[more], self._most[more] = lead, excess[more]
        self._left -= taken
        self.rest -= own
        # Expected rows are not on a grid, and may not cancel.
        self._left[self._left[:, -1] < TOLERANCE * self._own[:, -1], -1] = 0
        self.aside.append(cube)


def rank(ledger: Ledger, sharpening: bool) -> Ranking:
    """Take the strongest finding, sharpen it, set its rows aside, and score the rest again."""
    space, count, measure = ledger.space, len(ledger.entries), ledger.space.encoded.measure
    if not count:
        return Ranking.of(ledger, [], np.zeros(0, np.intp))
    stage("Choosing leads")
    (order, ratios), signs = by_strength(ledger), measure.signs(ledger.entries.own)
    sample = (
        reference_sample(space, ledger.entries.found.cubes) if space.axes.shares.any() else None
    )
    sides = [
        _Side(ledger, sign, places, sample)
        for sign in (1, -1)
        if len(places := order[signs[order] == sign])
    ]
    account = Account(ledger, ratios) if is_additive(space.rule) else None
    rule = fine_rule(ledger) if sharpening else space.rule
    sharpening &= sample is None and ledger.features.have_detail
    seeds: dict[int, int] = {}
    strengths: dict[int, float] = {}
    while True:
        beside = account.strengths() if account else None
        others = [own.rest for own in sides[::-1]] if len(sides) == 2 else [space.encoded.whole]
        offer = max(
            (side.best(rule, rest, beside) for side, rest in zip(sides, others, strict=True)),
            key=lambda own: own.worth * (_FAVOUR if own.side.sign == measure.favoured else 1),
        )
        if offer.worth == -inf and strengths:
            break
        side, strength = offer.side, offer.worth
        lead = seed = int(side.places[offer.seed])
        if sharpening and (offer.skewed or account) and len(strengths) < _SHARPENED:
            is_fine = len(ledger.terms_of(lead)) == 1 and ledger.entries.sharpened[lead]
            listing, reshaping = rule if is_fine else space.rule, 1 + (len(strengths) < _SWAPPING)
            sharper, gained = Sharpener(
                ledger, lead, side.sign, side.aside, listing, reshaping, side.background()
            ).run(offer.ratio)
            if account and account.leads and sharper != lead:
                # On the rows left, a lead may grow into the mirror image of the others.
                gained = account.strength_of(sharper)
                sharper = sharper if gained >= _AS_STRONG * strength else lead
            if measure.seeks_causes and not are_alike(ledger, lead, sharper):
                sharper = lead
            if sharper != lead and sharper not in strengths:
                lead, strength = sharper, gained
        if measure.seeks_causes:
            lead = widened(ledger, lead, side.sign, side.aside, strengths)
        strengths[lead], seeds[lead] = strength, seed
        side.set_aside(lead, offer.seed)
        if account:
            account.add(lead)
    lead_of = np.full(len(ledger.entries), -1)
    if account:
        account.prune()
        strengths = {own: strengths[own] for own in account.leads}
    leads = sorted(strengths, key=lambda own: -strengths[own])
    lead_of[:count] = account.owners() if account else _owners(sides, leads, count)
    lead_of[[seeds[own] for own in leads]] = leads
    lead_of[leads] = leads
    return Ranking.of(ledger, leads, lead_of)


def _owners(sides: list[_Side], leads: list[int], count: int) -> np.ndarray:
    """For each finding, the lead that took most of its excess."""
    lead_of = np.empty(count, np.intp)
    for side in sides:
        # What no lead of its own side touches is the mirror of one on the other.
        mirrored = [own for own in leads if own not in side.lead_of] or leads
        lead_of[side.places] = np.where(side.lead_of < 0, mirrored[0], side.lead_of)
    return lead_of
