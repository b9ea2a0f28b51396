"""How much of each finding's gap the leads account for together.

Each lead adds an amount to the value of its rows, and least squares fits those amounts. That takes
only the sums of the rows that two cubes share. A finding that mirrors the leads, or that merely
overlaps several, has no amount of its own left.
"""

from typing import Any, NamedTuple

import numpy as np

from skewcube.engine.cubes import region_sums
from skewcube.engine.regions import Region
from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.measures.rule import Rule, excess_of, is_product, least_effect
from skewcube.search.ledger import Ledger
from skewcube.search.overlaps import Overlaps

# A lead keeps this part of its gap beside the others, and this part of the evidence that it needs.
_LEAST_KEPT, _LEAST_EVIDENCE = 0.25, 0.5
# The squared correlation from which one finding is another's mirror image.
_MIRRORED = 0.3
# Rows that differ from a sum of leads by less than this share only restate them.
_APART = 0.15
# The variance that leads explain is no longer noise, down to this part of it.
_LEAST_NOISE = 0.1
# The leads that there is room for at first.
_ROOM = 32


def is_additive(rule: Rule) -> bool:
    """Whether a cube's excess is the sum of its rows', and is 0 over the whole table."""
    return not (rule.anchored or on_arrays(is_product)(rule)) and rule.half is None


def goes_by_rows(ledger: Ledger) -> bool:
    """Whether there is an account whose bases are the stored rows, which are quick to count."""
    rule, question = ledger.space.rule, ledger.space.encoded.measure.question
    return is_additive(rule) and rule.base == rule.rows and not question.repeats_rows


class _Facts(NamedTuple):
    """Of some findings, before any lead."""

    bases: Any
    rooms: Any  # The centred sum of squares of each one's indicator.
    excesses: Any
    ratios: Any
    least_kept: Any  # What a lead needs of its gap, and of its strength.
    evidence: Any

    def strengths(self, rooms: Any, excesses: Any, noise: float) -> np.ndarray:
        """The log likelihood ratios where this much is left, or -inf for those that are no lead."""
        with np.errstate(all="ignore"):
            apart = rooms / self.rooms
            kept = excesses / (self.excesses * apart)
            strengths = self.ratios * kept * kept * apart
        stands = (apart > _APART) & (kept >= self.least_kept) & (strengths >= noise * self.evidence)
        return np.where(stands, strengths, -np.inf)


