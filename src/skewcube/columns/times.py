"""Dates, times and durations: as Python values, as whole numbers and as text.

Dates count days. The rest count microseconds, the finest that a bound can be saved in. A moment
with a zone carries its offset alone, since Python takes the two halves of a repeated hour in one
zone for equal.
"""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

Time = date | datetime | time | timedelta

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
_DURATION = re.compile(r"(?:(-?\d+) days?,? ?)?(\d\d?:\d\d:\d\d(?:\.\d+)?)?")


def time_numbers(series: pl.Series) -> pl.Series:
    """A temporal column as whole numbers."""
    unit = "ns" if isinstance(series.dtype, pl.Time) else getattr(series.dtype, "time_unit", "us")
    numbers = series.to_physical().cast(pl.Int64)
    return numbers // 1000 if unit == "ns" else numbers * 1000 if unit == "ms" else numbers


def time_at(number: int, dtype: Any) -> Time:
    """The value that a number stands for. Past the years 1 to 9999, an OverflowError."""
    if isinstance(dtype, pl.Date):
        return _EPOCH.date() + timedelta(days=number)
    if isinstance(dtype, pl.Duration):
        return number * _MICROSECOND
    moment = _EPOCH + number * _MICROSECOND
    if isinstance(dtype, pl.Time):
        return moment.time()
    if dtype.time_zone:
        return plain_time(moment.replace(tzinfo=UTC).astimezone(ZoneInfo(dtype.time_zone)))
    return moment


def time_number(value: Time) -> int:
    """The inverse of `time_at`."""
    if isinstance(value, datetime):
        value = value - (_EPOCH.replace(tzinfo=UTC) if value.tzinfo else _EPOCH)
    elif isinstance(value, date):
        return (value - _EPOCH.date()).days
    elif isinstance(value, time):
        value = datetime.combine(_EPOCH, value) - _EPOCH
    return value // _MICROSECOND


def plain_time(value: Any) -> Any:
    """NumPy's and pandas' times as Python's own. Other values stay as they are."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        return value.astype(f"{value.dtype.kind}8[us]").item()
    if isinstance(value, datetime):
        return datetime.fromisoformat(value.isoformat())
    return value // _MICROSECOND * _MICROSECOND if isinstance(value, timedelta) else value


def time_from(value: Any, dtype: Any) -> Time:
    """A value, or its text, in the type of a column. A ValueError if it has no place there."""
    if not isinstance(value, str | Time):
        raise ValueError(value)
    text = str(value)
    if isinstance(dtype, pl.Duration):
        if text and (match := _DURATION.fullmatch(text)):
            clock = time.fromisoformat(re.sub(r"^\d:", r"0\g<0>", match[2] or "00:00"))
            return timedelta(days=int(match[1] or 0), microseconds=time_number(clock))
    elif isinstance(dtype, pl.Time):
        if not (clock := time.fromisoformat(text)).tzinfo:
            return clock
    else:
        moment, zone = datetime.fromisoformat(text), getattr(dtype, "time_zone", None)
        if zone:
            return plain_time(moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(zone)))
        if not moment.tzinfo and isinstance(dtype, pl.Datetime):
            return moment
        if not moment.tzinfo and moment.time() == time():
            return moment.date()
    raise ValueError(text)
