"""Files that carry their own types: Parquet, Arrow and JSON."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from skewcube.errors import InputError
from skewcube.io.categories import (
    arrow_with_orders,
    has_pyarrow,
    ordered_in_parquet,
    parquet_orders,
)
from skewcube.io.files import File, blaming
from skewcube.io.options import ReadOptions
from skewcube.io.records import read_json
from skewcube.io.table import Wanted, check_same_columns, check_width, listed
from skewcube.runtime.forks import require_polars_threads

_PANDAS_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


@dataclass(frozen=True)
class TypedFile:
    name: str
    frame: pl.LazyFrame
    schema: dict[str, pl.DataType]
    rows: int
    notes: Sequence[str] = ()
    ordered: frozenset[str] = frozenset()

    def is_null(self, column: str) -> bool:
        require_polars_threads(self.name)
        with blaming(self.name):
            filled = self.frame.select(pl.selectors.by_name(column).count())
            return not filled.collect(engine="streaming").item()


def open_typed(file: File, kind: str, read: ReadOptions, wanted: Wanted) -> TypedFile:
    notes: list[str] = []
    orders: dict[str, pl.Enum] = {}
    with blaming(file.name):
        if kind == "parquet":
            frame, orders, notes = _parquet(file, wanted)
        elif kind == "arrow":
            frame, orders = _arrow(file)
        else:
            loaded, notes = read_json(file, read, wanted)
            frame = loaded.lazy()
        schema = dict(frame.collect_schema()) | orders
        check_width(len(schema))
        rows = frame.select(pl.len()).collect().item()
    schema = {name: dtype for name, dtype in schema.items() if not _PANDAS_INDEX.fullmatch(name)}
    return TypedFile(file.name, frame, schema, rows, notes, frozenset(orders))


def _parquet(file: File, wanted: Wanted) -> tuple[pl.LazyFrame, dict[str, pl.Enum], list[str]]:
    content = file.whole()
    frame = pl.scan_parquet(content, glob=False, hive_partitioning=False)
    categorical = [name for name in _categorical(frame) if wanted(name)]
    declared = ordered_in_parquet(content) if categorical else []
    if not (ordered := [name for name in categorical if name in declared]):
        return frame, {}, []
    if has_pyarrow():
        return frame, parquet_orders(file.name, content, ordered), []
    note = f"Read {listed(ordered)} as unordered. Install pyarrow to read the categories' order."
    return frame, {}, [note]


def _arrow(file: File) -> tuple[pl.LazyFrame, dict[str, pl.Enum]]:
    content = file.whole()
    with file.open() as stream:
        if stream.read(4) == b"\xff\xff\xff\xff":
            return pl.read_ipc_stream(content).lazy(), {}
    frame = pl.scan_ipc(content, glob=False, hive_partitioning=False)
    if _categorical(frame) and has_pyarrow() and (held := arrow_with_orders(file.name, content)):
        return held[0].lazy(), held[1]
    return frame, {}


def _categorical(frame: pl.LazyFrame) -> list[str]:
    return [name for name, dtype in frame.collect_schema().items() if dtype == pl.Categorical]


def common_schema(files: Sequence[TypedFile], wanted: Wanted) -> dict[str, Any]:
    """Types that hold every file's values. Unwanted columns are Null."""
    filled = [file for file in files if file.rows] or [max(files, key=lambda f: len(f.schema))]
    for file in filled[1:]:
        check_same_columns(file.name, file.schema, filled[0].name, filled[0].schema)
    return {name: _common(name, filled) if wanted(name) else pl.Null for name in filled[0].schema}


def _common(name: str, files: Sequence[TypedFile]) -> pl.DataType:
    dtype = _widest([file.schema[name] for file in files])
    if dtype is not None:
        return dtype
    # Writers give any type to a column that is all missing.
    filled = [file for file in files if not file.is_null(name)] or files[:1]
    for file in filled:
        if _widest([filled[0].schema[name], file.schema[name]]) is None:
            raise InputError(
                f"Column {name!r} is {file.schema[name]} in {file.name}, but "
                f"{filled[0].schema[name]} in {filled[0].name}. Give it one type, or exclude it."
            )
    return _widest([file.schema[name] for file in filled]) or pl.Null()


def _widest(dtypes: Sequence[pl.DataType]) -> pl.DataType | None:
    """The one type for several of a family, or None if their families differ."""
    kinds = [dtype for dtype in dict.fromkeys(dtypes) if dtype != pl.Null]
    if all(isinstance(kind, pl.List) for kind in kinds):  # Empty lists fit any type of item.
        kinds = [kind for kind in kinds if kind != pl.List(pl.Null)] or kinds
    if len(kinds) <= 1:
        return kinds[0] if kinds else pl.Null()
    if all(isinstance(kind, pl.String | pl.Categorical | pl.Enum) for kind in kinds):
        return pl.String()
    if all(kind.is_numeric() for kind in kinds):
        if not all(kind.is_integer() for kind in kinds):
            return pl.Float64()
    elif not (
        all(kind == pl.Duration for kind in kinds)
        or (
            all(isinstance(kind, pl.Date | pl.Datetime) for kind in kinds)
            and len({getattr(kind, "time_zone", None) for kind in kinds}) == 1
        )
    ):
        return None
    empty = [pl.DataFrame(schema={"x": kind}) for kind in kinds]
    return pl.concat(empty, how="vertical_relaxed").dtypes[0]
