"""Judging sets of axes through their tables."""

from collections.abc import Iterable, Iterator

import numpy as np

from skewcube.engine.store import Advance, Keep
from skewcube.engine.tables import set_products
from skewcube.search.found import Found
from skewcube.search.judging import SetsJob, jobs_for
from skewcube.search.narrowing import Narrower, needs_narrowing
from skewcube.search.space import Space


def judge_tables(
    space: Space,
    groups: Iterable[np.ndarray],
    order: np.ndarray,
    work: float,
    advance: Advance,
    keep: Keep[list[Found]],
) -> None:
    """Count and judge groups of sets, all of which take their axes in this order."""

    def jobs() -> Iterator[SetsJob]:
        narrower = Narrower(space)
        for sets in groups:
            cells = set_products(sets, space.axes.table[:, 0])
            big = needs_narrowing(space, sets, cells)
            if big.any():
                yield from narrower.jobs(sets[big])
                sets, cells = sets[~big], cells[~big]
            yield from jobs_for(space, sets, cells, order, work)

    space.encoded.store.run(jobs(), advance, keep)
