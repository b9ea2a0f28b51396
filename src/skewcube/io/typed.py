"""Sources that carry their own types: Parquet, Arrow, Delta Lake, JSON and databases."""

import io
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import polars as pl
from polars.exceptions import InvalidOperationError, PanicException
lazy import pyarrow.ipc
lazy import pyarrow.parquet

from skewcube.io.columns import decoded
from skewcube.io.databases import query_batches
from skewcube.io.files import DATABASES, File, blaming
from skewcube.io.frames import from_columns
from skewcube.io.options import ReadOptions
from skewcube.io.records import read_json
from skewcube.io.table import Wanted, batch_rows, check_width, listed, nulls
from skewcube.runtime.optional import require
from skewcube.runtime.panics import quiet_panics
from skewcube.runtime.spool import Spool

_AS_NAMED = {"glob": False, "hive_partitioning": False}
_PANDAS_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


@dataclass(frozen=True)
class TypedFile:
    """A file, or a batch of one."""

    name: str
    scan: Callable[[], pl.LazyFrame]
    schema: dict[str, pl.DataType]
    rows: int = 0
    notes: Sequence[str] = ()
    ordered: frozenset[str] = frozenset()
    required: Collection[str] = ()
    """The columns that all files must share. Fields of JSON and of structs are optional."""
    loose: Collection[str] = ()
    """The columns whose text may stand for numbers or dates."""


def lazy_file(frame: pl.LazyFrame, name: str = "the lazy frame") -> TypedFile:
    """A lazy frame, with a column for each field of its structs."""
    with blaming(name):
        required = [own for own in frame.collect_schema() if not _PANDAS_INDEX.fullmatch(own)]
        while pl.Struct in frame.collect_schema().dtypes():
            frame = frame.unnest(pl.selectors.struct(), separator=".")
        schema = {n: t for n, t in frame.collect_schema().items() if not _PANDAS_INDEX.fullmatch(n)}
    check_width(len(schema))
    return TypedFile(name, frame.lazy, schema, required=required)


def scan_delta(folder: File) -> TypedFile:
    """The newest version of a table, which later writes leave as it is."""
    deltalake, path = require("deltalake", "delta"), str(folder.content)
    with blaming(folder.name, deltalake.exceptions.DeltaError):
        frame = pl.scan_delta(path, version=deltalake.DeltaTable(path).version())
        return lazy_file(frame, folder.name)


def open_typed(
    file: File, kind: str, read: ReadOptions, wanted: Wanted, spool: Spool
) -> list[TypedFile]:
    def spooled(names: list[str], columns: list[Any]) -> TypedFile:
        table = from_columns(names, columns, read, wanted)
        frame = pl.DataFrame([_storable(own, table.levels.get(own.name)) for own in table.frame])
        stored = spool.put(frame.write_ipc(None, compression="lz4").getvalue())
        # SQLite has no dates or lists, and lets text stand among numbers.
        rows = zip(names, columns, strict=True) if kind in DATABASES else ()
        loose = [name for name, cells in rows if name in frame and _is_loose(frame[name], cells)]
        scan, schema = partial(_scan_spooled, stored), lazy_file(frame.lazy()).schema
        shared = [name for name in names if not _PANDAS_INDEX.fullmatch(name)]
        return TypedFile(file.name, scan, schema, len(frame), (), table.ordered, shared, loose)

    if kind in DATABASES:
        return [spooled(*batch) for batch in query_batches(file, kind, read.query)]
    with blaming(file.name):
        if kind == "json":
            frame, notes = read_json(file, read, wanted)
            held = lazy_file(frame.lazy(), file.name)
            return [replace(held, rows=len(frame), notes=notes, required=(), loose=held.schema)]
        content = file.whole()
        if (own := _scan(file, content, kind)) is not None:
            scanned = lazy_file(own, file.name)
            names = [n for n, t in scanned.schema.items() if t == pl.Categorical and wanted(n)]
            if names and kind == "parquet":
                names *= '"ordered": true' in pl.read_parquet_metadata(content).get("pandas", "")
            if not names or not find_spec("pyarrow"):
                note = f"Read {listed(names)} as unordered. Install pyarrow to read their order."
                rows = scanned.scan().select(pl.len()).collect().item()
                return [replace(scanned, rows=rows, notes=[note] * bool(names))]
    # Polars lacks some types, such as times at +05:30, and the order of pandas' categories.
    with blaming(file.name, require("pyarrow", "pandas").ArrowException):
        return [spooled(own.schema.names, own.columns) for own in _arrow_batches(content, kind)]


def _scan(file: File, content: Path | bytes, kind: str) -> pl.LazyFrame | None:
    """None if the file has a type that Polars lacks."""
    scan: Any = pl.scan_parquet if kind == "parquet" else pl.scan_ipc
    is_stream = kind == "arrow" and not file.head().startswith(b"ARROW1")
    with quiet_panics(), suppress(PanicException, InvalidOperationError):
        frame = pl.read_ipc_stream(content).lazy() if is_stream else scan(content, **_AS_NAMED)
        if pl.Decimal in frame.collect_schema().dtypes():
            frame.select(pl.selectors.decimal()).head(1).collect()
        return frame
    return None


def _arrow_batches(content: Path | bytes, kind: str) -> Iterator[Any]:
    source = pyarrow.OSFile(str(content)) if isinstance(content, Path) else io.BytesIO(content)
    if kind == "parquet":
        file = pyarrow.parquet.ParquetFile(source)
        schema, pieces = file.schema_arrow, map(file.read_row_group, range(file.num_row_groups))
    else:
        source.seek(8 * (source.read(6) == b"ARROW1"))  # After these bytes, a file is a stream.
        schema, pieces = (own := pyarrow.ipc.open_stream(source)).schema, map(pyarrow.table, own)
    held = schema.empty_table()
    for piece in pieces:
        if full := len(held) >= batch_rows(len(schema)) // 8:
            yield held
        held = piece if full or not len(held) else pyarrow.concat_tables([held, piece])
    yield held


def _scan_spooled(stored: Callable[[], bytes]) -> pl.LazyFrame:
    return pl.scan_ipc(stored())


def _storable(own: pl.Series, levels: tuple | None) -> pl.Series:
    return nulls(own.name, len(own), pl.Binary) if own.dtype == pl.Object else decoded(own, levels)


def _is_loose(column: pl.Series, cells: Any) -> bool:
    if column.dtype != pl.String or not isinstance(cells, tuple):
        return column.dtype.is_numeric()
    stands_for = column.alias("").str.contains(r"^(\d{4}-\d\d-\d\d|\[.*\]$|$)").all()
    return stands_for or not {int, float}.isdisjoint(map(type, cells))
