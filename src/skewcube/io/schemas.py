"""One set of columns and types for several typed files, and their rows in those types."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from skewcube.errors import InputError
from skewcube.io.columns import plain
from skewcube.io.files import blaming
from skewcube.io.grids import tidy
from skewcube.io.readings import Reading
from skewcube.io.table import Wanted, batch_rows, check_same_columns, nulls
from skewcube.io.typed import TypedFile
from skewcube.runtime.forks import require_polars_threads

UNCOUNTED = range(1 << 62)
"""The rows of a lazy frame, whose number is not known."""


def common_schema(files: Sequence[TypedFile], wanted: Wanted) -> dict[str, Any]:
    """Types that hold every file's values. Unwanted columns are Null."""
    first, *rest = [file for file in files if file.rows] or [
        max(files, key=lambda f: len(f.schema))
    ]
    if not first.schema:
        raise InputError(f"{first.name} is empty.")
    for file in rest:
        check_same_columns(file.name, file.required, first.name, first.required)
        if file.name != first.name and first.schema.keys().isdisjoint(file.schema):
            check_same_columns(file.name, file.schema, first.name, first.schema)
    names = {name: None for file in (first, *rest) for name in file.schema}
    return {name: _common(name, [first, *rest]) if wanted(name) else pl.Null for name in names}


def scanned_frames(
    file: TypedFile, schema: dict[str, Any], readings: Mapping[str, Reading], rows: range | None
) -> Iterator[pl.DataFrame]:
    """A range of a file's rows in batches, or all at once. Null columns are not read."""
    require_polars_threads(file.name)
    with blaming(file.name):
        frame = file.scan()
        types = [schema.get(name, pl.Null) for name in frame.collect_schema()]
        used = [place for place, dtype in enumerate(types) if dtype != pl.Null]
        # By place, since Polars takes some names for patterns. One column gives the height.
        frame, step = frame.select(pl.nth(used or [0] * bool(types))), batch_rows(len(used))
        batches: Iterable[pl.DataFrame]
        if rows is None or rows == UNCOUNTED:
            batches = frame.collect_batches(chunk_size=step) if rows else [frame.collect()]
        else:  # Slices keep memory bounded: nothing is read ahead of the batch in hand.
            batches = (frame[at : min(at + step, rows.stop)].collect() for at in rows[::step])
        yield from (conformed(batch, schema, readings) for batch in batches)


def conformed(frame: pl.DataFrame, schema: dict, readings: Mapping[str, Reading]) -> pl.DataFrame:
    read = frame.to_dict()

    def typed(name: str, dtype: Any) -> pl.Series:
        if dtype == pl.Null or name not in read or not read[name].count():
            return nulls(name, frame.height, dtype)
        if name in readings:
            return readings[name].apply(tidy(read[name].cast(pl.String)))
        return read[name] if read[name].dtype == dtype else plain(read[name]).cast(dtype)

    return pl.DataFrame({name: plain(typed(name, dtype)) for name, dtype in schema.items()})


def _common(name: str, files: Sequence[TypedFile]) -> pl.DataType:
    files = [file for file in files if name in file.schema]
    if (dtype := _widest([file.schema[name] for file in files])) is not None:
        return dtype
    # Writers give any type to a column that is all missing.
    filled = [file for file in files if _holds_any(file, name)] or files[:1]
    for file in filled:
        if _widest([filled[0].schema[name], file.schema[name]]) is None:
            raise InputError(
                f"Column {name!r} is {file.schema[name]} in {file.name}, but "
                f"{filled[0].schema[name]} in {filled[0].name}. Give it one type, or exclude it."
            )
    return _widest([file.schema[name] for file in filled]) or pl.Null()


def _holds_any(file: TypedFile, column: str) -> bool:
    require_polars_threads(file.name)
    with blaming(file.name):
        filled = file.scan().select(pl.selectors.by_name(column).count())
        return bool(filled.collect(engine="streaming").item())


def _widest(dtypes: Sequence[pl.DataType]) -> pl.DataType | None:
    """The one type for several of a family, or None if their families differ."""
    kinds = [dtype for dtype in dict.fromkeys(dtypes) if dtype != pl.Null]
    if len(kinds) <= 1:
        return kinds[0] if kinds else pl.Null()
    if all(kind == pl.List for kind in kinds):
        inner = _widest([kind.inner for kind in kinds])  # type: ignore[attr-defined]
        return inner and pl.List(inner)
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
