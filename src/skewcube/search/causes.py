"""Making a lead the whole cause of a change, and no more than that."""

from collections.abc import Collection, Sequence
from functools import partial
from math import log
from typing import Any

import numpy as np

from skewcube.measures.trials import Trials
from skewcube.search.ledger import Ledger
from skewcube.search.sharpening import Cube

# Only a few parents are tried, so the rows that one adds need only be plain at this level.
_LEVEL = -log(0.001)
# And they must have moved by this part of the lead's move, as in large tables any move is plain.
_LEAST_PART = 0.1


def are_alike(ledger: Ledger, lead: int, other: int) -> bool:
    """Whether both are rate or both mix. Values whose shares moved apart look like a rate."""
    measure: Any = ledger.space.encoded.measure
    return len({own.kind for own in measure.parts(ledger.entries.own[[lead, other]])}) == 1


def widened(
    ledger: Ledger, lead: int, sign: int, aside: Sequence[Cube], leads: Collection[int]
) -> int:
    """Drop conditions while the rows that they keep out moved too, and the parent is a finding."""
    space, sums_of = ledger.space, partial(ledger.sums_of, aside=aside)
    while len(cube := ledger.terms_of(lead)) > 1:
        parents = [cube[:at] + cube[at + 1 :] for at in range(len(cube))]
        own, wider = sums_of(cube), np.array([sums_of(parent) for parent in parents])
        names, signs = np.zeros((len(cube), 1), np.int32), np.full(len(cube), sign)
        others = np.tile(sums_of(()) - own, (len(cube), 1))
        log_p = Trials(names, names, wider - own, others, signs).log_p(space.rule)
        wholes = np.tile(space.encoded.whole, (len(cube), 1))
        ratios = Trials(names, names - 1, wider, wholes, 0 * signs).log_p(space.rule)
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
