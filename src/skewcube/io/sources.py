"""Opening a table as parts that yield batches: in this process, or after a fork in a fresh one."""

import pickle
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from skewcube.errors import OptionError
from skewcube.io.datasets import Dataset
from skewcube.io.files import DATABASES
from skewcube.io.frames import from_memory
from skewcube.io.options import ReadOptions
from skewcube.io.parts import FilePart, Source
from skewcube.io.parts import Part as Part
from skewcube.io.paths import FileSet, list_files, needs_reading
from skewcube.io.schemas import UNCOUNTED, scanned_frames
from skewcube.io.table import Table, Wanted
from skewcube.io.typed import lazy_file, scan_delta
from skewcube.runtime.forks import in_fresh_process, polars_is_stranded

_DEFAULTS = ReadOptions()


def open_source(
    data: Any, read: ReadOptions | None = None, wanted: Wanted | None = None, frugal: bool = True
) -> Source:
    """Open anything that `load_table` takes, for reading in batches.

    Unless `frugal`, a CSV file is loaded whole if the machine has ample memory for it.
    Streamed CSV files are read through once here, to fix their types from all rows.

    >>> [part.name for part in open_source({"age": [31, 45]}).parts]
    ['the table']
    """
    return opened(data, *settings(read, wanted), frugal)


def settings(read: ReadOptions | None, wanted: Wanted | None) -> tuple[ReadOptions, Wanted]:
    """The arguments of `open_source`, with their defaults."""
    if not isinstance(read, ReadOptions | None):
        raise OptionError(f"read must be a skewcube.ReadOptions, not a {type(read).__name__}.")
    return read or _DEFAULTS, wanted or (lambda _: True)


def opened(data: Any, read: ReadOptions, wanted: Wanted, frugal: bool | None) -> Source:
    """With `frugal` as None, the table is loaded whole however large it is."""
    if not isinstance(data, pl.LazyFrame):
        if not needs_reading(data):
            return Source.holding("the table", from_memory(data, read, wanted))
        data = list_files(data)
    if not polars_is_stranded():
        return _source(data, read, frugal, wanted)
    (source,) = in_fresh_process(partial(_relayed_source, data, read, frugal), wanted)
    return source


def _source(data: Any, read: ReadOptions, frugal: bool | None, wanted: Wanted) -> Source:
    if isinstance(data, FileSet) and (data.query or read.query):
        read = replace(read, query=data.query or read.query)
        if data.is_delta or data.files[0].format(read) not in DATABASES:
            raise OptionError(f"{data.files[0].name} is not a database, so it takes no query.")
    if isinstance(data, FileSet) and not data.is_delta:
        return Dataset(data, read, wanted, frugal).source()
    file = scan_delta(data.files[0]) if isinstance(data, FileSet) else lazy_file(data)
    types = {name: dtype if wanted(name) else pl.Null for name, dtype in file.schema.items()}
    frames = partial(scanned_frames, file, types, {}, None if frugal is None else UNCOUNTED)
    return Source([FilePart(file.name, frames, Table(pl.DataFrame()))], True)


def _relayed_source(*arguments: Any) -> list[Source]:
    """With all its parts as one, so that each pass over them starts only one process."""
    source = _source(*arguments)
    if not source.streamed:
        return [source]
    frames = partial(in_fresh_process, partial(_frames, pickle.dumps(source.parts)))
    like = getattr(first := source.parts[0], "like", None) or next(first.batches())
    return [replace(source, parts=[FilePart(first.name, frames, like)])]


def _frames(pickled: bytes, _: object) -> Iterator[pl.DataFrame]:
    return (table.frame for part in pickle.loads(pickled) for table in part.batches())
