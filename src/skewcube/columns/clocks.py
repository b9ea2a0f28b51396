"""The columns that tell a row's time, however it is written, and the rows in each hour."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from skewcube.columns.cells import Cells
from skewcube.columns.fields import Field
from skewcube.columns.groupings import FIRST_EPOCH, Grouping, epoch_seconds
from skewcube.columns.spelling import name_words
from skewcube.columns.summary import NumberSummary, summarise_numbers
from skewcube.columns.times import time_number
from skewcube.columns.values import numbers_of

STAMP_WORDS = {"date", "datetime", "time", "timestamp", "ts", "dt", "at", "day", "epoch"}
_HOUR = 3_600_000_000
_LAST_HOUR = time_number(datetime.max) // _HOUR


@dataclass(frozen=True)
class Clock:
    """A timestamp in any form, or a year, a month and a day. `hour` may complete a date."""

    columns: tuple[str, ...]
    hour: str | None = None

    def grouping(self, period: str) -> Grouping:
        hours = (self.hour,) if self.hour and period == "hour" else ()
        return Grouping(self.columns + hours, period)

    def tally(self, cells: Cells, weights: Sequence[np.ndarray | None]) -> list[NumberSummary]:
        """Each of the weights by the hour since 1970, in the rows' own zone."""
        with np.errstate(all="ignore"):
            parts = [cells.series(name) for name in self.columns]
            hours = _hours(*parts) if len(parts) == 1 else _calendar(*map(_floats, parts[::-1]))
            if self.hour:
                hours += np.nan_to_num(_floats(cells.series(self.hour))).clip(0, 23)
            missing = ~(np.abs(hours) < _LAST_HOUR)
        whole = np.floor(np.where(missing, 0, hours)).astype(np.int64)
        return [summarise_numbers(whole, missing, own) for own in weights]


def clocks_among(fields: Sequence[Field]) -> list[Clock]:
    """The clocks that these columns may be. One that is none tallies every row as missing."""
    fields = [own for own in fields if not own.is_derived]
    hour, calendar = _numbers(fields).get("hour"), calendar_among(fields)
    clocks = [Clock(calendar, hour)] if calendar else []
    for own in fields:
        is_stamp = own.dtype.is_numeric() and STAMP_WORDS.intersection(name_words(own.name))
        if own.dtype == pl.Date:
            clocks.append(Clock((own.name,), hour))
        elif own.name not in calendar and (
            is_stamp or own.dtype == pl.Datetime or own.holds == "text"
        ):
            clocks.append(Clock((own.name,)))
    return clocks


def calendar_among(fields: Sequence[Field]) -> tuple[str, ...]:
    """The columns of a month and a day, after that of a year if there is one."""
    numbers = _numbers(fields)
    parts = ("year", "month", "day") if {"month", "day"} <= numbers.keys() else ()
    return tuple(numbers[part] for part in parts if part in numbers)


def _numbers(fields: Sequence[Field]) -> dict[str, str]:
    return {own.name.lower(): own.name for own in fields if own.dtype.is_numeric()}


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
        return _floats(series.dt.replace_time_zone(None) if dtype.time_zone else series) / _HOUR
    if dtype == pl.Date:
        return 24 * _floats(series)
    if not dtype.is_numeric():
        return _written_hours(series)
    numbers = _floats(series)  # Such as 1709251200, or 20240301.
    dates = _calendar(numbers % 100, numbers // 100 % 100, numbers // 10_000)
    dates[numbers < 19_000_000] = np.nan
    return np.where(numbers >= FIRST_EPOCH, epoch_seconds(numbers) / 3600, dates)


def _written_hours(series: pl.Series) -> np.ndarray:
    """Of ISO text. A glance spares the columns of other text."""
    glance = series.gather_every(-(-len(series) // 64)).to_list()
    if np.isnan([_written_hour(own[:13]) for own in glance if isinstance(own, str)]).all():
        return np.full(len(series), np.nan)
    heads = series.cast(pl.String).str.head(13).to_list()
    known = {own: _written_hour(own or "") for own in set(heads)}
    return np.fromiter(map(known.__getitem__, heads), np.float64, len(heads))


def _written_hour(text: str) -> float:
    with suppress(ValueError, TypeError):
        if text[4:5] == text[7:8] == "-":
            return time_number(datetime.fromisoformat(text)) // _HOUR
    return np.nan
