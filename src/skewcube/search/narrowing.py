"""Sets of columns with many categories, whose full tables would be nearly empty.

A cube is large only if each pair of its conditions is. So such a set is counted on the values
that have a large partner in each other column, and in several parts if that is still too much.
"""

from collections.abc import Iterator
from itertools import batched, combinations
from math import prod

import numpy as np

from skewcube.engine.covers import Recoded
from skewcube.engine.tables import set_products
from skewcube.search.costs import WIDE, counting_work, judging_work
from skewcube.search.judging import SetsJob
from skewcube.search.pair_tables import by_pair, count_pairs
from skewcube.search.space import Axes, Space, large

# A table of up to the first size is never narrowed, and one of over the second is split.
LEAST_CELLS, PART_CELLS = 1 << 17, 1 << 18
_PAIRS_AT_ONCE = 32


def _wide_axes(space: Space) -> np.ndarray:
    return (space.axes.table[:, 0] >= WIDE) & (space.axes.table[:, 3] == 0)


def needs_narrowing(space: Space, sets: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Which sets have two wide axes and a table that costs more to judge than to count."""
    big = cells > max(LEAST_CELLS, min(space.encoded.store.rows // 2, 4 * PART_CELLS))
    if big.any():
        big &= set_products(sets, 1 + _wide_axes(space)) >= 4
        big &= sets[:, 2] >= 0 if sets.shape[1] > 2 else False
    return big


class Narrower:
    """Makes the jobs for such sets. A choice of codes is an integer with a bit for each."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._wide = _wide_axes(space).tolist()
        self._widths = space.axes.table[:, 0].tolist()
        self._partners: dict[tuple[int, int], dict[int, int]] = {}

    def jobs(self, sets: np.ndarray) -> Iterator[SetsJob]:
        rows = [[axis for axis in row if axis >= 0] for row in sets.tolist()]
        pairs = {
            pair
            for row in rows
            for pair in combinations(sorted(a for a in row if self._wide[a]), 2)
        }
        unknown = sorted(pairs - self._partners.keys())
        for some in batched(unknown, _PAIRS_AT_ONCE, strict=False):
            self._count_pairs(list(some))
        for row in rows:
            codes = {axis: (1 << self._widths[axis]) - 1 for axis in row if self._wide[axis]}
            yield from self._parts(row, codes, sets.shape[1])

    def _count_pairs(self, pairs: list[tuple[int, int]]) -> None:
        space, rule = self._space, self._space.rule
        for (one, other), whole in by_pair(count_pairs(space, pairs)).items():
            (codes, shares), (other_codes, other_shares) = self._codes(one), self._codes(other)
            table = whole[np.ix_(codes, other_codes)]
            table = np.dstack([table, rule.total * np.outer(shares, other_shares)])
            both = np.zeros((256, 256), np.bool_)
            both[np.ix_(codes, other_codes)] = large(rule, table)
            for pair, matrix in (((one, other), both), ((other, one), both.T)):
                paired = np.flatnonzero(matrix.any(axis=1))
                packed = np.packbits(matrix[paired], axis=1, bitorder="little")
                self._partners[pair] = {
                    1 << code: int.from_bytes(line.tobytes(), "little")
                    for code, line in zip(paired.tolist(), packed, strict=True)
                }

    def _codes(self, axis: int) -> tuple[np.ndarray, np.ndarray]:
        """The codes of an axis that are conditions, and their shares."""
        axes = self._space.axes
        own = slice(*axes.table[axis, 1:3])
        return axes.conditions[0, own], axes.shares[own]

    def _parts(self, row: list[int], codes: dict[int, int], depth: int) -> Iterator[SetsJob]:
        for axis in codes:
            for other in codes.keys() - {axis}:
                reach = 0
                for code, partners in self._partners[other, axis].items():
                    if code & codes[other]:
                        reach |= partners
                codes[axis] &= reach
            if not codes[axis]:
                return
        widths = [
            codes[axis].bit_count() + 1 if axis in codes else self._widths[axis] for axis in row
        ]
        widest = max(codes, key=lambda axis: codes[axis].bit_count())
        if prod(widths) <= PART_CELLS or codes[widest].bit_count() <= 3:
            yield self._job(row, codes, widths, depth)
            return
        chosen = list(_bits(codes[widest]))
        lower = codes[widest] & ((1 << chosen[len(chosen) // 2]) - 1)
        for half in (lower, codes[widest] ^ lower):
            yield from self._parts(row, codes | {widest: half}, depth)

    def _job(self, row: list[int], codes: dict[int, int], widths: list[int], depth: int) -> SetsJob:
        space, recodes, table, conditions, first = self._space, [], [], [], 0
        for axis, width in zip(row, widths, strict=True):
            _, start, end, overlapping = space.axes.table[axis].tolist()
            lookup, own = np.arange(256, dtype=np.uint8), space.axes.conditions[:, start:end]
            if axis in codes:
                lookup[:] = width - 1
                lookup[list(_bits(codes[axis]))] = range(width - 1)
                own = own[:, lookup[own[0]] < width - 1]
                own[0], own[1] = np.arange(width - 1), np.arange(1, width)
            recodes.append((axis, lookup))
            conditions.append(own)
            table.append([width, first, first + own.shape[1], overlapping])
            first += own.shape[1]
        joined = np.ascontiguousarray(np.hstack(conditions))
        axes = Axes(np.array(table), joined, space.axes.shares[joined[2]])
        sets = np.array([[*range(len(row))] + [-1] * (depth - len(row))], np.int32)
        cells, cubes = prod(widths), prod(own.shape[1] for own in conditions)
        measures, start = space.rule.measures, np.zeros(1, np.int64)
        length = cells * measures
        request = Recoded(sets, np.array(widths), measures, start, length, length, tuple(recodes))
        work = counting_work(space, cells) + judging_work(cells, cubes)
        return SetsJob(request, float(work), space.rule, space.levels, axes)


def _bits(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest
