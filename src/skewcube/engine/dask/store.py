"""Encoded blocks that stay on the workers of a Dask cluster."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from skewcube.engine.block import MAX_ROWS, Block
from skewcube.engine.dask.cluster import Cluster
from skewcube.engine.store import (
    Advance,
    Count,
    Job,
    Keep,
    LocalStore,
    Store,
    count_all,
    passes,
    well_filled,
    with_sums,
)
from skewcube.runtime.deadline import check_time

# A table is short if every worker can take a copy, and it has too few blocks to share evenly.
SHORT_BYTES = 1 << 27
_SHORT_BLOCKS_PER_THREAD = 2
# Up to this size, a lone count ends here sooner than the scheduler could pass it on.
NEAR_BYTES = 1 << 24
# A task counts at most these rows, so that progress shows and a cancelled task soon ends.
_TASK_ROWS = 16 * MAX_ROWS
# The least work, in rough nanoseconds, that is worth a task.
_TASK_WORK = 1e8


class Shard:
    """Some blocks on one worker. Dask may move them, or spill them to disk."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self.blocks = list(well_filled(blocks))

    def __sizeof__(self) -> int:
        return sum(block.nbytes for block in self.blocks)

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrived, ([replace(own, memory={}) for own in self.blocks],)


def _arrived(blocks: list[Block]) -> Shard:
    """Arrays arrive read-only and unaligned, so they are copied."""
    copies = []
    for own in blocks:
        values = None if own.values is None else own.values.copy()
        copies.append(
            Block.blank(own.widths.copy(), own.rows, own.events[: own.rows], values, len(own.keys))
        )
        copies[-1].codes[:], copies[-1].keys[:] = own.codes, own.keys
    return Shard(copies)


class _Held(NamedTuple):
    shard: Any  # The future of a Shard.
    rows: int


class _Bundle(NamedTuple):
    """The shards of one task, all on one worker."""

    home: str | None
    shards: list[Any]
    rows: int


