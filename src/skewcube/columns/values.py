"""A column's kind and its values.

Nothing here, or in the modules that build on it, uses Polars' own threads (`fill_null`,
`unique` and `sort` do), since a forked process waits for them forever.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from skewcube.columns.times import plain_time, time_numbers
from skewcube.errors import InputError, choices
from skewcube.io.load import Table
from skewcube.io.table import anonymous, word_marks

# Whole numbers that NumPy has no type for. They are cut as floats.
WIDEST = (pl.Int128, pl.UInt128)


def require_column(table: Table, name: str) -> None:
    if name not in table.dtypes:
        raise InputError(f"There is no column {name!r}. {choices(name, table.dtypes)}")


def column_of(table: Table, name: str) -> pl.Series:
    """A column to compute on, without its name."""
    require_column(table, name)
    return anonymous(table.frame.get_column(name))


def kind_of(table: Table, name: str) -> str | None:
    """How a column is searched, going by its type; None if it cannot be."""
    dtype = table.dtypes[name]
    if isinstance(dtype, pl.Boolean):
        return "boolean"
    if isinstance(dtype, pl.String | pl.Categorical | pl.Enum):
        return "ordered" if name in table.ordered else "category"
    if dtype.is_numeric():
        return "number"
    if dtype.is_temporal():
        return "date"
    return "empty" if isinstance(dtype, pl.Null) else None


def declared_values(table: Table, name: str) -> list[Any]:
    """The values that a column's type allows, whether or not they occur."""
    dtype = table.dtypes[name]
    if isinstance(dtype, pl.Enum):
        levels = table.levels.get(name)
        return list(map(plain_time, levels)) if levels else dtype.categories.to_list()
    return [False, True] if isinstance(dtype, pl.Boolean) else []


def numbers_of(series: pl.Series) -> tuple[np.ndarray, np.ndarray | None]:
    """A numeric or date column's values, and which of them are missing if any are."""
    dtype = series.dtype
    if dtype.is_temporal():
        series = time_numbers(series)
    elif dtype in (*WIDEST, pl.Null):
        series = series.cast(pl.Float64)
    elif isinstance(dtype, pl.Boolean):
        series = series.cast(pl.UInt8)
    if series.dtype.is_float():
        values = series.to_numpy().astype(np.float64, copy=False)
        missing = np.isnan(values)
        return values, missing if missing.any() else None
    if series.null_count():
        return _filled(series, 0).to_numpy(), series.is_null().to_numpy()
    return series.to_numpy(), None


def word_rows(series: pl.Series, words: Sequence[str]) -> Iterator[tuple[str, np.ndarray]]:
    """Each of the words among a column's numbers, and which rows hold it."""
    for word, mark in zip(words, word_marks(words).view(np.int64), strict=True):
        yield word, series.to_numpy().view(np.int64) == mark


def as_category_value(value: Any, dtype: Any) -> Any:
    """A 32-bit fraction goes by its shortest decimal: 0.1, and not 0.10000000149011612."""
    if isinstance(dtype, pl.Float32) and isinstance(value, float) and abs(value) < 2**23:
        return float(str(np.float32(value)))
    return value


def stored_cuts(cuts: list[Any], dtype: Any) -> list[Any]:
    """As in NumPy, pandas and Polars, a 32-bit 0.7 is not below 0.7."""
    if dtype != pl.Float32:
        return cuts
    return [float(np.float32(cut)) if abs(cut) < 3e38 else cut for cut in cuts]


def _filled(series: pl.Series, value: int) -> pl.Series:
    return series.zip_with(series.is_not_null(), pl.Series([value], dtype=series.dtype))
