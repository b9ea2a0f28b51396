"""What the leads of each sign leave of the table, and of each finding."""

from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np

from skewcube.engine.regions import Aside, Region
from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.judge.scores import next_lead
from skewcube.kernels.measures.rule import TOLERANCE, Rule, excess_of
from skewcube.search.account import Account, goes_by_rows, is_additive
from skewcube.search.ledger import Ledger
from skewcube.search.overlaps import Overlaps
from skewcube.search.reference_sample import reference_sample

# Of a group and its mirror image, the favoured one leads unless the other is this much stronger.
_FAVOUR = 2.0


class Offer(NamedTuple):
    """A finding that could be the next lead."""

    seed: int
    sign: int
    worth: float
    ratio: float  # On its rows left.
    skewed: bool  # Whether its rows left are, as those of a finding.


class Remains:
    """It follows the findings that the ledger holds at first."""

    def __init__(self, ledger: Ledger, rule: Rule, finds_owners: bool) -> None:
        space, entries, measure = ledger.space, ledger.entries, ledger.space.encoded.measure
        self._ledger, self._rule, self._finds_owners = ledger, rule, finds_owners
        self._entries, self._signs = entries, measure.signs(entries.own)
        self._order = entries.by_strength[
            np.argsort(-self._signs[entries.by_strength], kind="stable")
        ]
        self._left, self._tables = entries.own.copy(), np.tile(space.encoded.whole, (3, 1))
        self._levels = ledger.lead_levels(slice(None))
        self._favours = np.where(self._signs == measure.favoured, _FAVOUR, 1.0)
        self._lead_of, self._most = np.full(len(entries), -1), np.zeros(len(entries))
        sample = reference_sample(space, entries.found.cubes) if space.axes.shares.any() else None
        self._sides: dict[int, tuple[np.ndarray, Overlaps]] = {}
        for sign in (1, -1):
            if len(places := np.flatnonzero(self._signs == sign)) and goes_by_rows(ledger):
                every = np.append(places, np.flatnonzero(self._signs != sign))
                self._sides[sign] = places, Overlaps(ledger, every, summed=len(places))
            elif len(places):
                self._sides[sign] = places, Overlaps(ledger, places, sample)
        self.aside: dict[int, Aside] = {1: (), -1: ()}

    def best(self, account: Account | None) -> Offer | None:
        """The next lead. With an account, findings count by their strength beside the leads."""
        order, is_first = self._order, not any(self.aside.values())
        beside = None if is_first or account is None else account.strengths()
        if is_first:
            order = order[np.diff(self._signs[order], prepend=0) != 0]
        choose = partial(
            next_lead,
            *(self._rule, self._tables, self._entries.own, self._left, self._signs, self._levels),
            *(np.empty(0) if beside is None else beside, order, np.empty_like(self._tables)),
        )
        seed, ratio, skewed = choose(self._favours)
        if account and seed >= 0 and self._favours[seed] > 1:
            strongest = choose(np.sign(self._favours))
            if strongest[0] != seed and not account.are_mirrors(seed, strongest[0]):
                seed, ratio, skewed = strongest
        if seed < 0 and not is_first:
            return None
        # The strongest finding leads even if it fails the stricter test of a lead.
        seed = int(order[0]) if seed < 0 else seed
        worth = ratio if beside is None else float(beside[seed])
        return Offer(seed, int(self._signs[seed]), worth, ratio, skewed or is_first)

    def rival(self, first: Offer) -> Offer | None:
        """The strongest finding on the other side, before any lead."""
        if not len(others := self._order[self._signs[self._order] != first.sign]):
            return None
        ratio = float(self._entries.ratios[others[0]])
        return Offer(int(others[0]), -first.sign, ratio, ratio, skewed=True)

    def favour(self, offer: Offer) -> float:
        """How many times as strong its mirror image must be, to lead in its place."""
        return float(self._favours[offer.seed])

    def background(self, sign: int) -> np.ndarray | None:
        """The sums that a lead is sharpened against, where those are not the expected ones."""
        rule, whole = self._rule, self._tables[1]
        if rule.anchored:
            # Where all rows miss their forecast one way, more of them would always look stronger.
            return whole if sign * on_arrays(excess_of)(rule, whole) > 0 else None
        return self._tables[1 + sign] if self.aside[sign] and is_additive(rule) else None

    def set_aside(self, lead: int, seed: int) -> np.ndarray:
        """Take a lead's rows, and return what the account needs. It came from the `seed`."""
        sign, cube = int(self._signs[seed]), self._ledger.members_of(lead)
        places, overlaps = self._sides[sign]
        own, taken, rows = overlaps.inside(Region(cube, self.aside[sign]))
        self._left[places] -= taken
        self._tables[1 + sign] -= own
        self.aside[sign] += (cube,)
        self._favours[lead : lead + 1] = 0
        # A lead that swapped a condition may have become another group than its seed.
        old, new = ({own.place for own in self._ledger.terms_of(at)} for at in (seed, lead))
        if old <= new or new <= old:
            self._favours[seed] = 0
        if self._finds_owners:
            self._claim(lead, seed, places, taken)
            # Expected rows are not on a grid, and may not cancel.
            self._left[self._left[:, -1] < TOLERANCE * self._entries.own[:, -1], -1] = 0
        return rows

    def alike(self, lead: int) -> np.ndarray:
        """If a finding names one unit, all of its sign that do so in its column."""
        entries, ledger = self._entries, self._ledger
        if lead >= len(entries) or 1 not in entries.units[lead] or len(ledger.terms_of(lead)) > 1:
            return np.empty(0, np.intp)
        some = (entries.units == 1).any(axis=1) & (entries.found.sizes == 1)
        some = np.flatnonzero(some & (self._signs == self._signs[lead]))
        columns = np.array([ledger.terms_of(own)[0].place for own in some.tolist()])
        return some[columns == columns[some == lead]]

    def close(self, places: np.ndarray) -> None:
        """Let none of these be a lead."""
        self._favours[places] = 0

    def owners(self, leads: list[int]) -> np.ndarray:
        """For each finding, the lead that took most of its excess."""
        lead_of = self._lead_of.copy()
        for places, _ in self._sides.values():
            # What no lead of its own side touches is the mirror of one on the other.
            mirrored = [own for own in leads if own not in lead_of[places]] or leads
            lead_of[places[lead_of[places] < 0]] = mirrored[0]
        return lead_of

    def _claim(self, lead: int, seed: int, places: np.ndarray, taken: np.ndarray) -> None:
        rule = self._rule
        excess = self._signs[seed] * on_arrays(excess_of)(rule, taken.T)
        excess[(taken[:, rule.rows] == 0) & (taken[:, rule.base] == 0)] = -inf
        excess[(places == lead) | (places == seed)] = inf
        more = excess > np.where(self._lead_of[places] < 0, -inf, self._most[places])
        more |= places == lead
        self._lead_of[places[more]], self._most[places[more]] = lead, excess[more]
