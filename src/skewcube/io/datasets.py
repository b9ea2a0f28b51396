"""The files of one table, read whole or cut into parts."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from skewcube.errors import InputError, OptionError, choices
from skewcube.io.census import Census, text_readings
from skewcube.io.delimited import DelimitedGrid
from skewcube.io.files import DATABASES, blaming
from skewcube.io.grids import tidied
from skewcube.io.options import ReadOptions
from skewcube.io.parts import FilePart, Frames, HeldPart, Source
from skewcube.io.paths import FileSet
from skewcube.io.readings import UNREAD, outline
from skewcube.io.schemas import common_schema, scanned_frames
from skewcube.io.table import Table, Wanted, listed
from skewcube.io.typed import open_typed
from skewcube.io.workbook import sheet_grid
from skewcube.runtime.memory import machine_bytes
from skewcube.runtime.spool import Spool

LOADED_BYTES = 1 << 28
"""A single file is streamed if its text, or its values at 8 bytes each, pass this size."""

PART_ROWS = 1 << 22
_PACKING_RATIO = 8


class Dataset:
    """Files of one format with the same columns. With `frugal` as None, they never stream."""

    def __init__(self, found: FileSet, read: ReadOptions, wanted: Wanted, frugal: bool | None):
        self._found, self._read, self._wanted, self._frugal = found, read, wanted, frugal
        self._notes = list(found.notes)
        kinds = {file.format(read).replace("jsonl", "json"): file.name for file in found.files}
        if len(kinds) > 1:
            raise InputError(
                f"These files are of different formats: {' and '.join(kinds.values())}. "
                "Choose one format with a pattern, such as folder/*.parquet."
            )
        ((self._kind, self._name),) = kinds.items()

    def source(self) -> Source:
        return self._grids() if self._kind in ("csv", "xlsx") else self._typed()

    def _grids(self) -> Source:
        opener, files = DelimitedGrid if self._kind == "csv" else sheet_grid, self._found.files
        grids = [opener(file, self._read, self._wanted) for file in files]
        names = {name: None for grid in grids for name in grid.layout.names}
        for name in self._read.text:
            if names and name not in names and name not in self._found.keys:
                known = choices(name, names)
                raise OptionError(f"There is no column {name!r} to keep as text. {known}")
        # Streamed text is parsed three times, so any room is used first.
        room = LOADED_BYTES if self._frugal else max(LOADED_BYTES, machine_bytes() // 16)
        size = files[0].stamp[0] * (_PACKING_RATIO if files[0].packed else 1)
        self._settle_streaming(self._kind == "csv" and size > room)
        # A search reads columns through `Cells`. Who loads a table may read its frame.
        packs = self._frugal is not None and not self._streams
        census = Census(self._read, self._wanted, keep=not self._streams, packs=packs)
        plan, notes, rows = census.run(grids)
        self._notes += notes
        like = outline(plan.readings)
        if packs:
            types, plan = {n: own.dtype for n, own in plan.readings.items()}, census.packing(plan)
            packed = {n: own() for n, own in types.items() if plan.readings[n].dtype is not own}
            like = replace(like, packed=packed)
        frames = plan.frames if self._streams and rows else partial(census.frames, plan)
        works = [(place, partial(frames, grid)) for place, grid in enumerate(grids)]
        return self._source(works, names, like, rows)

    def _typed(self) -> Source:
        read, wanted, files, spool = self._read, self._wanted, self._found.files, Spool()
        opened = [open_typed(file, self._kind, read, wanted, spool) for file in files]
        typed = [own for batches in opened for own in batches]
        texts = {name for own in typed for name, dtype in own.schema.items() if dtype == pl.String}
        texts &= {name for own in typed if own.rows for name in own.loose if wanted(name)}
        with blaming(self._name):
            chosen = pl.selectors.by_name(sorted(texts), require_all=False)
            frames = (own.scan().select(chosen).collect() for own in typed if texts)
            readings, notes = text_readings(frames, read)
        schema = common_schema(typed, lambda name: wanted(name) and name not in texts)
        schema |= {name: readings[name].dtype for name in texts}
        if lacked := [n for n in schema if any(n not in own.schema for own in typed if own.rows)]:
            notes.append(f"Read {listed(lacked)} as missing in the rows that lack them.")
        self._notes += [note for own in typed for note in own.notes] + notes
        rows = sum(own.rows for own in typed)
        size = max(spool.size or files[0].stamp[0], rows * len(schema) * 8)
        self._settle_streaming(self._kind != "json" and size > LOADED_BYTES)
        works = [
            (place, partial(scanned_frames, own, schema, readings, span))
            for place, batches in enumerate(opened)
            for own in batches
            for span in (_spans(own.rows) if self._streams and rows else [None])
        ]
        ordered = frozenset(n for own in typed for n in own.ordered if schema.get(n) == pl.Enum)
        return self._source(works, schema, outline(readings, ordered), rows)

    def _settle_streaming(self, large: bool) -> None:
        self._streams = self._frugal is not None and (large or self._found.several)

    def _source(
        self, works: Sequence[tuple[int, Frames]], names: Collection[str], like: Table, rows: int
    ) -> Source:
        keys, files, parts = self._keys(names), self._found.files, list[FilePart]()
        like = replace(like, notes=tuple(dict.fromkeys(self._notes)))
        for at, work in works:
            # A query's rows are spooled, so its database is free to change.
            watched = files[at] if self._streams and self._kind not in DATABASES else None
            parts.append(FilePart(files[at].name, work, like, [key[[at]] for key in keys], watched))
        if self._streams and rows:
            return Source([*parts], True, like.notes, rows)
        frame = pl.concat([own.frame for part in parts for own in part.batches()], rechunk=False)
        held = HeldPart(self._name, replace(like, frame=frame))
        return Source([held], self._streams, like.notes, rows)

    def _keys(self, columns: Collection[str]) -> list[pl.Series]:
        """Each folder key, for each file. A key that the files hold as a column is left to them."""
        texts = {key: cells for key, cells in self._found.keys.items() if key not in columns}
        keys = tidied(pl.DataFrame(texts, schema=dict.fromkeys(texts, pl.String)))
        readings, notes = text_readings([[k for k in keys if self._wanted(k.name)]], self._read)
        self._notes += notes
        return [readings.get(key.name, UNREAD).apply(key).alias(key.name) for key in keys]


def _spans(rows: int) -> list[range]:
    return [range(rows)[start : start + PART_ROWS] for start in range(0, rows, PART_ROWS)]
