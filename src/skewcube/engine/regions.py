"""Rows chosen by any codes, not only by runs of them, and sums over such rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import and_
from typing import NamedTuple

import numpy as np

from skewcube.columns.layout import AXIS_VALUES
from skewcube.engine.block import Block
from skewcube.engine.store import Advance, Count, Store, added, itself
from skewcube.kernels.count.codes import count_profile, mask_runs, recode
from skewcube.runtime.arrays import read_only
from skewcube.runtime.scratch import scratch

_KEPT_MASKS = 64
_LISTED_ROWS = 1 << 12


class Members(NamedTuple):
    """The rows that hold some codes on an axis, or if `line` is negative on the keys of ~line."""

    line: int
    flags: bytes  # 1 for each code that is held.

    @classmethod
    def run(cls, line: int, low: int, high: int, width: int = 256) -> Members:
        return cls(line, bytes(low) + b"\1" * (high - low) + bytes(width - high))

    def mask(self, block: Block) -> np.ndarray:
        kept = block.remembered("masks", dict)
        if (mask := kept.pop(self, None)) is None:
            low, count = self.flags.find(1), self.flags.count(1)
            codes, run = block.codes, (self.line, low, low + count)
            if self.line < 0 or not count or self.flags.rfind(1) >= low + count or run[2] > 255:
                codes, run = scratch("flags", (1, len(block.events)), np.uint8), (0, 1, 2)
                codes[0, block.rows :] = 0
                recode(
                    _line(block, self.line), np.frombuffer(self.flags, np.uint8).copy(), codes[0]
                )
            masks = np.empty((1, codes.shape[1] // 64), np.uint64)
            mask_runs(codes, np.array([run]), masks)
            mask = masks[0]
        kept[self] = mask
        if len(kept) > _KEPT_MASKS:
            kept.pop(next(iter(kept)), None)
        return mask


def _line(block: Block, line: int) -> np.ndarray:
    return read_only(block.codes[line, : block.rows] if line >= 0 else block.keys[~line])


Aside = tuple[tuple[Members, ...], ...]


@dataclass(frozen=True)
class Region:
    """The rows inside one cube, and in none of those that are set aside."""

    inside: tuple[Members, ...] = ()
    aside: Aside = ()

    def mask(self, block: Block) -> np.ndarray:
        return reduce(and_, [own.mask(block) for own in self.inside], self.left(block))

    def left(self, block: Block) -> np.ndarray:
        """The rows not set aside. It starts from the last ones, if those had fewer cubes."""
        if not self.aside:
            return block.present
        known = block.remembered("left", dict)
        done, left = known.get(self.aside[0], ((), block.present))
        if done != self.aside[: len(done)]:
            done, left = (), block.present
        for cube in self.aside[len(done) :]:
            left = left & ~reduce(and_, [own.mask(block) for own in cube])
        known[self.aside[0]] = self.aside, left
        return left


@dataclass(frozen=True)
class Profiles:
    """A request for the sums of each code of some axes, in each of some regions."""

    regions: Sequence[Region]
    axes: Sequence[np.ndarray]
    measures: int

    def count(self, block: Block) -> np.ndarray:
        """By axis of each region in turn, then code. Each code's sums end with a spare number."""
        counted = 2 if block.values is None else self.measures
        shape = (sum(map(len, self.axes)), 256, counted)
        sums, first = np.zeros(shape, np.int32 if block.values is None else np.float64), 0
        rows = scratch("profiled", (_LISTED_ROWS + 64,), np.int32)
        for region, axes in zip(self.regions, self.axes, strict=True):
            own = sums[first : first + len(axes)]
            count_profile(
                block.codes, block.events, block.values, region.mask(block), axes, own, rows
            )
            first += len(axes)
        return with_spare(sums, self.measures, block)


def with_spare(sums: np.ndarray, measures: int, block: Block) -> np.ndarray:
    """A block's sums as cubes hold them. Plain counts come as other rows, and events."""
    wide = np.zeros((*sums.shape[:-1], measures + 1))
    wide[..., :measures] = sums[..., :measures]
    if block.values is None:
        wide[..., 0] += sums[..., 1]
    return wide


def sums_by_key(line: int, keys: int, measures: int, block: Block) -> np.ndarray:
    """The sums of each key on one line."""
    own = block.keys[line].astype(np.intp)
    if block.values is None:
        sums = np.bincount(2 * own + block.events[: block.rows], minlength=2 * keys).reshape(-1, 2)
    else:
        sums = np.column_stack([np.bincount(own, values, keys) for values in block.values.T])
    return with_spare(sums, measures, block)


class View(Store):
    """The same rows on new axes, where each of some `Members` is a run."""

    def __init__(self, store: Store, members: Sequence[Members]) -> None:
        self._store = store
        self._lookups: list[tuple[int, np.ndarray]] = []
        self.rows, self.threads, self.in_memory = store.rows, store.threads, store.in_memory
        self.index_bytes, runs = store.index_bytes, []
        last: dict[int, tuple[int, int]] = {}
        for own in members:
            flags = np.frombuffer(own.flags, np.bool_)
            axis, code = last.get(own.line, (-1, AXIS_VALUES))
            # Conditions share an axis while they share no code.
            if code == AXIS_VALUES or (self._lookups[axis][1][flags] < AXIS_VALUES).any():
                axis, code = len(self._lookups), 0
                self._lookups.append((own.line, np.full(len(flags), AXIS_VALUES, np.uint8)))
            self._lookups[axis][1][flags], last[own.line] = code, (axis, code + 1)
            runs.append((axis, code, code + 1))
        self.runs, self.is_small = np.array(runs, np.int64).reshape(-1, 3), store.is_small
        is_kept = self.is_small or len(self._lookups) * self.rows <= self.index_bytes
        self._kept = list(self.blocks()) if is_kept else []

    def total(self, count: Count, tick: Advance | None = None) -> np.ndarray:
        if self._kept:
            return added(count, [partial(itself, own) for own in self._kept], self.threads)
        return self._store.total(partial(_count_view, self._lookups, count), tick)

    def blocks(self) -> Iterator[Block]:
        return (_viewed(self._lookups, block) for block in self._store.blocks())


def _count_view(lookups: list[tuple[int, np.ndarray]], count: Count, block: Block) -> np.ndarray:
    return count(_viewed(lookups, block))


def _viewed(lookups: list[tuple[int, np.ndarray]], block: Block) -> Block:
    widths = np.full(len(lookups), 255)
    codes = Block.blank(widths, block.rows, None, None).codes
    for (line, lookup), own in zip(lookups, codes, strict=True):
        recode(_line(block, line), lookup, own)
    return replace(block, widths=widths, codes=codes, memory={}, source=block)
