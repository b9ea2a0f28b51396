"""Tables that are already in memory: frames, dicts, records, arrays and sparse matrices."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from skewcube.errors import InputError, LimitError
from skewcube.io.columns import Converted, convert, is_instance, needs_cast
from skewcube.io.options import ReadOptions
from skewcube.io.table import Table, Wanted, check_width, label_text, nulls, unique_names
from skewcube.runtime.transposing import columns_of

MAX_SPARSE_BYTES = 8 << 30
_MOST_NESTING, _MOST_FIELDS = 20, 1000


def from_memory(data: Any, read: ReadOptions, wanted: Wanted) -> Table:
    """Any table that is not a file."""
    if is_instance(data, "dask.dataframe", "DataFrame"):
        data = data.compute()
    if isinstance(data, pl.DataFrame):
        return _from_polars(data, read, wanted)
    if is_instance(data, "pandas", "DataFrame"):
        return from_columns(data.columns, (own for _, own in data.items()), read, wanted)
    if is_instance(data, "pyarrow", "Table", "RecordBatch"):
        return from_columns(data.schema.names, data.columns, read, wanted)
    if hasattr(data, "tocsc"):  # One kind is a mapping too.
        return _from_sparse(data, wanted)
    if isinstance(data, Mapping):
        return from_columns(data, data.values(), read, wanted)
    if isinstance(data, pl.Series) or is_instance(data, "pandas", "Series"):
        return from_columns(["x0" if data.name in (None, "") else data.name], [data], read, wanted)
    if hasattr(data, "__arrow_c_stream__"):
        return _from_polars(pl.DataFrame(data), read, wanted)
    if hasattr(data, "__array__"):
        return _from_array(np.asanyarray(data), read, wanted)
    if isinstance(data, list | tuple):
        return _from_rows(data, read, wanted)
    raise InputError(
        f"A {type(data).__name__} is not a table. Give a Polars, pandas or Arrow table, "
        "a dict of columns, a 2-D array or the path of a file."
    )


def _from_polars(frame: pl.DataFrame, read: ReadOptions, wanted: Wanted) -> Table:
    """A Polars frame, untouched unless it holds structs, decimals or the like."""
    check_width(frame.width)
    table = Table(frame)
    if any(needs_cast(dtype) or type(dtype) is pl.Struct for dtype in table.dtypes.values()):
        return from_columns(frame.columns, frame, read, wanted)
    return table


def _fields(label: object, column: Any, depth: int = 0) -> Iterator[tuple[object, Any]]:
    """A column; or if it holds structs or dicts, one for each field, such as user.plan."""
    if str(getattr(column, "dtype", "")).startswith("struct<"):
        column = column.array.__arrow_array__()
    parts: dict[Any, Any] = {}
    if isinstance(column, pl.Series) and isinstance(column.dtype, pl.Struct):
        parts = column.struct.unnest().to_dict()
    elif str(getattr(column, "type", "")).startswith("struct<"):
        parts = dict(zip((field.name for field in column.type), column.flatten(), strict=True))
    elif isinstance(column, list | tuple) or str(getattr(column, "dtype", "")) == "object":
        filled = (own for own in column if own is not None and not isinstance(own, float))
        if isinstance(next(filled, None), dict) and depth < _MOST_NESTING:
            rows = [own if isinstance(own, dict) else {} for own in column]
            keys = {key: None for row in rows for key in row}
            if len(keys) <= _MOST_FIELDS:
                parts = {key: [row.get(key) for row in rows] for key in keys}
            if parts and any(isinstance(own, str | int | list) for own in filled):
                yield label, [None if isinstance(own, dict) else own for own in column]
    if not parts:
        yield label, column
    for key, part in parts.items():
        yield from _fields(f"{label_text(label)}.{key}", part, depth + 1)


def from_columns(
    labels: Iterable[object], values: Iterable[Any], read: ReadOptions, wanted: Wanted
) -> Table:
    flat = [own for pair in zip(labels, values, strict=True) for own in _fields(*pair)]
    names, columns = unique_names((label for label, _ in flat), read, wanted), {}
    for name, (_, column) in zip(names, flat, strict=True):
        unused = not wanted(name) and hasattr(column, "__len__")
        columns[name] = Converted(nulls(name, len(column))) if unused else convert(column, name)
    by_length = {len(column.series): name for name, column in reversed(columns.items())}
    if len(by_length) > 1:
        (short, first), (long, second) = min(by_length.items()), max(by_length.items())
        raise InputError(
            f"Columns must be equally long, but {first!r} has {short:,} values "
            f"and {second!r} has {long:,}."
        )
    return Table(
        pl.DataFrame({name: column.series for name, column in columns.items()}),
        ordered=frozenset(name for name, column in columns.items() if column.ordered),
        levels={name: column.levels for name, column in columns.items() if column.levels},
    )


def _from_rows(rows: Sequence[Any], read: ReadOptions, wanted: Wanted) -> Table:
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = list(dict.fromkeys(key for row in rows for key in row))
        return from_columns(keys, ([row.get(key) for row in rows] for key in keys), read, wanted)
    for place, row in enumerate(rows):
        if not isinstance(row, list | tuple) and getattr(row, "ndim", 0) != 1:
            raise InputError(
                f"A list must hold rows, but item {place} is a {type(row).__name__}. "
                "For one column, pass {'name': values}."
            )
        if len(row) != len(rows[0]):
            raise InputError(f"Row {place} has {len(row)} values, but row 0 has {len(rows[0])}.")
    labels = getattr(rows[0], "_fields", None) or _numbered(len(rows[0])) if rows else []
    return from_columns(labels, zip(*rows, strict=True), read, wanted)


def _numbered(width: int) -> list[str]:
    check_width(width)
    return [f"x{place}" for place in range(width)]


def _from_array(array: np.ndarray, read: ReadOptions, wanted: Wanted) -> Table:
    if names := array.dtype.names:
        return from_columns(names, (array[name] for name in names), read, wanted)
    if array.ndim != 2:
        raise InputError(
            f"An array must have rows and columns, but its shape is {array.shape}. "
            "For one column, use array.reshape(-1, 1)."
        )
    labels, is_masked = _numbered(array.shape[1]), isinstance(array, np.ma.MaskedArray)
    columns = array.T if is_masked else columns_of(np.asarray(array), pl.Series)
    return from_columns(labels, columns, read, wanted)


def _from_sparse(matrix: Any, wanted: Wanted) -> Table:
    if matrix.ndim != 2:
        raise InputError(f"A sparse array must have rows and columns, not shape {matrix.shape}.")
    height, names = matrix.shape[0], _numbered(matrix.shape[1])
    used = [wanted(name) for name in names]
    dense_bytes = height * sum(used) * (1 / 8 if matrix.dtype == bool else matrix.dtype.itemsize)
    if dense_bytes > MAX_SPARSE_BYTES:
        raise LimitError(
            f"This sparse matrix needs {dense_bytes / 2**30:,.0f} GiB as columns, and the limit is "
            f"{MAX_SPARSE_BYTES >> 30} GiB. Choose fewer columns, or pass matrix.astype(bool) "
            "if only presence matters."
        )
    matrix = matrix.tocsc(copy=True)
    matrix.sum_duplicates()

    def column(place: int) -> pl.Series:
        if not used[place]:
            return nulls(names[place], height)
        stored = slice(matrix.indptr[place], matrix.indptr[place + 1])
        dense = np.zeros(height, dtype=matrix.dtype)
        dense[matrix.indices[stored]] = matrix.data[stored]
        return convert(dense, names[place]).series

    return Table(pl.DataFrame([column(place) for place in range(len(names))]))
