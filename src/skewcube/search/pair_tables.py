"""The tables of given pairs of axes."""

from dataclasses import dataclass

import numpy as np

from skewcube.engine.tables import Counted, set_products
from skewcube.search.requests import requests_for
from skewcube.search.space import Space

Pair = tuple[int, int]


@dataclass(frozen=True)
class _Job:
    tables: Counted
    work: float

    def judge(self, sums: np.ndarray, advance: object = None) -> tuple[Counted, np.ndarray]:
        return self.tables, self.tables.unfold(sums).copy()


def count_pairs(space: Space, pairs: list[Pair]) -> list[tuple[Counted, np.ndarray]]:
    """Count pairs of rising axes. `by_pair` reads the result."""
    widths, sets = space.encoded.layout.widths, np.array(sorted(pairs), np.int32)
    cells = set_products(sets, widths)
    parts: list[tuple[Counted, np.ndarray]] = []
    requests = requests_for(space, sets, cells, 0 * cells, np.arange(len(widths)), 0.0)
    space.encoded.store.run([_Job(*own) for own in requests], lambda _: None, parts.append)
    return parts


def by_pair(parts: list[tuple[Counted, np.ndarray]]) -> dict[Pair, np.ndarray]:
    """Each pair's table, by first code, second code and measure."""
    tables = {}
    for request, sums in parts:
        for (one, other), start in zip(request.sets.tolist(), request.starts, strict=False):
            shape = (*request.widths[[other, one]], request.measures)
            flat = sums[start : start + np.prod(shape)]
            tables[one, other] = flat.reshape(shape).swapaxes(0, 1).astype(np.float64)
    return tables
