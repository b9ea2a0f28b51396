"""Opening files and lazy frames: in this process, or after a fork in a fresh one."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import polars as pl

from skewcube.io.datasets import Dataset
from skewcube.io.files import blaming
from skewcube.io.options import ReadOptions
from skewcube.io.parts import LazyPart, Source
from skewcube.io.paths import FileSet, is_files, list_files
from skewcube.io.table import Table, Wanted, check_width
from skewcube.runtime.forks import in_fresh_process, polars_is_stranded


def needs_reading(data: object) -> bool:
    return isinstance(data, pl.LazyFrame) or is_files(data)


def read_whole(data: Any, read: ReadOptions, wanted: Wanted) -> Table:
    work = partial(_whole, _located(data), read)
    (table,) = in_fresh_process(work, wanted) if polars_is_stranded() else work(wanted)
    return table


def read_parts(data: Any, read: ReadOptions, wanted: Wanted, frugal: bool) -> Source:
    if not polars_is_stranded():
        return _source(_located(data), read, frugal, wanted)
    (source,) = in_fresh_process(partial(_relayed_source, _located(data), read, frugal), wanted)
    return source


def _located(data: Any) -> pl.LazyFrame | FileSet:
    return data if isinstance(data, pl.LazyFrame) else list_files(data)


def _whole(data: pl.LazyFrame | FileSet, read: ReadOptions, wanted: Wanted) -> list[Table]:
    opened = Dataset(data, read, wanted) if isinstance(data, FileSet) else _lazy_part(data, wanted)
    return [opened.whole()]


def _source(
    data: pl.LazyFrame | FileSet, read: ReadOptions, frugal: bool, wanted: Wanted
) -> Source:
    if isinstance(data, pl.LazyFrame):
        return Source([_lazy_part(data, wanted)], True, (), None)
    dataset = Dataset(data, read, wanted)
    if dataset.is_large(frugal):
        return dataset.streamed()
    return Source.holding(data.files[0].name, dataset.whole())


def _lazy_part(frame: pl.LazyFrame, wanted: Wanted) -> LazyPart:
    with blaming("the lazy frame"):
        schema = frame.collect_schema()
    check_width(len(schema))
    types = {name: dtype if wanted(name) else pl.Null for name, dtype in schema.items()}
    return LazyPart("the lazy frame", frame, types)


def _relayed_source(
    data: pl.LazyFrame | FileSet, read: ReadOptions, frugal: bool, wanted: Wanted
) -> list[Source]:
    source = _source(data, read, frugal, wanted)
    if source.streamed:
        relayed = _RelayedParts(source.parts[0].name, pickle.dumps(source.parts))
        source = replace(source, parts=[relayed])
    return [source]


@dataclass(frozen=True)
class _RelayedParts:
    """All the parts of a table as one, so that each pass over them starts only one process."""

    name: str
    pickled: bytes

    def batches(self) -> Iterator[Table]:
        return in_fresh_process(self._batches)

    def _batches(self, _: object) -> Iterator[Table]:
        for part in pickle.loads(self.pickled):
            yield from part.batches()
