"""Passing over the rows of one or two sources on the workers of a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial, reduce
from typing import Any

import polars as pl

from skewcube.counting.block import MAX_ROWS
from skewcube.counting.cluster import ClusterStore, Shard
from skewcube.counting.store import Store
from skewcube.questions.feed import Encode, Feed, Summarise, batches_of, merged
from skewcube.questions.partitions import Form, Partition
from skewcube.runtime.cluster import Cluster, sending_rows
from skewcube.runtime.progress import stage
from skewcube.table.reading.parts import HeldPart
from skewcube.table.reading.table import Wanted, batch_rows, nulls
from skewcube.table.sources import Part, Source


class ClusterFeed(Feed):
    """Workers read the parts themselves. Only a table in memory is sent to them."""

    def __init__(
        self, sources: Sequence[Source], threads: int | None, cluster: Cluster, wanted: Wanted
    ) -> None:
        # Each task takes one of its worker's threads, and starts no others.
        super().__init__(sources, 1)
        self.is_small = False
        self._cluster, self._own_threads, self._wanted = cluster, threads, wanted

    def close(self) -> None:
        self._cluster.close()

    def fold(self, summarise: Summarise, label: str) -> Any:
        cluster = self._cluster
        summaries = self._each("summarise", partial(_summary, summarise))
        advance, ending = stage(label, len(summaries)), cluster.ending(summaries)
        whole = cluster.merge(_merged, summaries)
        del summaries  # A summary can then go as soon as it is merged.
        for future in ending:
            cluster.check(future)
            advance(1)
        return cluster.result(whole)

    def store(self, encode: Encode) -> Store:
        shards = self._each("encode", partial(_shard, encode))
        advance = stage("Encoding", len(shards))
        return ClusterStore(self._cluster, shards, self._own_threads, advance)

    def _each(self, name: str, work: Callable[[int, Part], Any]) -> list[Any]:
        """The future of `work` on each part."""
        futures = []
        for side, (source, sent) in enumerate(zip(self.sources, self._sent, strict=True)):
            own: Callable[[Any], Any] = partial(work, side)
            partitions = [part for part in source.parts if isinstance(part, Partition)]
            if partitions:
                own = partial(_on_partition, own, partitions[0].form)
            with sending_rows():
                futures += self._cluster.map(name, own, sent or [one.delayed for one in partitions])
        return futures

    @cached_property
    def _sent(self) -> list[list[Any]]:
        """For each source, the futures of its parts. A Dask DataFrame has its own graph."""
        with sending_rows():
            return [
                []
                if isinstance(source.parts[-1], Partition)
                else [self._cluster.hold(part) for part in self._parts(source)]
                for source in self.sources
            ]

    def _parts(self, source: Source) -> Iterator[Part]:
        for part in source.parts:
            if not isinstance(part, HeldPart):
                yield part
                continue
            whole = part.table.frame
            frame = pl.DataFrame(
                {
                    own.name: own
                    if self._wanted(own.name) and own.dtype != pl.Object
                    else nulls(own.name, len(own))
                    for own in whole
                }
            )
            step = min(MAX_ROWS, 4 * batch_rows(whole.width))
            for start in range(0, whole.height or 1, step):
                yield HeldPart(part.name, replace(part.table, frame=frame.slice(start, step)))


def _on_partition(work: Callable[[Part], Any], form: Form, rows: Any) -> Any:
    return work(form.part(rows))


def _summary(summarise: Summarise, side: int, part: Part) -> Any:
    return reduce(_merged, (summarise(table, side) for table in batches_of(part)), None)


def _merged(one: Any, other: Any) -> Any:
    """A file with no rows may give no batch, and so no summary."""
    return other if one is None else one if other is None else merged(one, other)


def _shard(encode: Encode, side: int, part: Part) -> Shard:
    return Shard(block for table in batches_of(part) for block in encode(table, side))
