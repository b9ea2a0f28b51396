"""How much of each finding's gap the leads account for together.

Each lead adds an amount to the value of its rows, and least squares fits those amounts. That takes
only the sums of the rows that two cubes share. A finding that mirrors the leads, or that merely
overlaps several, has no amount of its own left.
"""

from typing import Any

import numpy as np

from skewcube.engine.cubes import region_sums
from skewcube.engine.regions import Region
from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.measures.rule import Rule, excess_of, is_product, least_effect
from skewcube.search.ledger import Ledger
from skewcube.search.overlaps import Overlaps
from skewcube.search.sharpening import members_of

# A lead keeps this part of its gap beside the others, and this part of the evidence that it needs.
_LEAST_KEPT, _LEAST_EVIDENCE = 0.25, 0.5
# Rows that differ from a sum of leads by less than this share are rounding.
_APART = 1e-9


def is_additive(rule: Rule) -> bool:
    """Whether a cube's excess is the sum of its rows', and is 0 over the whole table."""
    return not (rule.anchored or on_arrays(is_product)(rule)) and rule.half is None


def _inverse(among: np.ndarray) -> np.ndarray:
    """No lead is a sum of others, but for rounding."""
    return np.linalg.inv(among + np.diag(1e-12 * among.diagonal() + 1e-300))


class Account:
    """The findings that a ledger held at first, and the leads so far. All sums are centred."""

    def __init__(self, ledger: Ledger, ratios: np.ndarray) -> None:
        self._ledger, self._ratios, self._rule = ledger, ratios, ledger.space.rule
        self._total = float(ledger.space.encoded.whole[self._rule.base])
        self._places = np.arange(len(ledger.entries))
        self._overlaps, self._known = Overlaps(ledger, self._places), np.zeros((3, 0))
        self.leads: list[int] = []
        self._shared = np.zeros((len(self._places), 0))  # Between each finding and each lead.
        self._among = np.zeros((0, 0))  # Between leads.

    def strengths(self) -> np.ndarray:
        """Each finding's log likelihood ratio beside the leads, or -inf if it is no lead."""
        return self._beside(self._places, self._ratios, self._shared, self._among, self.leads)

    def strength_of(self, place: int) -> float:
        """The same for any finding."""
        places = np.array([place])
        shared = self._shared_with(place)[None]
        ratios = self._ledger.ratios(places)
        return float(self._beside(places, ratios, shared, self._among, self.leads)[0])

    def add(self, lead: int) -> None:
        region = Region(members_of(self._ledger.terms_of(lead)))
        bases = self._overlaps.inside(region)[1][:, self._rule.base]
        shared = self._shared_with(lead)
        self._shared = np.column_stack([self._shared, self._centred(bases, self._places, lead)])
        own = self._centred(self._bases(lead), lead, lead)
        self._among = np.block([[self._among, shared[:, None]], [shared, own]])
        self.leads.append(lead)

    def prune(self) -> None:
        """Drop the leads that later ones account for, the latest first. The first stays."""
        alone = self._ledger.ratios(np.array(self.leads))
        for at in range(len(self.leads) - 1, 0, -1):
            others, places = np.delete(np.arange(len(self.leads)), at), np.array([self.leads[at]])
            among, leads = self._among[np.ix_(others, others)], np.array(self.leads)[others]
            shared, ratios = self._among[at, others][None], alone[at : at + 1]
            if self._beside(places, ratios, shared, among, leads)[0] == -np.inf:
                self._among, self._shared = among, self._shared[:, others]
                del self.leads[at]

    def owners(self) -> np.ndarray:
        """For each finding, the lead that accounts for most of its gap."""
        amounts = _inverse(self._among) @ self._excesses(self.leads)
        parts = np.sign(self._excesses(self._places))[:, None] * self._shared * amounts
        return np.array(self.leads)[parts.astype(np.float32).argmax(axis=1)]

    def _bases(self, places: Any) -> np.ndarray:
        return self._ledger.entries.own[places, self._rule.base]

    def _excesses(self, places: Any) -> np.ndarray:
        return self._facts()[0, places]

    def _facts(self) -> np.ndarray:
        """Each finding's excess, and the least of its gap and of its strength that a lead needs."""
        ledger, rule = self._ledger, self._rule
        if self._known.shape[1] < len(entries := ledger.entries):
            least = on_arrays(least_effect)(rule, entries.own[:, rule.size])
            effects = np.abs(ledger.space.encoded.measure.effects(entries.own))
            kept = np.maximum(least / np.maximum(effects, 1e-300), _LEAST_KEPT)
            evidence = _LEAST_EVIDENCE * ledger.levels(entries.penalties) * entries.factors
            self._known = np.array([on_arrays(excess_of)(rule, entries.own.T), kept, evidence])
        return self._known

    def _centred(self, shared: np.ndarray, places: Any, others: Any) -> np.ndarray:
        return shared - self._bases(places) * self._bases(others) / self._total

    def _shared_with(self, place: int) -> np.ndarray:
        if not self.leads:
            return np.zeros(0)
        if place < len(self._places):
            return self._shared[place]
        ledger, own = self._ledger, self._ledger.terms_of(place)
        regions = [Region(members_of(own + ledger.terms_of(lead))) for lead in self.leads]
        sums = region_sums(ledger.space.encoded.store, regions, self._rule.measures)
        return self._centred(sums[:, self._rule.base], self.leads, place)

    def _beside(
        self,
        places: np.ndarray,
        ratios: np.ndarray,
        shared: np.ndarray,
        among: np.ndarray,
        leads: Any,
    ) -> np.ndarray:
        if not len(leads):
            return ratios
        excesses, least_kept, evidence = self._facts()[:, places]
        room = self._centred(self._bases(places), places, places)
        fitted = shared @ _inverse(among)
        with np.errstate(all="ignore"):
            apart = 1 - np.einsum("ij,ij->i", fitted, shared) / room
            kept = (1 - fitted @ self._excesses(leads) / excesses) / apart
            strengths = ratios * kept**2 * apart
        stands = (apart > _APART) & (kept >= least_kept) & (strengths >= evidence)
        return np.where(stands, strengths, -np.inf)
