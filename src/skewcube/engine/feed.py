"""Passing over the rows of one or two sources in this process."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any, Self

import polars as pl

from skewcube.engine.block import MAX_ROWS, Block
from skewcube.engine.spill import Spill
from skewcube.engine.store import LocalStore, Store
from skewcube.errors import InputError
from skewcube.io.load import Table
from skewcube.io.sources import Part, Source
from skewcube.io.table import batch_rows
from skewcube.runtime.deadline import check_time
from skewcube.runtime.memory import machine_bytes
from skewcube.runtime.progress import stage
from skewcube.runtime.threads import parallel_map, thread_count

# Encoded rows of a streamed table that stay in memory by default. The rest go to disk.
MEMORY_LIMIT = 512 << 20
# With no limit given, the share of the machine's memory for each index of rows by unit.
INDEX_SHARE = 1 / 32
# The share for copies of rows, and about what a cell of one takes while it is searched.
_COPIES_SHARE, _CELL_BYTES = 1 / 4, 24

Summarise = Callable[[Table, int], Any]  # A batch and its side, to something with `merge`.
Encode = Callable[[Table, int], list[Block]]


def batches_of(part: Part) -> Iterator[Table]:
    """A part's batches, none longer than a block."""
    for table in part.batches():
        if table.frame.height <= MAX_ROWS:
            yield table
        else:
            yield from (replace(table, frame=rows) for rows in table.frame.iter_slices(MAX_ROWS))


def merged(one: Any, other: Any) -> Any:
    return one.merge(other)


class Feed:
    """The rows of a question: one source, or a current one and a baseline."""

    def __init__(
        self, sources: Sequence[Source], threads: int | None, memory_limit: float | None = None
    ) -> None:
        self.sources, self.threads, self._memory_limit = sources, threads, memory_limit
        streamed = any(source.streamed for source in sources)
        self._is_frugal = streamed or memory_limit is not None
        default = MEMORY_LIMIT if streamed else float("inf")
        self._spill = Spill(default if memory_limit is None else memory_limit)
        self._index_bytes = INDEX_SHARE * machine_bytes() if memory_limit is None else 0.0
        # Whether each source is a single batch in memory, worth remembering between passes.
        self.is_small = not streamed and all((own.size or 0) <= MAX_ROWS for own in sources)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free what the encoded rows take outside this process's memory."""
        self._spill.close()

    @property
    def notes(self) -> list[str]:
        """What reading decided or left out."""
        return list(dict.fromkeys(note for source in self.sources for note in source.notes))

    @cached_property
    def samples(self) -> list[Table]:
        """For each source, a table of its columns and their types."""
        samples = []
        for source in self.sources:
            first = next((table for part in source.parts for table in part.batches()), None)
            if first is None:
                raise InputError("The table has no rows.")
            samples.append(first.without_rows() if source.streamed else first)
        return samples

    def fold(self, summarise: Summarise, label: str) -> Any:
        """Merge the summaries of all batches."""
        return reduce(merged, self._each_batch(summarise, label))

    def store(self, encode: Encode) -> Store:
        """Encode every batch."""
        blocks = (*own for own in self._each_batch(encode, "Encoding"))
        return LocalStore(blocks, self.threads, self._spill, self._index_bytes)

    def room_for(self, rows: int) -> int:
        """How many copies of this many rows of the one source may be held and searched at once."""
        width = self.samples[0].frame.width
        if self._is_frugal:
            return int(self._memory_limit is None and rows <= batch_rows(width))
        return max(int(_COPIES_SHARE * machine_bytes() / max(rows * width * _CELL_BYTES, 1)), 1)

    def holding(self, select: Callable[[Table], Iterable[Table]]) -> Feed:
        """What `select` keeps of each batch, in memory. It must keep some."""
        kept = [*own for own in self._each_batch(lambda table, _: select(table), "Reading")]
        frame = reduce(pl.DataFrame.vstack, (own.frame for own in kept))
        source = Source.holding("the table", replace(kept[0], frame=frame))
        return Feed([source], self.threads)

    def _each_batch(self, work: Callable[[Table, int], Any], label: str) -> Iterable[Any]:
        """In order. A long table in memory has two batches in hand, so that no core waits."""
        sizes = [source.size for source in self.sources]
        advance = stage(label, None if None in sizes else sum(filter(None, sizes)))

        def on_batch(batch: tuple[Table, int]) -> Any:
            check_time()
            result = work(*batch)
            advance(batch[0].frame.height)
            return result

        parts = ((part, side) for side, own in enumerate(self.sources) for part in own.parts)
        batches = ((table, side) for part, side in parts for table in batches_of(part))
        if self.is_small or self._is_frugal:
            return map(on_batch, batches)
        return parallel_map(on_batch, batches, min(thread_count(self.threads), 2))
