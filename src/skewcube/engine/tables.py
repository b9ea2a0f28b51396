"""The tables of many sets of axes, counted block by block."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from skewcube.engine.block import Block
from skewcube.kernels.count.set_counts import (
    CHUNK,
    NODE_FIELDS,
    SLOTS,
    count_nodes,
    finish_nodes,
    lay_out,
    rows_and_events,
)
from skewcube.runtime.scratch import scratch


@dataclass(frozen=True)
class Counted(ABC):
    """A request whose sums add over blocks, and give the tables of some sets end to end.

    Set i starts at `starts[i]`, with its last axis outermost and its measures innermost.
    """

    sets: np.ndarray
    widths: np.ndarray
    measures: int
    starts: np.ndarray
    length: int  # Of the sums.
    longest: int  # The length of the largest set's table.

    @abstractmethod
    def fill(self, block: Block, tables: np.ndarray) -> None:
        """Add a block's rows to zeros. Plain counts are of other rows, then of events."""

    def unfold(self, sums: np.ndarray) -> np.ndarray:
        """The sets' tables, from the sums of all blocks."""
        return sums

    def count(self, block: Block) -> np.ndarray:
        """The block's part of the sums."""
        return self.count_in_scratch(block).astype(np.float64)

    def count_in_scratch(self, block: Block) -> np.ndarray:
        """The same, good until this thread's next count. Plain counts are left as integers."""
        tables = scratch("tables", (self.length,), np.int32 if block.values is None else np.float64)
        tables.fill(0)
        self.fill(block, tables)
        if block.values is None and self.measures == 2:
            rows_and_events(tables.view(np.int64))
        return tables


@dataclass(frozen=True)
class Tables(Counted):
    """A request that counts each set's own table. Its sums open with the grand total."""

    nodes: np.ndarray

    @classmethod
    def of(cls, sets: np.ndarray, widths: np.ndarray, measures: int) -> Tables:
        """Sets are rows of axes, padded with -1. Those that share a prefix should be adjacent."""
        sets = np.ascontiguousarray(sets, np.int32)
        nodes = scratch("nodes", (sets.size, NODE_FIELDS), np.int64)
        starts, path = np.empty(len(sets), np.int64), np.empty(sets.shape[1], np.int64)
        count, length, longest = lay_out(sets, widths, measures, path, nodes, starts)
        return cls(sets, widths, measures, starts, length, longest, nodes[:count].copy())

    def fill(self, block: Block, tables: np.ndarray) -> None:
        index, depth, axes = block.index, self.sets.shape[1], len(block.widths)
        tables[: self.measures] = block.total[: self.measures]
        count_nodes(
            block.codes,
            block.events,
            block.values,
            block.rows,
            index.masks,
            index.axes,
            self.nodes,
            tables,
            scratch("path", (depth,), np.int64),
            scratch("row_cells", (depth + 1, CHUNK), np.uint32),
            scratch("cell_masks", (depth * SLOTS * CHUNK // 64,), np.uint64),
            scratch("mask_cells", (depth, SLOTS), np.int64),
            scratch("filled", (depth,), np.int64),
            scratch("uncommon", (axes, CHUNK), np.uint16),
            scratch("listed", (axes,), np.int64),
        )
        finish_nodes(index.axes, self.nodes, tables)


@dataclass(frozen=True)
class Singles(Counted):
    """A request for the tables of single axes, which a block knows without a pass."""

    @classmethod
    def of(cls, sets: np.ndarray, widths: np.ndarray, measures: int) -> Singles:
        lengths = measures * widths[sets[:, 0]]
        ends = lengths.cumsum()
        return cls(sets, widths, measures, ends - lengths, int(ends[-1]), int(lengths.max()))

    def fill(self, block: Block, tables: np.ndarray) -> None:
        sums = block.singles[self.sets[:, 0], :, : self.measures]
        tables[:] = sums[np.arange(sums.shape[1]) < self.widths[self.sets[:, :1]]].ravel()


def set_products(sets: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """The product of each set's axes' factors."""
    padded = np.append(factors.astype(np.float64), 1.0)
    products = padded[sets[:, 0]]
    for position in range(1, sets.shape[1]):
        products *= padded[sets[:, position]]
    return products
