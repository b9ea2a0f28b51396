"""Rows parted into slots, by unit or by outcome, and the sums of cubes in each slot."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from skewcube.columns.binning import places_among
from skewcube.engine.block import Block
from skewcube.engine.slot_tables import sum_from_tables
from skewcube.engine.sorted_lines import MASK_BYTES, SortedLines
from skewcube.engine.store import Store
from skewcube.kernels.columns.ranks import count_cuts
from skewcube.kernels.count.unit_counts import (
    PIECE_WORDS,
    PIECES,
    Bands,
    count_by_slot,
)
from skewcube.kernels.count.unit_sums import BATCH, TABLE_WORDS, sum_by_slot
from skewcube.kernels.simd.vectors import LANES
from skewcube.runtime.arrays import read_only, renumbered, spans
from skewcube.runtime.scratch import scratch

HEAVY_BITS, _LEVEL_SLOTS = 18, 1 << 8
_MOST_KINDS = 4


class Slotting(ABC):
    """A slot for each row."""

    @property
    @abstractmethod
    def name(self) -> Hashable: ...

    @property
    @abstractmethod
    def used(self) -> int: ...

    @abstractmethod
    def of_rows(self, block: Block) -> np.ndarray: ...

    @property
    def count(self) -> int:
        """The slots, in whole vectors."""
        return -(-self.used // LANES) * LANES

    def sums(
        self, store: Store, runs: np.ndarray, cubes: np.ndarray, places: Sequence[int] | None
    ) -> np.ndarray:
        """By cube, place and slot. Conditions are -1, or rows of `runs`.

        With no `places` it counts the rows that are stored, which is quicker than any real sum.
        """
        room = max(store.index_bytes, MASK_BYTES * store.is_small) / store.rows
        return store.total(partial(self.block_sums, runs, cubes, places, room))

    def block_sums(
        self,
        runs: np.ndarray,
        cubes: np.ndarray,
        places: Sequence[int] | None,
        room: float,
        block: Block,
    ) -> np.ndarray:
        """The block holds on to what later calls could use, in up to `room` bytes for each row."""
        source = block.source or block
        name, kinds, table = self.name, source.events[: block.rows], None
        if places and len(places) > 2 and block.values is not None:
            flags = partial(_as_kinds, block.values, places)
            if known := source.remembered(("kinds", *places), flags):
                name, (kinds, table) = (name, "kinds", *places), known
        bands, targets, ends = source.remembered(name, partial(self._arrange, source, kinds))
        lines = block.memory.get(key := (name, "lines"))
        if lines is None or lines.runs is not runs:
            lines = SortedLines(bands, runs, room * block.rows)
            if lines.are_kept:
                block.memory[key] = lines
        shape = len(cubes), len(places or [0]), self.count
        slots = targets if shape[1] > 1 else targets % self.count
        spare = scratch("band", ((PIECE_WORDS + 2) * PIECES,), np.uint32)
        if table is not None or places is None or block.values is None:
            counts = np.empty(shape if table is None else (shape[0], 1, len(table) * shape[2]))
            for part, masks, listed in lines.masked(block, cubes):
                count_by_slot(bands, slots, masks, listed, counts[part], spare)
            if table is None:
                return counts
            return table.T @ counts.reshape(shape[0], len(table), shape[2])
        paired = partial(_in_pairs, block.values, bands.order, places)
        is_kept, sums = 8 * len(places) <= room, np.zeros(shape)
        amounts = source.remembered((self.name, *places), paired) if is_kept else paired()
        codes_of = partial(lines.codes, block)
        left = sum_from_tables(block.widths, runs, cubes, codes_of, ends, amounts, sums)
        for part, masks, listed in lines.masked(block, cubes[left]):
            sum_by_slot(
                *(bands, slots, masks, listed, sums, spare, left[part], amounts),
                scratch("band_words", (PIECES * BATCH * PIECE_WORDS,), np.uint32),
                scratch("band_rows", (BATCH + 32 * PIECE_WORDS,), np.int64),
                scratch("band_tables", (256 * TABLE_WORDS,), np.float64),
            )
        return sums

    def _arrange(self, block: Block, kinds: np.ndarray) -> tuple[Bands, np.ndarray, np.ndarray]:
        """The bands, each piece's slot, and each slot's first row.

        Pieces of like length share a band.
        """
        slots = self.of_rows(block) + kinds * np.uint16(self.count)
        sizes, longest = np.bincount(slots, minlength=self.count), 32 * PIECE_WORDS
        pieces = -(-sizes // longest)
        targets = np.repeat(np.arange(len(sizes)), pieces)
        skipped = longest * spans(0 * pieces, pieces)
        lengths = np.minimum(sizes[targets] - skipped, longest)
        table = np.zeros((3, -(-len(targets) // PIECES) * PIECES), np.int64)
        facts = np.array([targets, (sizes.cumsum() - sizes)[targets] + skipped, lengths])
        table[:, : len(targets)] = facts[:, np.argsort(-lengths)]
        words = -(-table[2, ::PIECES] // 32)
        firsts, lengths = np.repeat(table[1:].reshape(2, -1, PIECES), words, axis=1)
        done = 32 * spans(0 * words, words)[:, None]
        bands = Bands(
            np.argsort(slots, kind="stable").astype(np.int32),
            PIECES * np.append(0, words.cumsum()),
            (firsts + np.minimum(done, lengths)).ravel(),
            ((1 << (lengths - done).clip(0, 32)) - 1).astype(np.uint32).ravel(),
        )
        return bands, table[0], np.append(0, sizes.cumsum())


def _as_kinds(values: np.ndarray, places: Sequence[int]) -> tuple[np.ndarray, np.ndarray] | None:
    """Where rows add only ones and zeros, in few ways: each row's way, and what each way adds.

    Two arms of events are such, and popcounts are many times as quick as sums.
    """
    codes = np.zeros(len(values), np.intp)
    for bit, place in enumerate(places):
        if not np.array_equal(ones := values[:, place] == 1, values[:, place]):
            return None
        codes |= ones << bit
    ways, kinds = renumbered(codes)
    if len(ways) > _MOST_KINDS:
        return None
    table = ways[:, None] >> np.arange(len(places)) & 1
    return kinds.astype(np.uint8), table.astype(np.float64)


def _in_pairs(values: np.ndarray, order: np.ndarray, places: Sequence[int]) -> np.ndarray:
    pairs = np.zeros((len(order) + 32 * PIECE_WORDS, len(places) + len(places) % 2))
    for at, place in enumerate(places):
        pairs[: len(order), at] = values[order, place]
    return pairs


@dataclass(frozen=True)
class Slots(Slotting):
    """The keys on one line. The `known` ones each have a slot, after any that others share.

    Where some share, a key is known by its last `HEAVY_BITS`.
    """

    line: int
    known: np.ndarray
    shared: int = 0

    @property
    def name(self) -> Hashable:
        return "units", self.line, self.used

    @property
    def used(self) -> int:
        return self.shared + len(self.known)

    def numbers(self, keys: np.ndarray) -> np.ndarray:
        """The slot of each key."""
        if not self.shared:
            return places_among(keys, self.known).astype(np.uint16)
        places = places_among(keys & ((1 << HEAVY_BITS) - 1), self.known)
        is_known = places < len(self.known)
        return np.where(is_known, self.shared + places, keys % self.shared).astype(np.uint16)

    def of_rows(self, block: Block) -> np.ndarray:
        return self.numbers(block.keys[self.line])


@dataclass(frozen=True)
class Sketch(Slotting):
    """Slots whose filled number tells how many keys there are, to within about 4%.

    They come in levels, and each level takes half as many of the keys as the one before.
    """

    line: int
    levels: int

    @classmethod
    def of(cls, line: int, keys: int) -> Sketch:
        return cls(line, (keys // _LEVEL_SLOTS).bit_length() + 1)

    @property
    def name(self) -> Hashable:
        return "sketch", self.line

    @property
    def used(self) -> int:
        return self.levels * _LEVEL_SLOTS

    def of_rows(self, block: Block) -> np.ndarray:
        keys = block.keys[self.line]
        levels = np.minimum(32 - np.frexp(keys)[1], self.levels - 1)
        return (levels * _LEVEL_SLOTS + keys % _LEVEL_SLOTS).astype(np.uint16)

    def keys_in(self, filled: np.ndarray) -> np.ndarray:
        """The number of keys that is expected to fill so many slots."""
        shares = 0.5 ** np.arange(1, self.levels + 1).clip(max=self.levels - 1) / _LEVEL_SLOTS
        counts = np.append(0, np.geomspace(1, 8 / shares[-1], 400))
        return np.interp(
            filled, _LEVEL_SLOTS * (1 - (1 - shares) ** counts[:, None]).sum(axis=1), counts
        )


@dataclass(frozen=True)
class Buckets(Slotting):
    """The ratio of two of a row's values, cut at some edges."""

    top: int
    bottom: int
    edges: np.ndarray

    @property
    def name(self) -> Hashable:
        return "buckets"

    @property
    def used(self) -> int:
        return len(self.edges) + 1

    def of_rows(self, block: Block) -> np.ndarray:
        values: Any = block.values
        places = np.empty(block.rows, np.uint32)
        count_cuts(read_only(values[:, self.top] / values[:, self.bottom]), self.edges, places)
        return places.astype(np.uint16)
