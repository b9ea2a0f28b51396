"""A block of encoded rows: the unit over which all counts add."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from skewcube.kernels.count import set_counts
from skewcube.kernels.count.codes import FEW_CODES, count_codes, mask_runs
from skewcube.kernels.simd.vectors import HAS_VECTOR_BITS
from skewcube.runtime.arrays import aligned, spans

MAX_ROWS = 1 << 20
PADDING = 255
# An axis is counted from a list of its uncommon rows when they are at most this share.
_SPARSE_SHARE = 0.6
# Rough cycles for 512 rows: counted one by one, from a list, and by one popcount.
_DENSE_COST, _SPARSE_COST = 800, 1200
POPCOUNT_COST = 1.0 if HAS_VECTOR_BITS else 6.0


class Index(NamedTuple):
    """What a block works out once, to count many sets."""

    masks: np.ndarray
    axes: np.ndarray  # As `count_nodes` takes them.


@dataclass(frozen=True)
class Block:
    """Rows as byte codes, one row of `codes` for each axis, padded to a multiple of 512.

    Each row adds its `values` to a cube. Without them it adds 1, and 1 more if it is an event.
    `keys` has a line for each column that needs more than a byte, such as a unit's.
    """

    widths: np.ndarray
    rows: int
    codes: np.ndarray
    events: np.ndarray
    values: np.ndarray | None
    keys: np.ndarray
    memory: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    source: Block | None = None  # The block whose rows this shows on other axes.

    @classmethod
    def blank(
        cls,
        widths: np.ndarray,
        rows: int,
        events: np.ndarray | None,
        values: np.ndarray | None,
        keyed: int = 0,
    ) -> Block:
        """A block whose codes and keys are still to be written."""
        padded = -(-rows // 512) * 512
        lines = aligned((len(widths) + 1, padded), np.uint8)
        lines[:, rows:] = PADDING
        lines[-1, :rows] = 0 if events is None else events
        return cls(widths, rows, lines[:-1], lines[-1], values, np.empty((keyed, rows), np.uint32))

    @classmethod
    def join(cls, blocks: list[Block]) -> Block:
        if len(blocks) == 1:
            return blocks[0]
        events = np.concatenate([block.events[: block.rows] for block in blocks])
        values = [block.values for block in blocks if block.values is not None]
        joined = cls.blank(
            blocks[0].widths,
            len(events),
            events,
            np.concatenate(values) if values else None,
            len(blocks[0].keys),
        )
        np.concatenate([block.keys for block in blocks], axis=1, out=joined.keys)
        parts = [block.codes[:, : block.rows] for block in blocks]
        np.concatenate(parts, axis=1, out=joined.codes[:, : joined.rows])
        return joined

    @property
    def nbytes(self) -> int:
        """The memory that the block takes once it is indexed."""
        masks = int(self.widths[self.widths <= FEW_CODES].sum()) * self.rows // 8
        values = 0 if self.values is None else self.values.nbytes
        return self.codes.nbytes + self.events.nbytes + self.keys.nbytes + values + masks

    @cached_property
    def total(self) -> np.ndarray:
        """The sum of the values, or the rows that are not events and those that are."""
        if self.values is not None:
            return np.einsum("ij->j", self.values)
        events = np.count_nonzero(self.events[: self.rows])
        return np.array([self.rows - events, events])

    @cached_property
    def singles(self) -> np.ndarray:
        """The same for each code of each axis."""
        return self._by_code(self.values)

    @cached_property
    def present(self) -> np.ndarray:
        """A bit for each row that is not padding."""
        return np.packbits(self.events != PADDING, bitorder="little").view(np.uint64)

    def remembered(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        if key not in self.memory:
            self.memory[key] = compute()
        return self.memory[key]

    def _by_code(self, values: np.ndarray | None) -> np.ndarray:
        shape = (
            len(self.widths),
            self.widths.max(initial=1),
            2 if values is None else values.shape[1],
        )
        sums = np.zeros(shape, np.int32 if values is None else np.float64)
        count_codes(self.codes, self.events, values, self.rows, self.widths, sums)
        return sums

    @cached_property
    def index(self) -> Index:
        widths, words, plain = self.widths, self.codes.shape[1] // 64, self.values is None
        masked = widths * ((widths <= FEW_CODES) & plain)
        first_masks = np.where(masked > 0, masked.cumsum() - masked, -1)
        masks = aligned((int(masked.sum()), words), np.uint64)
        codes = spans(0 * masked, masked)
        runs = np.column_stack([np.repeat(np.arange(len(widths)), masked), codes, codes + 1])
        mask_runs(self.codes, runs, masks)
        counts = (self.singles if plain else self._by_code(None)).sum(axis=2)
        uncommon = 1 - counts.max(axis=1) / self.rows
        row_cost = np.minimum(_DENSE_COST, _SPARSE_COST * uncommon + 40)
        axes = np.empty((len(widths), 5), np.int64)
        axes[:, set_counts.WIDTH] = widths
        axes[:, set_counts.COMMON] = counts.argmax(axis=1)
        axes[:, set_counts.SPARSE] = uncommon <= _SPARSE_SHARE
        axes[:, set_counts.FIRST_MASK] = first_masks
        affordable = row_cost / (POPCOUNT_COST * (widths - 1) + 1)
        axes[:, set_counts.POPCOUNT_CELLS] = np.minimum(affordable, set_counts.MASKED_CELLS)
        return Index(masks, axes)
