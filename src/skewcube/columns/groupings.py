"""The columns that say which rows belong to one unit, such as a person or a day."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from skewcube.columns.cells import Cells
from skewcube.columns.keys import keys_of, mixed, words_of
from skewcube.columns.times import time_numbers

MICROSECONDS = {"day": 86_400_000_000, "hour": 3_600_000_000}
# Of a timestamp written as ISO text.
_CHARACTERS = {"day": 10, "hour": 13}
# A number that tells the time counts from 1970 if it is this large.
FIRST_EPOCH = 5e8


def epoch_seconds(numbers: np.ndarray) -> np.ndarray:
    """Times since 1970 in seconds. Their size tells seconds from milliseconds, and so on."""
    return numbers / 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], numbers)


@dataclass(frozen=True)
class Grouping:
    """Rows that agree on all the columns are one unit. So are the rows that lack a value."""

    columns: tuple[str, ...]
    period: str | None = None  # "day" or "hour", where the columns tell the time.

    def encode(self, cells: Cells, out: np.ndarray) -> None:
        """Write each row's key."""
        words = (words_of(self._coarse(cells.series(name))) for name in self.columns)
        out[:] = keys_of(reduce(lambda earlier, own: mixed(earlier) + own, words))

    def _coarse(self, series: pl.Series) -> pl.Series:
        dtype = series.dtype
        if self.period is None or dtype == pl.Date:
            return series
        if dtype.is_numeric():
            numbers = series.cast(pl.Float64).to_numpy()
            periods = np.floor(epoch_seconds(numbers) * 1e6 / MICROSECONDS[self.period])
            return pl.Series(np.where(numbers >= FIRST_EPOCH, periods, numbers))
        if not isinstance(dtype, pl.Datetime):
            return series.cast(pl.String).str.head(_CHARACTERS[self.period])
        local = series.dt.replace_time_zone(None) if dtype.time_zone else series
        return time_numbers(local) // MICROSECONDS[self.period]
