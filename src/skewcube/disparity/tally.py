"""One pass that reduces the rows to sums by case, group, stratum and unit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skewcube.columns.conditions import Condition
from skewcube.columns.groupings import Grouping
from skewcube.columns.masks import masks_of
from skewcube.disparity.parting import Parting
from skewcube.engine.slots import Slots
from skewcube.io.load import Table
from skewcube.measures.decisions import Decisions
from skewcube.runtime.arrays import renumbered

# The lines of a tally's keys, which the codes of the groups and of the controls follow.
CASE, SLOT, CODES = range(3)
ROWS, WEIGHT, SQUARES = range(3)


def numbered(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct columns of some lines of codes, in order, and which of them each column is."""
    numbers, span = np.zeros(keys.shape[1], np.int64), 1
    for line in keys:
        width = int(line.max(initial=0)) + 1
        if span * width >= 2**62:
            numbers, span = np.unique(numbers, return_inverse=True)[1], len(numbers)
        numbers *= width
        numbers += line
        span *= width
    if span <= 4 * len(numbers):
        numbers = renumbered(numbers)[1]
    else:
        numbers = np.unique(numbers, return_inverse=True)[1]
    firsts = np.zeros(numbers.max(initial=-1) + 1, np.intp)
    firsts[numbers] = np.arange(len(numbers))
    return keys[:, firsts], numbers


class Tally(NamedTuple):
    """The rows, weight and squared weight of each distinct column of `keys`."""

    keys: np.ndarray
    sums: np.ndarray

    @classmethod
    def added(cls, keys: np.ndarray, places: np.ndarray, sums: np.ndarray | None) -> Tally:
        """From sums that each belong to the column of `keys` at its place. None is single rows."""
        if sums is None:
            added = np.tile(np.bincount(places).astype(np.float64), (3, 1))
        else:
            added = np.array([np.bincount(places, own) for own in sums], np.float64)
        return cls(keys, added).take(np.flatnonzero(added[ROWS]))

    def merge(self, other: Tally) -> Tally:
        keys, sums = map(np.hstack, zip(self, other, strict=True))
        return Tally.added(*numbered(keys), sums)

    def take(self, places: np.ndarray) -> Tally:
        return Tally(self.keys.take(places, axis=1), self.sums.take(places, axis=1))


@dataclass(frozen=True)
class Tallies:
    """For each context: a tally without units, and then one for each grouping."""

    contexts: list[list[Tally]]

    def merge(self, other: Tallies) -> Tallies:
        pairs = zip(self.contexts, other.contexts, strict=True)
        return Tallies([list(map(Tally.merge, *pair, strict=True)) for pair in pairs])


@dataclass(frozen=True)
class Tallier:
    """What to tell apart. It can be sent to other processes."""

    question: Decisions
    groups: Sequence[Parting]
    controls: Sequence[Parting]
    units: Sequence[tuple[Grouping, Slots]]

    @property
    def columns(self) -> list[str]:
        """Those that it reads."""
        parted = [own.name for own in (*self.groups, *self.controls)]
        return [*self.question.columns, *parted, *(n for own, _ in self.units for n in own.columns)]

    def count(self, contexts: Sequence[Sequence[Condition]], table: Table, side: int) -> Tallies:
        partings = [*self.groups, *self.controls]
        if not (pieces := self.question.split(table, side)[0]):
            empty = Tally(np.empty((CODES + len(partings), 0), np.int32), np.empty((3, 0)))
            return Tallies([[empty] * (1 + len(self.units))] * len(contexts))
        (piece,) = pieces
        cells = piece.cells
        keys = np.zeros((CODES + len(partings), cells.rows), np.int32)
        keys[CASE], keys[CODES:] = self.question.cases(cells), [p.codes(cells) for p in partings]
        sums = None
        if piece.counts is not None or piece.weights is not None:
            rows = np.ones(cells.rows) if piece.counts is None else piece.counts
            weights = 1.0 if piece.weights is None else piece.weights
            sums = np.stack([rows, rows * weights, rows * weights**2])
        by_grouping, unit_keys = [numbered(keys)], np.empty(cells.rows, np.uint32)
        for grouping, slots in self.units:
            grouping.encode(cells, unit_keys)
            keys[SLOT] = slots.numbers(unit_keys)
            by_grouping.append(numbered(keys))
        tallies = []
        for inside in map(np.flatnonzero, masks_of(contexts, cells.table)):
            own = None if sums is None else sums.take(inside, axis=1)
            tallies.append([Tally.added(one, places[inside], own) for one, places in by_grouping])
        return Tallies(tallies)
