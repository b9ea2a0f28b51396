"""Searching columns with no intervals cube by cube, which skips what small cubes rule out."""

from dataclasses import dataclass, field
from itertools import pairwise
from math import inf
from threading import Lock

import numpy as np

from skewcube.columns.layout import AXIS_VALUES
from skewcube.engine.packed import MOST_WORDS, packed
from skewcube.engine.store import Advance, Keep
from skewcube.kernels.count.fan_counts import LINKS, FanRoom
from skewcube.kernels.count.packing import Bits
from skewcube.kernels.judge.growth import grow
from skewcube.kernels.judge.stems import END, FIRST, ITEMS, NEXT, START, WIDTH, Lanes, Stems
from skewcube.kernels.rooms import reserve
from skewcube.runtime.scratch import scratch
from skewcube.runtime.threads import parallel_map, thread_count
from skewcube.search.found import Found, gathered
from skewcube.search.kept import Kept
from skewcube.search.lanes import lanes_of
from skewcube.search.space import Space

# In vectors of fans: a batch, which should stay in cache, and the most that are kept.
BATCH_VECTORS, KEPT_VECTORS = 1 << 10, 1 << 21
# Rough nanoseconds of one job.
_LEAST_WORK, _MOST_WORK = 5e5, 3e7
_JOBS_PER_THREAD = 4


class Growth:
    """The search among some axes, whose rows must be plain counts in memory."""

    def __init__(self, space: Space, axes: list[int]) -> None:
        store = space.encoded.store
        self._space, (self._lanes, sources) = space, lanes_of(space, axes)
        self._bits = packed(list(store.blocks()), sources, store.threads)

    def run(
        self,
        smallest: int,
        largest: int,
        work: list[float],
        advance: Advance,
        keep: Keep[list[Found]],
    ) -> int:
        """Pass the findings of these sizes to `keep`, and return the size that memory allowed."""
        space, kept = self._space, Kept.root(self._space, self._lanes)
        threads = thread_count(space.encoded.store.threads)
        for size in range(smallest > 1, largest):
            room = KEPT_VECTORS - len(kept.stems.fans) if 0 < size < largest - 1 else None
            spans = self._spans(kept, work[size + 1], threads) if size else [(0, 1)]
            judged = size + 1 >= smallest
            step = _Step(
                space,
                self._lanes,
                self._bits,
                kept,
                size,
                judged,
                room,
                advance,
                keep,
                judged * work[size + 1] / len(spans),
            )
            batches = [own for part in parallel_map(step.run, spans, threads) for own in part]
            if step.room is not None and step.room < 0:
                return size + 1
            if size and not batches:
                advance(sum(work[max(size + 2, smallest) : largest + 1]))
                break
            kept = kept.with_batches(batches, size) if size else kept
        return largest

    def _spans(self, kept: Kept, work: float, threads: int) -> list[tuple[int, int]]:
        """Share the branches out among jobs."""
        axes, groups = self._lanes.axes, kept.groups
        later = self._lanes.used - axes[:, NEXT]
        each = (axes[:, END] - axes[:, START]) * (later + 3 * WIDTH) * (later > 0)
        is_open = kept.stems.rows[groups[:-1], FIRST, None] <= axes[:, START]
        load = ((groups[1:] - groups[:-1])[:, None] * each * is_open).cumsum()
        work = max(work, int(load[-1]) * (1.0 + self._bits.lines.shape[1] / 150))
        jobs = int(max(min(work / _LEAST_WORK, _JOBS_PER_THREAD * threads), work / _MOST_WORK))
        ends = (
            load.searchsorted(np.arange(1, jobs) * (load[-1] / jobs)).tolist() if jobs > 1 else []
        )
        return list(pairwise(dict.fromkeys([0, *ends, len(load)])))


@dataclass
class _Step:
    """The stems of one size, and the findings that add one condition to them."""

    space: Space
    lanes: Lanes
    bits: Bits
    kept: Kept
    size: int
    judged: bool
    room: int | None  # The vectors that may yet be kept, if these stems are to be.
    advance: Advance
    keep: Keep[list[Found]]
    job_work: float
    lock: Lock = field(default_factory=Lock)

    def run(self, span: tuple[int, int]) -> list[Stems]:
        """Judge some branches, and return their stems if those are to be kept."""
        space, size, depth, measures = (
            self.space,
            self.size,
            self.space.depth,
            self.space.rule.measures,
        )
        levels = space.levels[size + 1 :].tolist()
        # A batch ends between stems, so it may run over by all the children of one.
        most = BATCH_VECTORS + (min(self.lanes.used, AXIS_VALUES) + 1) * len(self.bits.across)
        batch = Stems(
            scratch("stems", (most, ITEMS + 2 * depth), np.int32),
            scratch("stem_sums", (most, measures + 1), np.float64),
            scratch("fans", (most, measures, WIDTH), np.int32),
        )
        room = reserve(
            FanRoom,
            plans=most * (LINKS + 2 * depth),
            latest=len(self.kept.stems.rows),
            left=MOST_WORDS,
            masks=MOST_WORDS,
            places=MOST_WORDS + 2 * WIDTH,
            rows=32 * MOST_WORDS,
            queue=32 * MOST_WORDS,
        )
        place, batches = (span[0], 0), []

        def fill(outputs: Found) -> tuple[bool, bool, int, int]:
            nonlocal place
            before = place
            count, *reached, stems, vectors = grow(
                space.rule,
                levels[0] if self.judged else inf,
                min(levels),
                self.lanes,
                self.bits,
                self.kept.stems,
                self.kept.children,
                self.kept.groups,
                size,
                *place,
                span[1],
                self.room is not None,
                batch if size else self.kept.stems,
                BATCH_VECTORS,
                room.addresses,
                scratch("stem_integers", (2 * depth + self.lanes.used,), np.int64),
                scratch("stem_reals", (32 + ((measures + 1) << (size + 1)),), np.float64),
                *outputs,
            )
            place = tuple(reached)
            if stems and self.room is not None and self.room >= 0:
                with self.lock:
                    self.room -= vectors
                batches.append(
                    Stems(
                        batch.rows[:stems].copy(),
                        batch.sums[:stems].copy(),
                        batch.fans[:vectors].copy(),
                    )
                )
            return place[0] == span[1], place != before, count, count << (size + 1)

        for found in gathered(fill, depth, size + 1, measures):
            self.keep([found])
        self.advance(self.job_work)
        return batches
