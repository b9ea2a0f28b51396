"""A block of encoded rows: the unit over which all counts add."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from skewcube.kernels import set_counts
from skewcube.kernels.codes import index_axes
from skewcube.kernels.row_masks import has_vector_popcount
from skewcube.runtime.scratch import aligned

MAX_ROWS = 1 << 20
PADDING = 255
# An axis with at most this many codes gets a row mask for each.
_MASKED_WIDTH = 16
# An axis is counted from a list of its uncommon rows when they are at most this share.
_SPARSE_SHARE = 0.6
# Rough cycles for 512 rows: counted one by one, from a list, and by one popcount.
_DENSE_COST, _SPARSE_COST = 800, 1200
_POPCOUNT_COST = 1.0 if has_vector_popcount() else 6.0


class Index(NamedTuple):
    """What a block works out once, to count many sets."""

    counts: np.ndarray  # The rows at each code of each axis.
    masks: np.ndarray
    axes: np.ndarray  # As `count_nodes` takes them.


@dataclass(frozen=True)
class Block:
    """Rows as byte codes, one row of `codes` for each axis, padded to a multiple of 512.

    Each row adds its `values` to a cube. Without them it adds 1, and 1 more if it is an event.
    """

    widths: np.ndarray
    rows: int
    codes: np.ndarray
    events: np.ndarray
    values: np.ndarray | None

    @classmethod
    def blank(
        cls, widths: np.ndarray, rows: int, events: np.ndarray | None, values: np.ndarray | None
    ) -> "Block":
        """A block whose codes are still to be written."""
        padded = -(-rows // 512) * 512
        lines = aligned((len(widths) + 1) * padded).reshape(len(widths) + 1, padded)
        lines[:, rows:] = PADDING
        lines[-1, :rows] = 0 if events is None else events
        return cls(widths, rows, lines[:-1], lines[-1], values)

    @classmethod
    def join(cls, blocks: list["Block"]) -> "Block":
        if len(blocks) == 1:
            return blocks[0]
        events = np.concatenate([block.events[: block.rows] for block in blocks])
        values = [block.values for block in blocks if block.values is not None]
        joined = cls.blank(
            blocks[0].widths, len(events), events, np.concatenate(values) if values else None
        )
        parts = [block.codes[:, : block.rows] for block in blocks]
        np.concatenate(parts, axis=1, out=joined.codes[:, : joined.rows])
        return joined

    @property
    def nbytes(self) -> int:
        """The memory that the block takes once it is indexed."""
        masks = int(self.widths[self.widths <= _MASKED_WIDTH].sum()) * self.rows // 8
        values = 0 if self.values is None else self.values.nbytes
        return self.codes.nbytes + self.events.nbytes + values + masks

    @cached_property
    def total(self) -> np.ndarray:
        """The sum of the values, or the rows that are not events and those that are."""
        if self.values is not None:
            return np.einsum("ij->j", self.values)
        events = np.count_nonzero(self.events[: self.rows])
        return np.array([self.rows - events, events])

    @property
    def index(self) -> Index:
        # Not a cached_property, whose one lock would make threads index their blocks in turn.
        if "_index" not in self.__dict__:
            self.__dict__["_index"] = self._indexed()
        return self.__dict__["_index"]

    def _indexed(self) -> Index:
        widths, words = self.widths, self.codes.shape[1] // 64
        masked = np.where(widths <= _MASKED_WIDTH, widths, 0)
        first_masks = np.where(masked > 0, np.cumsum(masked) - masked, -1)
        masks = aligned(int(masked.sum()) * words * 8).view(np.uint64).reshape(-1, words)
        counts = np.zeros((len(widths), 256), np.int64)
        index_axes(self.codes, widths, first_masks, masks, counts)
        counts[:, PADDING] = 0
        uncommon = 1 - counts.max(axis=1) / self.rows
        row_cost = np.minimum(_DENSE_COST, _SPARSE_COST * uncommon + 40)
        axes = np.empty((len(widths), 5), np.int64)
        axes[:, set_counts.WIDTH] = widths
        axes[:, set_counts.COMMON] = counts.argmax(axis=1)
        axes[:, set_counts.SPARSE] = uncommon <= _SPARSE_SHARE
        axes[:, set_counts.FIRST_MASK] = first_masks
        affordable = row_cost / (_POPCOUNT_COST * (widths - 1) + 1)
        axes[:, set_counts.POPCOUNT_CELLS] = np.minimum(affordable, set_counts.MASKED_CELLS)
        return Index(counts, masks, axes)