class ClusterStore(Store):
    """A tall table is split by rows. A short one is copied to each worker, and its sets split."""

    def __init__(
        self, cluster: Cluster, shards: Sequence[Any], threads: int | None, advance: Advance
    ) -> None:
        self._cluster, self.threads = cluster, threads
        sizes = cluster.results(cluster.map("measure", _size, shards), advance)
        self.rows, size = map(sum, zip(*sizes, strict=True))
        held = [_Held(shard, rows) for shard, (rows, _) in zip(shards, sizes, strict=True) if rows]
        few_blocks = _SHORT_BLOCKS_PER_THREAD * sum(cluster.threads().values()) * MAX_ROWS
        self._is_short = size <= SHORT_BYTES and self.rows <= few_blocks
        if self._is_short:
            self._held = [self._joined(_Bundle(None, [own.shard for own in held], self.rows))]
        else:
            small = [own for own in held if own.rows < MAX_ROWS // 4]
            self._held = [own for own in held if own.rows >= MAX_ROWS // 4]
            self._held += map(self._joined, self._bundles(small, MAX_ROWS))
        self._near = LocalStore(self.blocks(), threads) if size <= NEAR_BYTES else None

    def blocks(self) -> Iterator[Block]:
        for own in self._held:
            yield from self._cluster.result(own.shard).blocks

    def total(self, count: Count, tick: Advance | None = None) -> np.ndarray:
        if self._near:
            return self._near.total(count, tick)
        check_time()
        parts = [future for future, _ in self._counts(count)]
        # Adding a few parts here saves a round through the scheduler.
        parts = parts if len(parts) <= 4 else [self._cluster.merge(add, parts)]
        sums = copy(reduce(add, map(self._cluster.result, parts)))
        if tick:
            tick(1.0)
        return sums

    def run[Verdict](
        self, jobs: Iterable[Job[Verdict]], advance: Advance, keep: Keep[Verdict]
    ) -> None:
        cluster = self._cluster
        ending = cluster.ending()
        # For each task in flight: its work, and the lane that it frees if it gives verdicts.
        flying: dict[Any, tuple[float, int | None]] = {}
        homes: list[str | None] = [None] * 3
        if self._is_short:
            # Two lanes a thread, so that a worker has its next task in hand.
            threads = cluster.threads()
            turns = range(2 * max(threads.values(), default=0))
            homes = [own for turn in turns for own in threads if turn < 2 * threads[own]] or homes
        groups = passes(jobs, _TASK_WORK / -(-self.rows // MAX_ROWS) if self._is_short else None)

        def launch(lane: int) -> None:
            if not (group := next(groups, None)):
                return
            work, tasks = sum(job.work for job in group), []
            if self._is_short:
                settle, shard = partial(_settled, group), self._held[0].shard
                last = cluster.submit("search", settle, shard, near=homes[lane])
            else:
                tasks = self._counts(partial(count_all, [job.tables for job in group]))
                sums = cluster.merge(add, [future for future, _ in tasks])
                last = cluster.submit("judge", partial(_judged, group), sums)
            flying.update({future: (work * share, None) for future, share in tasks})
            flying[last] = (0.0 if tasks else work, lane)
            ending.update([*(future for future, _ in tasks), last])

        try:
            for lane in range(len(homes)):
                launch(lane)
            for future in ending:
                cluster.check(future)
                work, freed = flying.pop(future)
                if freed is not None:
                    for verdict in cluster.result(future):
                        keep(verdict)
                    launch(freed)
                future.release()
                advance(work)
        finally:
            for future in flying:
                future.release()

    def _counts(self, count: Count) -> list[tuple[Any, float]]:
        """The future of each task's sums, with its share of the rows."""
        submit: Callable[..., Any] = partial(self._cluster.submit, "count", partial(_summed, count))
        return [
            (submit(*bundle.shards, near=bundle.home), bundle.rows / self.rows)
            for bundle in self._bundles(self._held, _TASK_ROWS)
        ]

    def _bundles(self, held: Sequence[_Held], most_rows: int) -> Iterator[_Bundle]:
        """Group shards where they lie now, into at least one task for each thread there."""
        by_home = defaultdict(list)
        for own, home in zip(held, self._cluster.homes([own.shard for own in held]), strict=True):
            by_home[home].append(own)
        threads = self._cluster.threads()
        for home, local in by_home.items():
            needed = -(-sum(own.rows for own in local) // most_rows)
            # Shards that are being made again may turn up on any worker.
            tasks = max(needed, threads.get(home, 1)) if home else len(local)
            local.sort(key=lambda own: own.rows)
            for first in range(min(tasks, len(local))):
                shards, rows = zip(*local[first::tasks], strict=True)
                yield _Bundle(home, list(shards), sum(rows))

    def _joined(self, bundle: _Bundle) -> _Held:
        if len(bundle.shards) == 1:
            return _Held(bundle.shards[0], bundle.rows)
        shard = self._cluster.submit("join", _join, *bundle.shards, near=bundle.home)
        return _Held(shard, bundle.rows)


def _size(shard: Shard) -> tuple[int, int]:
    return sum(block.rows for block in shard.blocks), shard.__sizeof__()


def _join(*shards: Shard) -> Shard:
    return Shard([*shard.blocks for shard in shards])


def _summed(count: Count, *shards: Shard) -> np.ndarray:
    return reduce(add, (count(block) for shard in shards for block in shard.blocks))


def _judged[Verdict](jobs: Sequence[Job[Verdict]], sums: np.ndarray) -> list[Verdict]:
    # A copy, since the judge writes to its sums and Dask may run a task again.
    return [job.judge(own) for job, own in with_sums(jobs, sums.copy())]


def _settled[Verdict](jobs: Sequence[Job[Verdict]], shard: Shard) -> list[Verdict]:
    return [job.judge(_summed(job.tables.count, shard)) for job in jobs]
