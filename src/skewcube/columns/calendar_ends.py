"""The first and last dates that a condition can name."""

from datetime import date, datetime, timedelta
from typing import Any

import polars as pl

from skewcube.columns.times import time_number


def calendar_ends(dtype: Any) -> tuple[int, ...]:
    """The least and greatest numbers that `time_at` takes, if the type can go past them."""
    if isinstance(dtype, pl.Date):
        return time_number(date.min), time_number(date.max)
    if isinstance(dtype, pl.Datetime):
        offset = timedelta(days=1 if dtype.time_zone else 0)
        return time_number(datetime.min + offset), time_number(datetime.max - offset)
    return ()
