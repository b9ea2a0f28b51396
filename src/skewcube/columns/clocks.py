"""The columns that tell a row's time, however it is written, and the rows in each hour."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from skewcube.columns.cells import Cells
from skewcube.columns.fields import Field
from skewcube.columns.groupings import Grouping
from skewcube.columns.hours import hours_of
from skewcube.columns.spelling import name_words
from skewcube.columns.summary import NumberSummary, summarise_numbers

STAMP_WORDS = {"date", "datetime", "time", "timestamp", "ts", "dt", "at", "day", "epoch"}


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
        parts = list(map(cells.series, self.grouping("hour").columns))
        hours = hours_of(parts, self.hour is not None)
        whole, missing = np.nan_to_num(hours).astype(np.int64), np.isnan(hours)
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
