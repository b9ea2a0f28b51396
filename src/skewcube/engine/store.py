"""Where encoded blocks live, and how work is spread over them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from operator import iadd
from threading import Lock
from typing import Any, Protocol

import numpy as np

from skewcube.engine.block import MAX_ROWS, Block
from skewcube.engine.spill import Spill
from skewcube.engine.tables import Counted
from skewcube.runtime.deadline import check_time
from skewcube.runtime.scratch import scratch
from skewcube.runtime.threads import parallel_map, thread_count

Count = Callable[[Block], np.ndarray]
Advance = Callable[[float], None]
type Keep[Verdict] = Callable[[Verdict], None]

# One pass over tall data serves jobs until their tables, or the time for one block, reach these.
_PASS_NUMBERS = 1 << 21
_PASS_NANOSECONDS = 3e8


class Job[Verdict](Protocol):
    """Some tables to count, and what to make of them."""

    @property
    def tables(self) -> Counted: ...

    @property
    def work(self) -> float:
        """Rough nanoseconds for one block, by which progress is measured."""

    def judge(self, sums: np.ndarray, advance: Advance | None = None) -> Verdict:
        """Long work passes 0 to `advance` now and then, so that a limit can stop it."""


class Store(ABC):
    """Encoded rows. Every sum is exact, so the order in which blocks add changes nothing."""

    rows: int
    threads: int | None
    in_memory = False  # Whether this process holds every block.
    is_small = False  # Whether it is one such block, worth any index that saves a later pass.
    index_bytes = 0.0  # What such an index may take over all blocks.

    @abstractmethod
    def total(self, count: Count, tick: Advance | None = None) -> np.ndarray:
        """Add `count(block)` over all blocks, passing the share of rows just done to `tick`."""

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """Every block, brought to this process."""

    def run[Verdict](
        self, jobs: Iterable[Job[Verdict]], advance: Advance, keep: Keep[Verdict]
    ) -> None:
        """Count and judge each job, and pass its verdict to `keep`, in any order.

        An exception from `advance` or `keep` stops the run.
        """
        for group in passes(jobs):
            tables, work = [job.tables for job in group], sum(job.work for job in group)
            sums = self.total(partial(count_all, tables), partial(_scaled, advance, work))
            parts = with_sums(group, sums)
            parallel_map(lambda part: keep(part[0].judge(part[1], advance)), parts, self.threads)


def _scaled(advance: Advance, work: float, share: float) -> None:
    advance(work * share)


def count_all(tables: Sequence[Counted], block: Block) -> np.ndarray:
    return np.concatenate([own.count(block) for own in tables])


def with_sums[Verdict](
    jobs: Sequence[Job[Verdict]], sums: np.ndarray
) -> list[tuple[Job[Verdict], np.ndarray]]:
    """Each job with its part of what `count_all` gave."""
    ends = pairwise(accumulate((job.tables.length for job in jobs), initial=0))
    return [(job, sums[start:end]) for job, (start, end) in zip(jobs, ends, strict=True)]


def passes[Verdict](
    jobs: Iterable[Job[Verdict]], enough_work: float | None = None
) -> Iterator[list[Job[Verdict]]]:
    """Group jobs for one pass each. With `enough_work`, the size of their tables is no limit."""
    group: list[Job[Verdict]] = []
    length, work = 0, 0.0
    for job in jobs:
        group.append(job)
        length, work = length + job.tables.length, work + job.work
        if work >= (enough_work or _PASS_NANOSECONDS) or (
            length >= _PASS_NUMBERS and not enough_work
        ):
            yield group
            group, length, work = [], 0, 0.0
    if group:
        yield group


class LocalStore(Store):
    """Blocks in this process: in memory up to a limit, and on disk past it."""

    def __init__(
        self,
        blocks: Iterable[Block],
        threads: int | None,
        spill: Spill | None = None,
        index_bytes: float = 0.0,
    ) -> None:
        self.rows, self.threads = 0, threads
        self._loaders: list[Callable[[], Block]] = []
        self.in_memory = True
        held = 0
        for block in well_filled(blocks):
            self.rows += block.rows
            held += block.nbytes
            if spill and held > spill.memory_limit:
                self._loaders.append(spill.write(block))
                self.in_memory = False
            else:
                self._loaders.append(partial(itself, block))
        self.is_small = self.in_memory and len(self._loaders) == 1
        self.index_bytes = index_bytes * self.in_memory

    def blocks(self) -> Iterator[Block]:
        return (load() for load in self._loaders)

    def total(self, count: Count, tick: Advance | None = None) -> np.ndarray:
        return added(
            count, self._loaders, self.threads, tick and partial(_scaled, tick, 1 / self.rows)
        )

    def run[Verdict](
        self, jobs: Iterable[Job[Verdict]], advance: Advance, keep: Keep[Verdict]
    ) -> None:
        if len(self._loaders) >= 4 * thread_count(self.threads) or not self.in_memory:
            return super().run(jobs, advance, keep)
        blocks = list(self.blocks())

        def settle(job: Job[Verdict]) -> None:
            # With few blocks, each thread counts and judges a job while it is still in cache.
            if len(blocks) == 1:
                sums = job.tables.count_in_scratch(blocks[0])
            else:
                sums = scratch("sums", (job.tables.length,), np.float64)
                sums.fill(0)
                for block in blocks:
                    sums += job.tables.count_in_scratch(block)
            keep(job.judge(sums, advance))
            advance(job.work)

        parallel_map(settle, jobs, self.threads)


def itself(block: Block) -> Block:
    return block


def added(
    count: Count,
    loaders: Sequence[Callable[[], Block]],
    threads: int | None,
    tick: Advance | None = None,
) -> np.ndarray:
    """The sum of a count over some blocks. `tick` gets the rows of each when it is done."""
    if len(loaders) == 1 and tick is None:
        check_time()
        return count(loaders[0]())
    sums: Any = None
    parts, lock = 0, Lock()

    def add(load: Callable[[], Block]) -> None:
        nonlocal sums, parts
        check_time()
        block = load()
        part = count(block)
        with lock:
            # The first part may be an array that its block keeps.
            sums = part if parts == 0 else sums + part if parts == 1 else iadd(sums, part)
            parts += 1
        if tick:
            tick(block.rows)

    parallel_map(add, loaders, threads)
    return sums


def well_filled(blocks: Iterable[Block]) -> Iterator[Block]:
    """Join small blocks, since each block costs a pass over every table."""
    waiting: list[Block] = []
    rows = 0
    for block in blocks:
        if waiting and rows + block.rows > MAX_ROWS:
            yield Block.join(waiting)
            waiting, rows = [], 0
        waiting.append(block)
        rows += block.rows
        if rows >= MAX_ROWS // 2 or rows * len(block.widths) >= 32 * MAX_ROWS:
            yield Block.join(waiting)
            waiting, rows = [], 0
    if waiting:
        yield Block.join(waiting)
