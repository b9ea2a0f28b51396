"""Widening a lead to the cause of a change, of which it may be only the part that moved most."""

from collections.abc import Collection, Sequence
from math import log

import numpy as np

from skewcube.engine.cubes import Cubes
from skewcube.engine.regions import Region
from skewcube.measures.trials import Trials
from skewcube.search.ledger import Ledger
from skewcube.search.sharpening import Cube

# Only a few parents are tried, so the rows that one adds need only be plain at this level.
_LEVEL = -log(0.001)


def widened(
    ledger: Ledger, lead: int, sign: int, aside: Sequence[Cube], leads: Collection[int]
) -> int:
    """Drop conditions while the rows that they keep out moved too, and the parent is a finding."""
    space, earlier = ledger.space, tuple(tuple(own.members for own in cube) for cube in aside)
    everything = np.full((1, 1), -1, np.int32)

    def sums_of(cube: Cube) -> np.ndarray:
        region = Region(tuple(own.members for own in cube), earlier)
        request = Cubes(space.runs, everything, space.rule.measures, region)
        return space.encoded.store.total(request.count)[0]

    while len(cube := ledger.terms_of(lead)) > 1:
        parents = [cube[:at] + cube[at + 1 :] for at in range(len(cube))]
        own, wider = sums_of(cube), np.array([sums_of(parent) for parent in parents])
        names, signs = np.zeros((len(cube), 1), np.int32), np.full(len(cube), sign)
        others = np.tile(sums_of(()) - own, (len(cube), 1))
        log_p = Trials(names, names, wider - own, others, signs).log_p(space.rule)
        wholes = np.tile(space.encoded.whole, (len(cube), 1))
        ratios = Trials(names, names - 1, wider, wholes, 0 * signs).log_p(space.rule)
        moved = np.flatnonzero(log_p <= -_LEVEL * ledger.entries.factors[lead])
        places = (
            ledger.listed(parents[at], space.rule, sign) for at in moved[np.argsort(-ratios[moved])]
        )
        if (place := next((own for own in places if own >= 0 and own not in leads), None)) is None:
            break
        lead = place
    return lead
