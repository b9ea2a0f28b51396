"""A row's time, however it is written, as hours since 1970 in the row's own zone."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

import numpy as np
import polars as pl

from skewcube.columns.times import time_number, time_numbers
from skewcube.columns.values import numbers_of
from skewcube.runtime.forks import polars_is_stranded

_HOUR = 3_600_000_000
_LAST_HOUR = time_number(datetime.max) // _HOUR
# A number that tells the time counts from 1970 if it is this large.
FIRST_EPOCH = 5e8
_FIRST_DATE = 19_000_000


def epoch_seconds(numbers: np.ndarray) -> np.ndarray:
    """Times since 1970 in seconds. Their size tells seconds from milliseconds, and so on."""
    return numbers / 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], numbers)


def hours_of(parts: Sequence[pl.Series], has_hour: bool) -> np.ndarray:
    """Whole hours, or NaN, from one column or a calendar's. The last part may be the hour."""
    dates = parts[: len(parts) - has_hour]
    with np.errstate(all="ignore"):
        hours = _hours(*dates) if len(dates) == 1 else _calendar(*map(_floats, dates[::-1]))
        if has_hour:
            hours += np.nan_to_num(_floats(parts[-1])).clip(0, 23)
        return np.where(np.abs(hours) < _LAST_HOUR, np.floor(hours), np.nan)


def local_numbers(moments: pl.Series) -> pl.Series:
    """Microseconds on the clock of the timestamps' own zone."""
    # Dropping the zone would take Polars' threads, which a forked process lacks.
    is_zoned = getattr(moments.dtype, "time_zone", None) not in (None, "UTC")
    offsets = [moments.dt.base_utc_offset(), moments.dt.dst_offset()] if is_zoned else []
    return sum(map(time_numbers, offsets), time_numbers(moments))


def text_heads(series: pl.Series, length: int) -> pl.Series:
    texts = series.cast(pl.String)
    if polars_is_stranded():
        return pl.Series([own and own[:length] for own in texts.to_list()], dtype=pl.String)
    return texts.str.head(length)


def _floats(series: pl.Series) -> np.ndarray:
    if not series.count():
        return np.full(len(series), np.nan)
    values, missing = numbers_of(series)
    return np.where(False if missing is None else missing, np.nan, values.astype(np.float64))


def _calendar(day: np.ndarray, month: np.ndarray, year: np.ndarray | int = 2000) -> np.ndarray:
    valid = (day >= 1) & (day <= 31) & (month >= 1) & (month <= 12) & (year >= 1) & (year < 10_000)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64).astype("M8[M]")
    return np.where(valid, 24 * (months.astype("M8[D]").astype(np.int64) + day - 1), np.nan)


def _hours(series: pl.Series) -> np.ndarray:
    dtype = series.dtype
    if isinstance(dtype, pl.Datetime):
        return _floats(local_numbers(series)) / _HOUR
    if dtype == pl.Date:
        return 24 * _floats(series)
    if not dtype.is_numeric():
        return _written_hours(series)
    numbers = _floats(series)  # Such as 1709251200, or 20240301.
    if not (numbers >= _FIRST_DATE).any():
        return np.full(len(numbers), np.nan)
    dates = _calendar(numbers % 100, numbers // 100 % 100, numbers // 10_000)
    dates[numbers < _FIRST_DATE] = np.nan
    return np.where(numbers >= FIRST_EPOCH, epoch_seconds(numbers) / 3600, dates)


def _written_hours(series: pl.Series) -> np.ndarray:
    """Of ISO text. A glance spares the columns of other text."""
    glance = (series[at] for at in range(0, len(series), -(-len(series) // 64)))
    if np.isnan([_written_hour(own[:13]) for own in glance if isinstance(own, str)]).all():
        return np.full(len(series), np.nan)
    heads = text_heads(series, 13).to_list()
    known = {own: _written_hour(own or "") for own in set(heads)}
    return np.fromiter(map(known.__getitem__, heads), np.float64, len(heads))


def _written_hour(text: str) -> float:
    with suppress(ValueError, TypeError):
        if text[4:5] == text[7:8] == "-":
            return time_number(datetime.fromisoformat(text)) // _HOUR
    return np.nan
