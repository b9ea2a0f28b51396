"""Choosing the few findings to show first, and the lead that each of the others goes under."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import numpy as np

from skewcube.kernels.measures.rule import Rule
from skewcube.runtime.progress import stage
from skewcube.search.account import Account, is_additive
from skewcube.search.causes import are_alike, widened
from skewcube.search.ledger import Ledger
from skewcube.search.remains import Offer, Remains
from skewcube.search.sharpening import Sharpener
from skewcube.search.singles import fine_rule

# The leads that are sharpened, and those among them that may swap a condition for another.
_SHARPENED, _SWAPPING = 12, 4
# Beside the other leads, a sharpened one keeps this part of the strength that it came with.
_AS_STRONG = 0.8
# Past this many leads, another needs this part of the strongest one's strength.
_MANY, _SLIGHT = 20, 0.05
# The most leads that each name one unit in one column. Further ones go under the strongest.
_ALIKE = 10


@dataclass(frozen=True)
class Ranking:
    """Findings in the order shown: higher leads, lower leads, then the rest by likelihood ratio."""

    order: np.ndarray
    leads: int
    explained_by: np.ndarray  # For each place, the place of its lead.

    @classmethod
    def of(cls, ledger: Ledger, leads: list[int], lead_of: np.ndarray) -> Ranking:
        """`leads` holds the strongest first. A finding whose lead is -1 is left out."""
        signs = ledger.space.encoded.measure.signs(ledger.entries.own)
        others = ledger.entries.by_strength
        others = others[(lead_of[others] != others) & (lead_of[others] >= 0)]
        order = np.array([*sorted(leads, key=lambda own: -signs[own]), *others.tolist()], np.intp)
        places = np.zeros(len(signs), np.intp)
        places[order] = np.arange(len(order))
        return cls(order, len(leads), places[lead_of[order]])


def rank(ledger: Ledger, sharpening: bool) -> Ranking:
    """Take the strongest finding, sharpen it, set its rows aside, and score the rest again."""
    space, count, measure = ledger.space, len(ledger.entries), ledger.space.encoded.measure
    if not count:
        return Ranking.of(ledger, [], np.zeros(0, np.intp))
    stage("Choosing leads")
    account = Account(ledger) if is_additive(space.rule) else None
    rule = fine_rule(ledger) if sharpening else space.rule
    sharpening = sharpening and not space.axes.shares.any() and ledger.features.have_detail
    remains = Remains(ledger, rule, finds_owners=account is None)
    seeds: dict[int, int] = {}
    strengths: dict[int, float] = {}
    likewise: list[tuple[np.ndarray, np.ndarray]] = []
    has_rivals = (account or space.rule.half is not None) and not measure.seeks_causes
    sharpen = partial(_sharpened, ledger, remains, account, rule, strengths)
    while offer := remains.best(account):
        lead, strength = offer.seed, offer.worth
        if len(strengths) >= _MANY and strength < _SLIGHT * max(strengths.values()):
            break
        if sharpening and (offer.skewed or account) and len(strengths) < _SHARPENED:
            lead, strength = sharpen(offer)
            # One condition, or a lead of the less favoured side, may be only a part of the rows
            # outside a large group.
            is_doubted = len(ledger.terms_of(lead)) == 1 or offer.sign == -measure.favoured
            if has_rivals and is_doubted and not strengths and (rival := remains.rival(offer)):
                other, gained = sharpen(rival)
                if other != rival.seed and gained > remains.favour(offer) * strength:
                    offer, lead, strength = rival, other, gained
        if measure.seeks_causes:
            lead = widened(ledger, lead, offer.sign, remains.aside[offer.sign], strengths)
        strengths[lead], seeds[lead] = strength, offer.seed
        shared = remains.set_aside(lead, offer.seed)
        if account:
            account.add(lead, shared)
        if len(alike := remains.alike(lead)) and np.isin(alike, list(strengths)).sum() == _ALIKE:
            remains.close(others := np.setdiff1d(alike, list(strengths)))
            likewise.append((others, alike))
    lead_of, owners = np.full(len(ledger.entries), -1), account.close() if account else None
    leads = sorted(account.leads if account else strengths, key=lambda own: -strengths[own])
    lead_of[:count] = remains.owners(leads) if owners is None else owners
    for others, alike in likewise:
        lead_of[others] = next((own for own in leads if own in alike), lead_of[others])
    lead_of[[seeds[own] for own in leads]] = leads
    lead_of[leads] = leads
    return Ranking.of(ledger, leads, lead_of)


def _sharpened(
    ledger: Ledger,
    remains: Remains,
    account: Account | None,
    fine: Rule,
    earlier: Collection[int],
    offer: Offer,
) -> tuple[int, float]:
    """The offered lead's sharper form and its strength, or the lead itself where none will do."""
    lead, sign, space = offer.seed, offer.sign, ledger.space
    is_fine = len(ledger.terms_of(lead)) == 1 and ledger.entries.sharpened[lead]
    listing, reshaping = fine if is_fine else space.rule, 1 + (len(earlier) < _SWAPPING)
    aside, rest = remains.aside[sign], remains.background(sign)
    if account and remains.aside[-sign]:
        aside += remains.aside[-sign]
        rest = ledger.sums_of([()], aside)[0]
    sharpener = Sharpener(ledger, lead, sign, aside, listing, reshaping, rest)
    sharper, gained = sharpener.run(offer.ratio)
    will_do = sharper != lead and sharper not in earlier
    if will_do and account and account.leads:
        # On the rows left, a lead may grow into the mirror image of the others.
        gained = account.strength_of(sharper)
        will_do = gained >= _AS_STRONG * offer.worth
    if will_do and space.encoded.measure.seeks_causes:
        will_do = are_alike(ledger, lead, sharper)
    return (sharper, gained) if will_do else (lead, offer.worth)
