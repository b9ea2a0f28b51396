"""One column of any library's making, as a Polars series of a plain type."""

import datetime as dt
import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any
from uuid import UUID

import numpy as np
import polars as pl

from skewcube.errors import InputError
from skewcube.io.table import anonymous, where
from skewcube.runtime.optional import require

_PLAIN = (str, bool, int, float, dt.datetime, dt.date, dt.time, dt.timedelta)


@dataclass(frozen=True)
class Converted:
    """A series, and what was declared about its categories."""

    series: pl.Series
    ordered: bool = False
    levels: tuple | None = None


def is_instance(value: object, module: str, *names: str) -> bool:
    """`isinstance` for another library's classes, without importing that library."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, n) for n in names))


def convert(values: Any, name: str) -> Converted:
    """Any one-dimensional collection as a column."""
    if isinstance(values, pl.Series):
        return Converted(plain(values.alias(name)))
    if is_instance(values, "pandas", "Series", "Index"):
        return _from_pandas(values.array, name)
    if is_instance(values, "pandas.api.extensions", "ExtensionArray"):
        return _from_pandas(values, name)
    if is_instance(values, "pyarrow", "Array", "ChunkedArray"):
        return _from_arrow(values, name)
    if hasattr(values, "__array__"):
        return Converted(_from_numpy(np.asanyarray(values), name))
    if isinstance(values, str | bytes | dict | set | frozenset) or not hasattr(values, "__iter__"):
        raise InputError(
            f"Column {name!r} must be a list or array with a value for each row, "
            f"not a {type(values).__name__}."
        )
    return Converted(_from_objects(list(values), name))


def decoded(series: pl.Series, levels: tuple | None) -> pl.Series:
    """A declared category that is not text, as its values."""
    return convert(levels, series.name).series.gather(series.to_physical()) if levels else series


def needs_cast(dtype: pl.DataType) -> bool:
    return type(dtype) in (pl.Decimal, pl.Float16, pl.Extension, pl.Array)


def plain(series: pl.Series) -> pl.Series:
    """Decimals and half floats as ordinary floats, and extension types as what they stand for."""
    name, dtype = series.name, series.dtype
    if isinstance(dtype, pl.Extension):
        series = anonymous(series).ext.storage().alias(name)
        if dtype.ext_name() == "pandas.period":
            ordinals = series.fill_null(-(2**63)).to_numpy()
            make = require("pandas", "pandas").PeriodIndex.from_ordinals
            return convert(make(ordinals, **json.loads(dtype.ext_metadata() or "")), name).series
    if isinstance(series.dtype, pl.Decimal):
        # By way of text, so that 0.10 becomes the float nearest to it.
        return series.cast(pl.String).cast(pl.Float64)
    if isinstance(series.dtype, pl.Array):
        return series.cast(pl.List(series.dtype.inner))
    return series.cast(pl.Float32) if isinstance(series.dtype, pl.Float16) else series


def _from_numpy(array: np.ndarray, name: str) -> pl.Series:
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0] if type(array) is not np.matrix else np.asarray(array)[:, 0]
    if array.ndim != 1:
        raise InputError(
            f"Column {name!r} must have one value for each row, but its shape is {array.shape}."
        )
    if isinstance(array, np.ma.MaskedArray):
        return _blanked(_from_numpy(array.data, name), np.ma.getmaskarray(array))
    kind = array.dtype.kind
    if kind in "OTcV":
        return _from_objects(array.tolist(), name)
    if kind == "S":
        return pl.Series(name, np.char.decode(array, errors="backslashreplace"))
    if kind in "mM":
        unit = np.datetime_data(array.dtype)[0]
        if kind == "M" and unit in ("Y", "M", "W", "D"):
            array = array.astype("M8[D]")
        elif unit not in ("ms", "us", "ns") or np.datetime_data(array.dtype)[1] != 1:
            array = array.astype(f"{kind}8[us]")
    elif kind == "f" and array.itemsize > 8:
        array = array.astype(np.float64)
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    return plain(pl.Series(name, array))


def _blanked(series: pl.Series, absent: np.ndarray) -> pl.Series:
    if not absent.any() or series.dtype in (pl.Object, pl.Null):
        return series
    return where(pl.Series(~absent), series)


def _from_pandas(array: Any, name: str) -> Converted:
    pd = sys.modules["pandas"]
    dtype = array.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes = _blanked(pl.Series(name, array.codes), array.codes < 0)
        return _declared(codes, array.categories.tolist(), bool(dtype.ordered))
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        return _from_arrow(array.__arrow_array__(), name)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return Converted(_zoned(_from_numpy(array.tz_convert(None).to_numpy(), name), dtype.tz))
    if isinstance(dtype, pd.PeriodDtype):
        return _from_pandas(array.to_timestamp(), name)
    if isinstance(dtype, pd.IntervalDtype):
        return _from_pandas(pd.Categorical(array, ordered=True), name)
    if isinstance(array, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray):
        filled = array.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return Converted(_blanked(_from_numpy(filled, name), array.isna()))
    return Converted(_from_numpy(np.asarray(array), name))


def _zoned(utc: pl.Series, zone: object) -> pl.Series:
    """Naive UTC times in their zone. Polars knows named zones only, so an offset stays UTC."""
    name, unit = utc.name, getattr(utc.dtype, "time_unit", None)
    utc = anonymous(utc).cast(pl.Datetime(unit or "us", "UTC"))
    try:
        return utc.dt.convert_time_zone(str(zone)).alias(name)
    except pl.exceptions.ComputeError:
        return utc.alias(name)


def _from_arrow(array: Any, name: str) -> Converted:
    pa = sys.modules["pyarrow"]
    if pa.types.is_dictionary(array.type):
        whole = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
        codes = pl.Series(name, whole.indices)
        return _declared(codes, whole.dictionary.to_pylist(), array.type.ordered)
    if pa.types.is_timestamp(array.type) and array.type.tz:
        utc = pl.Series(name, array.cast(pa.timestamp(array.type.unit)))
        return Converted(_zoned(utc, array.type.tz))
    if not pa.types.is_decimal256(array.type):
        with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return Converted(plain(pl.Series(name, array)))
    return Converted(_from_objects(array.to_pylist(), name))


def _declared(codes: pl.Series, categories: Sequence[object], ordered: bool) -> Converted:
    """An Enum from each row's place among `categories`."""
    values = [_python_value(category) for category in categories]
    values = [value if isinstance(value, (*_PLAIN, type(None))) else str(value) for value in values]
    labels = [None if value is None else str(value) for value in values]
    levels = {
        label: value for label, value in zip(labels, values, strict=True) if label is not None
    }
    series = pl.Series(labels, dtype=pl.Enum(list(levels))).gather(codes).alias(codes.name)
    all_text = all(isinstance(value, str) for value in levels.values())
    return Converted(series, ordered, None if all_text else tuple(levels.values()))


