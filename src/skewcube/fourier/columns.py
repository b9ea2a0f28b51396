"""The two-valued columns of a table, as bits."""

from dataclasses import dataclass

import polars as pl

from skewcube.errors import InputError
from skewcube.io.table import anonymous
from skewcube.runtime.arrays import Bits


@dataclass(frozen=True)
class BitColumn:
    """A column whose `bits` are True where it holds the value `minus`, which stands for −1."""

    name: str
    plus: str
    minus: str
    bits: Bits


def without_nan(series: pl.Series) -> pl.Series:
    """The column with NaN as null, and without its name."""
    series = anonymous(series)
    return series.fill_nan(None) if series.dtype.is_float() else series


def bit_column(series: pl.Series) -> BitColumn:
    """Read a column of two values. −1 stays −1; otherwise the later value in order is −1."""
    if missing := without_nan(series).null_count():
        raise InputError(f"{series.name!r} is missing in {missing:,} of its rows")
    if series.dtype == pl.Categorical:
        series = series.cast(pl.String)
    if (count := series.n_unique()) != 2 or series.dtype.is_nested():
        held = "is constant" if count == 1 else f"has {count:,} values"
        raise InputError(f"{series.name!r} {held}")
    plus, minus = anonymous(series).unique().sort().to_list()
    if (plus, minus) == (-1, 1):
        plus, minus = minus, plus
    return BitColumn(series.name, str(plus), str(minus), (series == minus).to_numpy())
