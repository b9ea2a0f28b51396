"""The columns that say which rows belong to one unit, such as a person or a day."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from skewcube.columns.cells import Cells
from skewcube.columns.keys import keys_of, mixed, words_of
from skewcube.columns.times import time_numbers
from skewcube.runtime.forks import polars_is_stranded

MICROSECONDS = {"day": 86_400_000_000, "hour": 3_600_000_000}
# Of a timestamp written as ISO text.
_CHARACTERS = {"day": 10, "hour": 13}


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
        if self.period is None or dtype.is_numeric() or dtype == pl.Date:
            return series
        if not isinstance(dtype, pl.Datetime):
            return _heads(series.cast(pl.String), _CHARACTERS[self.period])
        # Dropping the zone would take Polars' threads, which a forked process lacks.
        offsets = [series.dt.base_utc_offset(), series.dt.dst_offset()] if dtype.time_zone else []
        local = sum(map(time_numbers, offsets), time_numbers(series))
        return local // MICROSECONDS[self.period]


def _heads(texts: pl.Series, length: int) -> pl.Series:
    if polars_is_stranded():
        return pl.Series([own and own[:length] for own in texts.to_list()], dtype=pl.String)
    return texts.str.head(length)