def _python_value(value: Any) -> object:
    """A cell as a built-in value, with None for every library's spelling of missing."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]").item()
    elif isinstance(value, np.generic):
        value = value.item()
    if type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if type(value).__name__ == "MonthDayNano":  # As databases do, take a month for 30 days.
        return dt.timedelta(30 * value.months + value.days, value.nanoseconds / 1e9)
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, Decimal):
        return None if value.is_nan() else float(value)
    if isinstance(value, Real) and not isinstance(value, int):
        return None if value != value else float(value)
    return value


def _is_vector(values: list) -> bool:
    """Embeddings and the like are large, and have no items to search."""
    return any(type(own) is np.ndarray and own.dtype.kind == "f" and own.size for own in values)


def _from_objects(values: list, name: str) -> pl.Series:
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {str, float}:  # Most often text with NaN for missing, which needs little work.
        values = [value if value == value else None for value in values]
    elif not kinds <= {str, bool, int} and kinds != {float}:
        values = [_python_value(value) for value in values]
    kinds = set(map(type, values)) - {type(None)}
    bases = {next((base for base in _PLAIN if issubclass(kind, base)), object) for kind in kinds}
    if kinds and kinds <= {list, tuple, set, frozenset, np.ndarray} and not _is_vector(values):
        lists = [None if own is None else list(map(_python_value, own)) for own in values]
        with suppress(OverflowError, TypeError, ValueError, pl.exceptions.PolarsError):
            if all(isinstance(x, _PLAIN) or x is None for own in lists for x in own or ()):
                return pl.Series(name, lists, strict=False)
    if object in bases:
        return pl.Series(name, values, dtype=pl.Object)
    if bases == {dt.date, dt.datetime}:
        midnight = dt.time()
        values = [dt.datetime.combine(v, midnight) if type(v) is dt.date else v for v in values]
        bases = {dt.datetime}
    if bases == {dt.datetime} and len({v.tzinfo is None for v in values if v is not None}) > 1:
        raise InputError(
            f"Column {name!r} mixes times with and without a time zone. Give them all one zone."
        )
    try:
        if bases == {int, float}:
            return pl.Series(name, values, dtype=pl.Float64)
        if len(bases) <= 1:
            return pl.Series(name, values)
    except OverflowError, TypeError, ValueError, pl.exceptions.PolarsError:
        pass  # Such as integers past 128 bits: as text, they lose nothing.
    texts = [None if v is None else str(v).encode(errors="backslashreplace") for v in values]
    return pl.Series(name, texts, dtype=pl.Binary).cast(pl.String)
