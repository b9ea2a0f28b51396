"""The columns that say which rows belong to one unit, such as a person or a day."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from skewcube.columns.cells import Cells
from skewcube.columns.hours import FIRST_EPOCH, epoch_seconds, hours_of, local_numbers, text_heads
from skewcube.columns.keys import keys_of, words_of

MICROSECONDS = {"day": 86_400_000_000, "hour": 3_600_000_000}
# Of a timestamp written as ISO text.
_CHARACTERS = {"day": 10, "hour": 13}


@dataclass(frozen=True)
class Grouping:
    """Rows that agree on all the columns are one unit. So are the rows that lack a value."""

    columns: tuple[str, ...]
    period: str | None = None  # "day" or "hour", where the columns tell the time.
    span: int = 1  # The days in a row that make one unit.
    origin: int = 0  # The hour at which one such span starts.

    def encode(self, cells: Cells, out: np.ndarray) -> None:
        """Write each row's key."""
        if self.span > 1:
            hours = hours_of(list(map(cells.series, self.columns)), has_hour=False)
            parts = [pl.Series(np.floor((hours - self.origin) / (24 * self.span)))]
        else:
            parts = [self._coarse(cells.series(name)) for name in self.columns]
        keys_of(*map(words_of, parts), out=out)

    def _coarse(self, series: pl.Series) -> pl.Series:
        dtype = series.dtype
        if self.period is None or dtype == pl.Date:
            return series
        if dtype.is_numeric():
            numbers = series.cast(pl.Float64).to_numpy()
            if not (numbers >= FIRST_EPOCH).any():  # Such as a month or a day of it.
                return pl.Series(numbers)
            periods = np.floor(epoch_seconds(numbers) * 1e6 / MICROSECONDS[self.period])
            return pl.Series(np.where(numbers >= FIRST_EPOCH, periods, numbers))
        if not isinstance(dtype, pl.Datetime):
            return text_heads(series, _CHARACTERS[self.period])
        return local_numbers(series) // MICROSECONDS[self.period]
