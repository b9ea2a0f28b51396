"""Passing over the rows of one or two sources on the workers of a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import polars as pl

from skewcube.engine.block import MAX_ROWS
from skewcube.engine.dask.cluster import Cluster, sending_rows
from skewcube.engine.dask.partitions import Partition, PartitionTypes
from skewcube.engine.dask.store import ClusterStore, Shard
from skewcube.engine.feed import Encode, Feed, Summarise, batches_of, merged
from skewcube.engine.store import Store
from skewcube.io.parts import HeldPart
from skewcube.io.sources import Part, Source
from skewcube.io.table import Wanted, batch_rows, nulls
from skewcube.runtime.progress import stage


class ClusterFeed(Feed):
    """Workers read the parts themselves. Only a table in memory is sent to them."""

    def __init__(
        self, sources: Sequence[Source], threads: int | None, cluster: Cluster, wanted: Wanted
    ) -> None:
        # Each task takes one of its worker's threads, and starts no others.
        super().__init__(sources, 1)
        self.is_small = False
        self._cluster, self._own_threads, self._wanted = cluster, threads, wanted
        self._sent: dict[int, list[Any]] = {}  # The futures of each side's slices.

    def close(self) -> None:
        self._cluster.close()

    def room_for(self, rows: int) -> int:
        return 0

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
        cluster, futures = self._cluster, []
        with sending_rows():
            for side, source in enumerate(self.sources):
                own, last = partial(work, side), source.parts[-1]
                if isinstance(last, Partition):
                    rows = [part.delayed for part in source.parts if isinstance(part, Partition)]
                    futures += cluster.map(name, partial(_on_partition, own, last.form), rows)
                elif isinstance(last, HeldPart):
                    if side not in self._sent:
                        self._sent[side] = list(map(cluster.hold, _slices(last, self._wanted)))
                    futures += cluster.map(name, own, self._sent[side])
                else:
                    futures += [cluster.submit(name, partial(own, part)) for part in source.parts]
        return futures


def _slices(part: HeldPart, wanted: Wanted) -> Iterator[HeldPart]:
    """A table in memory as runs of rows, without the columns that no worker will read."""
    frame = pl.DataFrame(
        {
            own.name: own
            if wanted(own.name) and own.dtype != pl.Object
            else nulls(own.name, len(own))
            for own in part.table.frame
        }
    )
    step = min(MAX_ROWS, 4 * batch_rows(frame.width))
    for start in range(0, frame.height or 1, step):
        yield HeldPart(part.name, replace(part.table, frame=frame.slice(start, step)))


def _on_partition(work: Callable[[Part], Any], form: PartitionTypes, rows: Any) -> Any:
    return work(form.part(rows))


def _summary(summarise: Summarise, side: int, part: Part) -> Any:
    return reduce(_merged, (summarise(table, side) for table in batches_of(part)), None)


def _merged(one: Any, other: Any) -> Any:
    """A file with no rows may give no batch, and so no summary."""
    return other if one is None else one if other is None else merged(one, other)


def _shard(encode: Encode, side: int, part: Part) -> Shard:
    return Shard(block for table in batches_of(part) for block in encode(table, side))
