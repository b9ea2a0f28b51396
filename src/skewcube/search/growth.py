"""Searching columns with no intervals cube by cube, which skips what small cubes rule out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from math import inf

import numpy as np

from skewcube.counting.packed import MOST_WORDS, packed
from skewcube.kernels import stems
from skewcube.kernels.fan_counts import Bits
from skewcube.kernels.growth import BATCH_SLOTS, BATCH_STEMS, BRANCH_AT, grow
from skewcube.kernels.stems import BRANCH, ITEMS, SLOT, WIDTH, Lanes, Stems
from skewcube.runtime.scratch import scratch
from skewcube.runtime.threads import parallel_map, thread_count
from skewcube.search.found import Found, gathered
from skewcube.search.lanes import lanes_of
from skewcube.search.space import Space

# A batch of fans should stay in cache. Past the second size, fans are not kept.
BATCH_VECTORS, KEPT_VECTORS = 1 << 10, 1 << 21
_LEAST_WORK, _MOST_WORK = 3e5, 3e7
_JOBS_PER_THREAD = 6


@dataclass(frozen=True)
class _Kept:
    """The stems of every size so far. `groups` bounds the largest ones that share their axes."""

    stems: Stems
    children: np.ndarray
    groups: np.ndarray

    @classmethod
    def root(cls, space: Space, lanes: Lanes) -> "_Kept":
        measures = space.rule.measures
        singles = space.encoded.single_sums(space.runs)[lanes.names[::2], :measures]
        fans = singles.reshape(-1, WIDTH, measures).transpose(0, 2, 1).astype(np.int32, order="C")
        rows = np.zeros((1, ITEMS + 2 * space.depth), np.int32)
        root = Stems(rows, space.encoded.whole[None].copy(), fans)
        return cls(root, np.empty(0, np.int32), np.arange(2))

    def with_batches(self, batches: list[Stems], size: int) -> "_Kept":
        parts, old = [self.stems, *batches], len(self.stems.rows)
        slots = 0
        for before, batch in pairwise(parts):
            slots += len(before.fans)
            batch.rows[:, SLOT] += slots
        joined = Stems(*map(np.concatenate, zip(*parts, strict=True)))
        new = joined.rows[old:]
        children = np.full(2 * WIDTH * len(self.stems.fans), -1, np.int32)
        children[: len(self.children)] = self.children
        item, parent = new[:, ITEMS + 2 * size - 2], new[:, ITEMS + 2 * size - 1]
        children[2 * WIDTH * joined.rows[parent, SLOT] + item] = np.arange(old, len(joined.rows))
        changes = np.flatnonzero(new[1:, BRANCH] != new[:-1, BRANCH])
        return _Kept(joined, children, old + np.concatenate([[0], changes + 1, [len(new)]]))


class Growth:
    """The search among some axes, whose rows must be plain counts in memory."""

    def __init__(self, space: Space, axes: list[int]) -> None:
        self._space, self._threads = space, space.encoded.store.threads
        self._lanes, sources = lanes_of(space, axes)
        self._bits: Bits = packed(list(space.encoded.store.blocks()), sources, self._threads)

    def run(
        self,
        smallest: int,
        largest: int,
        work: list[float],
        advance: Callable[[float], None],
        keep: Callable[[list[Found]], None],
    ) -> int:
        """Pass the findings of these sizes to `keep`. Returns the size reached before memory ran short."""
        kept = _Kept.root(self._space, self._lanes)
        if smallest == 1:
            self._job(kept, 0, True, None, keep, (0, 1))
        for size in range(1, largest):
            held = [len(kept.stems.fans)] if size + 1 < largest else None
            judged = size + 1 >= smallest
            spans = self._spans(kept, size)
            job = partial(self._job, kept, size, judged, held, keep)
            step = judged * work[size + 1] / max(len(spans), 1)

            def tracked(span: tuple[int, int]) -> list[Stems]:
                batches = job(span)
                advance(step)
                return batches

            batches = [own for part in parallel_map(tracked, spans, self._threads) for own in part]
            if held and held[0] > KEPT_VECTORS:
                return size + 1
            if not batches:
                break
            kept = kept.with_batches(batches, size)
        return largest

    def _spans(self, kept: _Kept, size: int) -> list[tuple[int, int]]:
        """Share the branches out among jobs."""
        axes, groups = self._lanes.axes, kept.groups
        later = self._lanes.count - axes[:, stems.NEXT]
        each = (axes[:, stems.END] - axes[:, stems.START]) * (later + 3 * WIDTH) * (later > 0)
        is_open = kept.stems.rows[groups[:-1], stems.FIRST, None] <= axes[:, stems.START]
        load = ((groups[1:] - groups[:-1])[:, None] * each * is_open).cumsum()
        work = load[-1] * (1.0 + self._bits.lines.shape[1] / 200)
        jobs = min(work / _LEAST_WORK, _JOBS_PER_THREAD * thread_count(self._threads))
        jobs = int(max(jobs, work / _MOST_WORK, 1))
        ends = load.searchsorted(np.arange(1, jobs) * (load[-1] / jobs)).tolist()
        return list(pairwise(dict.fromkeys([0, *ends, len(load)])))

    def _job(
        self,
        kept: _Kept,
        size: int,
        judged: bool,
        held: list[int] | None,
        keep: Callable[[list[Found]], None],
        span: tuple[int, int],
    ) -> list[Stems]:
        """Judge some branches. With `held`, the vectors kept so far, return their stems too."""
        space, lanes, depth = self._space, self._lanes, self._space.depth
        measures, most = (
            space.rule.measures,
            BATCH_VECTORS
            + min(lanes.count, 254) * len(self._bits.across)
            + 2 * len(self._bits.across),
        )
        batch = Stems(
            scratch("stems", (most, ITEMS + 2 * depth), np.int32),
            scratch("stem_sums", (most, measures + 1), np.float64),
            scratch("fans", (most, measures, WIDTH), np.int32),
        )
        place, batches = np.array([span[0], 0, 0, 0]), []

        def fill(room: Found) -> tuple[bool, bool, int, int]:
            before = place[:2].tolist()
            count = grow(
                space.rule,
                space.levels[size + 1] if judged else inf,
                space.levels[size + 1 :].min(),
                lanes,
                self._bits,
                kept.stems,
                kept.children,
                kept.groups,
                size,
                span[1],
                held is not None,
                place,
                batch if size else kept.stems,
                BATCH_VECTORS,
                scratch("stem_words", (MOST_WORDS,), np.int32),
                scratch("stem_places", (MOST_WORDS + 2 * WIDTH,), np.uint16),
                scratch("judge_integers", (2 * depth + BATCH_VECTORS + lanes.count + 2,), np.int64),
                scratch("judge_reals", (32 + (measures + 1 << depth),), np.float64),
                *room,
            )
            moved = place[:2].tolist() != before
            if moved and held and place[BATCH_STEMS] and held[0] <= KEPT_VECTORS:
                ends = place[[BATCH_STEMS, BATCH_STEMS, BATCH_SLOTS]].tolist()
                batches.append(
                    Stems(*(own[:end].copy() for own, end in zip(batch, ends, strict=True)))
                )
                held[0] += ends[2]
            return place[BRANCH_AT] == span[1], moved, count, count << size + 1

        for found in gathered(fill, depth, measures):
            keep([found])
        return batches
