"""The files of one table, read whole or cut into parts."""

from collections.abc import Collection

import polars as pl

from skewcube.errors import InputError, OptionError, choices
from skewcube.io.census import Census, typed_columns
from skewcube.io.delimited import DelimitedGrid
from skewcube.io.grids import CellGrid
from skewcube.io.options import ReadOptions
from skewcube.io.parts import GridPart, HeldPart, Keys, LazyPart, Part, Source, with_keys
from skewcube.io.paths import FileSet
from skewcube.io.table import Table, Wanted, nulls
from skewcube.io.typed import common_schema, open_typed
from skewcube.io.workbook import sheet_grid
from skewcube.runtime.memory import machine_bytes

LOADED_BYTES = 1 << 28
"""A single file is streamed if its text, or its values at 8 bytes each, pass this size."""

PART_ROWS = 1 << 22
_PACKING_RATIO = 8


class Dataset:
    """Files of one format with the same columns."""

    def __init__(self, listing: FileSet, read: ReadOptions, wanted: Wanted) -> None:
        self._listing, self._read, self._wanted = listing, read, wanted
        self._notes = list(listing.notes)
        files = listing.files
        kinds = {file.format(read).replace("jsonl", "json"): file.name for file in files}
        if len(kinds) > 1:
            raise InputError(
                f"These files are of different formats: {' and '.join(kinds.values())}. "
                "Choose one format with a pattern, such as folder/*.parquet."
            )
        (self._kind,) = kinds
        self._grids: list[CellGrid] = []
        if self._kind in ("csv", "xlsx"):
            opener = DelimitedGrid if self._kind == "csv" else sheet_grid
            self._grids = [opener(file, read, wanted) for file in files]
            names = {name: None for grid in self._grids for name in grid.layout.names}
            self._keys = self._typed_keys(names)
            for name in read.text:
                if names and name not in names and name not in listing.keys:
                    raise OptionError(
                        f"There is no column {name!r} to keep as text. {choices(name, names)}"
                    )
        else:
            self._typed = [open_typed(file, self._kind, read, wanted) for file in files]
            self._schema = common_schema(self._typed, wanted)
            if not self._schema:
                raise InputError(f"{files[0].name} is empty.")
            self._keys = self._typed_keys(self._schema)
            self._notes += [note for file in self._typed for note in file.notes]

    def is_large(self, frugal: bool) -> bool:
        """Whether it should be streamed. Text is then parsed three times, so room is used first."""
        file = self._listing.files[0]
        if self._listing.several:
            return True
        if self._kind == "csv":
            room = LOADED_BYTES if frugal else max(LOADED_BYTES, machine_bytes() // 16)
            return file.size * (_PACKING_RATIO if file.packed else 1) > room
        if self._kind in ("parquet", "arrow"):
            return max(file.size, self._typed[0].rows * len(self._schema) * 8) > LOADED_BYTES
        return False

    def whole(self) -> Table:
        notes: list[str] = []
        if self._grids:
            census = Census(self._read, self._wanted, keep=True)
            plan, notes, _ = census.run(self._grids)
            tables = list(map(with_keys, census.frames(plan), self._keys))
        else:
            tables = [part.whole() for part in self._typed_parts(None)]
        frame = pl.concat([table.frame for table in tables], rechunk=False)
        return Table(frame, tables[0].ordered, tuple(dict.fromkeys(self._notes + notes)))

    def streamed(self) -> Source:
        notes: list[str] = []
        parts: list[Part]
        if self._grids:
            plan, notes, rows = Census(self._read, self._wanted, keep=False).run(self._grids)
            pairs = zip(self._grids, self._keys, strict=True)
            parts = [GridPart(grid.name, grid, plan, keys) for grid, keys in pairs]
            if not rows:
                parts = [HeldPart(parts[0].name, with_keys(plan.no_rows(), self._keys[0]))]
        else:
            parts, rows = [*self._typed_parts(PART_ROWS)], sum(file.rows for file in self._typed)
            if not rows:
                parts = [HeldPart(parts[0].name, self.whole())]
        return Source(parts, True, tuple(dict.fromkeys(self._notes + notes)), rows)

    def _typed_parts(self, most: int | None) -> list[LazyPart]:
        ordered = frozenset(
            name
            for name, dtype in self._schema.items()
            if isinstance(dtype, pl.Enum) and any(name in file.ordered for file in self._typed)
        )
        parts = [
            LazyPart(
                file.name,
                file.frame,
                self._schema,
                range(file.rows)[start : start + (most or file.rows)],
                keys,
                ordered,
            )
            for file, keys in zip(self._typed, self._keys, strict=True)
            for start in range(0, file.rows, most or file.rows or 1)
        ]
        no_rows = pl.LazyFrame(schema=self._schema)
        return parts or [LazyPart(self._typed[0].name, no_rows, self._schema, None, self._keys[0])]

    def _typed_keys(self, columns: Collection[str]) -> list[Keys]:
        """Each file's folder keys. A key that the files hold as a column is left to them."""
        texts = {key: cells for key, cells in self._listing.keys.items() if key not in columns}
        frame = pl.DataFrame(texts, schema=dict.fromkeys(texts, pl.String))
        typed, notes = typed_columns(frame, self._read, self._wanted)
        self._notes += notes
        return [
            {key: typed[key][place : place + 1] if key in typed else nulls(key, 1) for key in texts}
            for place in range(len(self._listing.files))
        ]
