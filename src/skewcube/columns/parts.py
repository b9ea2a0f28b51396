"""The parts of a timestamp that come round again: its hour of day, weekday and month."""

from datetime import date, timedelta
from typing import Any, NamedTuple

import polars as pl

from skewcube.columns.times import time_number, time_numbers
from skewcube.io.table import nulls, where


class TimePart(NamedTuple):
    """The values of a part, and the span from first to last row that goes through them twice."""

    values: range
    two_cycles: timedelta
    names: tuple[str, ...] = ()


_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
PARTS = {
    "hour": TimePart(range(24), timedelta(hours=47)),
    "weekday": TimePart(range(1, 8), timedelta(days=13), _WEEKDAYS),
    "month": TimePart(range(1, 13), timedelta(days=699)),
}
_DAY = timedelta(days=1)


def parts_of(dtype: Any) -> list[str]:
    """The parts that a column of this type has."""
    if isinstance(dtype, pl.Datetime):
        return list(PARTS)
    return ["weekday", "month"] if isinstance(dtype, pl.Date) else []


def comes_twice(part: str, span: int, dtype: Any) -> bool:
    """Whether rows this far apart, in the numbers of `time_numbers`, cover two cycles."""
    return span >= PARTS[part].two_cycles // (_DAY / _per_day(dtype))


def part_series(series: pl.Series, part: str, dtype: Any) -> pl.Series:
    """A part of each row, in the zone of `dtype`. It is missing outside the years 1 to 9999."""
    if not series.dtype.is_temporal():  # A batch in which every value is missing may have no type.
        return nulls("", len(series), pl.Int8)
    numbers, per_day = time_numbers(series), _per_day(series.dtype)
    first, last = time_number(date.min) * per_day, (time_number(date.max) + 1) * per_day
    held = numbers.to_numpy()
    numbers = where(pl.Series((held >= first) & (held < last)), numbers)
    zone = getattr(dtype if dtype.is_temporal() else series.dtype, "time_zone", None)
    moments = numbers.cast(pl.Date if per_day == 1 else pl.Datetime("us", zone))
    return getattr(moments.dt, part)()


def part_number(part: str, given: Any) -> int:
    """A value of a part, from a number or a weekday's name. A ValueError if it is neither."""
    text, known = str(given).lower(), PARTS[part]
    for number, name in zip(known.values, known.names, strict=False):
        if len(text) >= 3 and name.lower().startswith(text):
            return number
    # The number after the last is the end of a range.
    if not known.values.start <= (number := int(text)) <= known.values.stop:
        raise ValueError(given)
    return number


def part_name(part: str, number: Any) -> str:
    known = PARTS[part]
    named = known.names and number in known.values
    return known.names[known.values.index(number)] if named else str(number)


def _per_day(dtype: Any) -> int:
    return 1 if isinstance(dtype, pl.Date) else time_number(_DAY)
