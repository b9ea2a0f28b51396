"""The tables of many sets, counted through the fewer and larger tables that cover them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skewcube.engine.block import Block
from skewcube.engine.tables import Counted, set_products
from skewcube.kernels.count.codes import recode
from skewcube.kernels.count.covers import CHUNK, SPARE, choose_covers, count_covers, sum_out
from skewcube.runtime.arrays import read_only
from skewcube.runtime.scratch import scratch

# A cover's table should stay in cache, which also bounds its axes.
COVER_BYTES = 1 << 19
_MOST_AXES = 20
# Rough nanoseconds: for a row of plain counts, for each measure of other rows, and for each
# number of a cover's table.
ROW_COST, MEASURE_COST, NUMBER_COST = 0.5, 0.45, 1.3


@dataclass(frozen=True)
class Covers(Counted):
    """A request for the tables of some covers. `unfold` turns them into those of the sets."""

    covers: np.ndarray
    owners: np.ndarray
    kept: np.ndarray
    spare: int  # The length of the largest cover's table.

    def fill(self, block: Block, tables: np.ndarray) -> None:
        _count(self, block.codes, block, self.covers, tables)

    def unfold(self, sums: np.ndarray) -> np.ndarray:
        out = scratch("unfolded", (int(self.starts[-1]),), sums.dtype)
        spare = scratch("summed", (self.spare + SPARE * (self.covers.shape[1] + 1),), sums.dtype)
        covers = (self.covers, self.owners, self.kept)
        sum_out(sums, self.widths, self.measures, *covers, self.starts, out, spare)
        return out


@dataclass(frozen=True)
class Recoded(Counted):
    """A request for the table of one set, whose axes are the block's seen through lookups."""

    recodes: tuple[tuple[int, np.ndarray], ...]

    def fill(self, block: Block, tables: np.ndarray) -> None:
        codes = scratch("recoded", (len(self.recodes), block.rows), np.uint8)
        for (axis, lookup), own in zip(self.recodes, codes, strict=True):
            recode(read_only(block.codes[axis, : block.rows]), lookup, own)
        _count(self, codes, block, self.sets, tables)


def _count(
    request: Counted, codes: np.ndarray, block: Block, covers: np.ndarray, tables: np.ndarray
) -> None:
    rows, cells = (
        (block.events, block.values, block.rows),
        scratch("row_cells", (CHUNK,), np.uint32),
    )
    count_covers(codes, *rows, request.widths, request.measures, covers, tables, cells)


def pass_cost(rows: int, measures: int, plain: bool) -> float:
    """Rough nanoseconds to add each of these rows to one cell."""
    return rows * (ROW_COST if plain else MEASURE_COST * measures)


def most_cover_cells(measures: int, plain: bool) -> int:
    return COVER_BYTES // (measures * (4 if plain else 8))


class Covering(NamedTuple):
    """Covers for some sets. `held` lists the sets in order of cover."""

    widths: np.ndarray
    measures: int
    covers: np.ndarray
    lengths: np.ndarray  # Of each cover's table.
    held: np.ndarray
    owners: np.ndarray
    kept: np.ndarray

    @classmethod
    def of(
        cls,
        sets: np.ndarray,
        cells: np.ndarray,
        costs: np.ndarray,
        widths: np.ndarray,
        order: np.ndarray,
        rows: int,
        measures: int,
        plain: bool,
    ) -> Covering:
        """Cover sets that would cost this much on their own, in a block of this many rows."""
        covers = np.full((len(sets), max(_MOST_AXES, sets.shape[1])), -1, np.int32)
        owners, kept = np.empty(len(sets), np.int64), np.empty(len(sets), np.int64)
        most_cells = most_cover_cells(measures, plain)
        queue = np.arange(len(sets))
        count = choose_covers(
            sets,
            cells,
            costs,
            widths,
            order,
            NUMBER_COST * measures,
            most_cells,
            max(256, rows // 128),
            covers,
            owners,
            kept,
            queue,
            np.empty(len(widths), np.bool_),
            np.empty(len(widths)),
        )
        held = np.lexsort((kept, owners))
        lengths = measures * set_products(covers[:count], widths).astype(np.int64)
        return cls(widths, measures, covers[:count], lengths, held, owners[held], kept[held])

    def request(self, sets: np.ndarray, cells: np.ndarray, first: int, end: int) -> Covers:
        """The request for some of the covers."""
        part = slice(*self.owners.searchsorted((first, end)))
        numbers = self.measures * cells[self.held[part]].astype(np.int64)
        starts = np.concatenate([[0], numbers.cumsum()])
        lengths = self.lengths[first:end]
        return Covers(
            sets[self.held[part]],
            self.widths,
            self.measures,
            starts,
            int(lengths.sum()) + SPARE,
            int(numbers.max()),
            self.covers[first:end],
            self.owners[part] - first,
            self.kept[part],
            int(lengths.max()),
        )