class Account:
    """The findings that a ledger held at first, and the leads so far. All sums are centred.

    Each lead gives an axis: what the earlier ones leave of it, scaled to a length of 1.
    """

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._rule, self._count = ledger, ledger.space.rule, len(ledger.entries)
        self._total = float(ledger.space.encoded.whole[self._rule.base])
        self._overlaps = None if goes_by_rows(ledger) else Overlaps(ledger, np.arange(self._count))
        self._facts = self._facts_of(slice(self._count))
        self._rooms, self._excesses = self._facts.rooms.copy(), self._facts.excesses.copy()
        self._noise, self._squares = 1.0, ledger.space.encoded.measure.squares
        self.leads: list[int] = []
        self._lead_facts: list[_Facts] = []
        self._shared: list[np.ndarray] = []  # Between each lead and each finding.
        self._along = np.zeros((_ROOM, self._count))  # How far each finding lies along each axis.
        self._axes = np.zeros((_ROOM, _ROOM))  # Each axis as a sum of leads.
        self._gaps = np.zeros(_ROOM)  # The excess along each axis.
        self._late: dict[tuple[int, int], tuple[_Facts, np.ndarray]] = {}

    def strengths(self) -> np.ndarray:
        """Each finding's log likelihood ratio beside the leads, or -inf if it is no lead."""
        return self._facts.strengths(self._rooms, self._excesses, self._noise)

    def strength_of(self, place: int) -> float:
        """The same for any finding."""
        facts, shared = self._beside_leads(place)
        return float(facts.strengths(*self._left(facts, shared)[1:], self._noise))

    def are_mirrors(self, one: int, other: int) -> bool:
        """Whether two findings say much the same, beside the leads."""
        ledger, bases, along = self._ledger, self._facts.bases, self._along[: len(self.leads)]
        both = ledger.sums_of([ledger.terms_of(one) + ledger.terms_of(other)], ())[0]
        shared = both[self._rule.base] - bases[one] * bases[other] / self._total
        shared -= along[:, one] @ along[:, other]
        return bool(shared**2 >= _MIRRORED * self._rooms[one] * self._rooms[other])

    def add(self, lead: int, rows: np.ndarray) -> None:
        """Where it `goes_by_rows`, it needs those that each finding shares with the lead."""
        (facts, shared), at = self._beside_leads(lead), len(self.leads)
        along, room, excess = self._left(facts, shared)
        if at == len(self._gaps):
            self._along = np.vstack([self._along, self._along])
            self._axes, self._gaps = np.pad(self._axes, (0, at)), np.pad(self._gaps, (0, at))
        scale = max(room, 1e-12 * facts.rooms, 1e-300) ** -0.5
        self._axes[at, :at], self._axes[at, at] = -scale * along @ self._axes[:at, :at], scale
        bases = rows
        if self._overlaps:
            region = Region(self._ledger.members_of(lead))
            bases = self._overlaps.inside(region).sums[:, self._rule.base]
        self._shared.append(own := bases - self._facts.bases * (facts.bases / self._total))
        self._along[at] = own = (own - np.einsum("i,ij->j", along, self._along[:at])) * scale
        self._gaps[at] = excess * scale
        self._rooms -= own * own
        self._excesses -= own * self._gaps[at]
        self._noise = max(self._noise - self._gaps[at] ** 2 / self._squares, _LEAST_NOISE)
        self.leads.append(lead)
        self._lead_facts.append(facts)

    def close(self) -> np.ndarray:
        """Drop the leads that later ones account for, the latest first. The first stays.

        Returns for each finding the lead that accounts for most of its gap.
        """
        count, facts = len(self.leads), _Facts(*np.array(self._lead_facts).T)
        inverse = self._axes[:count, :count].T @ self._axes[:count, :count]
        kept, last = np.ones(count, np.bool_), count
        while True:
            amounts, rooms = inverse @ facts.excesses, 1 / inverse.diagonal().clip(1e-300)
            spare = np.flatnonzero(
                facts.strengths(rooms, amounts * rooms, self._noise)[:last] == -np.inf
            )
            if not (last := int(spare.max(initial=0))):
                break
            inverse = inverse - np.outer(inverse[last], inverse[last] * rooms[last])
            kept[last] = False
        self.leads = np.array(self.leads)[kept].tolist()
        parts = np.array(self._shared)[kept] * amounts[kept, None] * np.sign(self._facts.excesses)
        return np.array(self.leads)[parts.astype(np.float32).argmax(axis=0)]

    def _facts_of(self, places: Any) -> _Facts:
        ledger, rule, entries = self._ledger, self._rule, self._ledger.entries
        own = entries.own[places]
        bases, least = own[:, rule.base], on_arrays(least_effect)(rule, own[:, rule.size])
        effects = np.abs(ledger.space.encoded.measure.effects(own))
        return _Facts(
            bases,
            bases - bases * bases / self._total,
            on_arrays(excess_of)(rule, own.T),
            entries.ratios[places],
            np.maximum(least / np.maximum(effects, 1e-300), _LEAST_KEPT),
            _LEAST_EVIDENCE * ledger.lead_levels(places),
        )

    def _left(self, facts: _Facts, shared: np.ndarray) -> tuple[np.ndarray, float, float]:
        """How far a cube lies along each axis, and the room and the excess that those leave it."""
        along = self._axes[: len(shared), : len(shared)] @ shared
        return along, facts.rooms - along @ along, facts.excesses - along @ self._gaps[: len(along)]

    def _beside_leads(self, place: int) -> tuple[_Facts, np.ndarray]:
        """A finding's facts, and what it shares with each lead."""
        if place < self._count:
            shared = np.array([own[place] for own in self._shared])
            return _Facts(*(own[place] for own in self._facts)), shared
        if (key := (place, len(self.leads))) not in self._late:
            ledger, facts = self._ledger, _Facts(*np.ravel(self._facts_of([place])))
            inside = ledger.members_of(place)
            regions = [Region(inside + ledger.members_of(own)) for own in self.leads]
            sums = region_sums(ledger.space.encoded.store, regions, self._rule.measures)
            bases = np.array([own.bases for own in self._lead_facts])
            self._late[key] = facts, sums[:, self._rule.base] - bases * (facts.bases / self._total)
        return self._late[key]
