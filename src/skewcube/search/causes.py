"""Making a lead the whole cause of a change, and no more than that."""

from collections.abc import Collection
from math import log
from typing import Any

import numpy as np

from skewcube.engine.regions import Aside
from skewcube.measures.trials import log_p_inside, log_ratios
from skewcube.search.ledger import Ledger

# Only a few parents are tried, so the rows that one adds need only be plain at this level.
_LEVEL = -log(0.001)
# And they must have moved by this part of the lead's move, as in large tables any move is plain.
_LEAST_PART = 0.1


def are_alike(ledger: Ledger, lead: int, other: int) -> bool:
    """Whether both are rate or both mix. Values whose shares moved apart look like a rate."""
    measure: Any = ledger.space.encoded.measure
    return len({own.kind for own in measure.parts(ledger.entries.own[[lead, other]])}) == 1


def widened(ledger: Ledger, lead: int, sign: int, aside: Aside, leads: Collection[int]) -> int:
    """Drop conditions while the rows that they keep out moved too, and the parent is a finding."""
    space = ledger.space
    while len(cube := ledger.terms_of(lead)) > 1:
        parents = [cube[:at] + cube[at + 1 :] for at in range(len(cube))]
        sums = ledger.sums_of([cube, (), *parents], aside)
        own, others, wider = sums[0], sums[1] - sums[0], sums[2:]
        log_p = log_p_inside(space.rule, wider - own, others, sign)
        ratios = log_ratios(space.rule, wider, space.encoded.whole)
        effects = space.encoded.measure.effects
        outside = effects(others + own - wider)
        far = sign * (effects(wider - own) - outside) >= _LEAST_PART * sign * (
            effects(own) - outside
        )
        moved = np.flatnonzero(far & (log_p <= -_LEVEL * ledger.entries.factors[lead]))
        places = (
            ledger.listed(parents[at], space.rule, sign) for at in moved[np.argsort(-ratios[moved])]
        )
        if (place := next((own for own in places if own >= 0 and own not in leads), None)) is None:
            break
        lead = place
    return lead
