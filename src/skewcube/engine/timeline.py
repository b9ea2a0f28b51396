"""Where two tables lie in time, and whether the current one has the rows that such a span had."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import log, sqrt
from typing import NamedTuple

import numpy as np

from skewcube.columns.clocks import Clock
from skewcube.columns.groupings import Grouping
from skewcube.columns.summary import NumberSummary
from skewcube.engine.changes import Change
from skewcube.engine.unit_guess import LEAST_PERIODS

# Stray rows, such as late arrivals, may be this share at each end without stretching a span.
_STRAY = 0.05
# Spans are apart if they share at most this part of the longer.
_SHARED = 0.2
# A row count is far out at this ratio to the usual one, and this many standard deviations.
_FAR_RATIO, _FAR_SCORE = 1.5, 4.0
_LEAST_ALIKE = 4
_DAY, _WEEK = 24, 168


class Hours(NamedTuple):
    """One table's rows, and their weight, by the hour."""

    rows: NumberSummary
    weight: NumberSummary

    @property
    def span(self) -> tuple[int, int]:
        running = self.rows.counts.cumsum()
        places = running.searchsorted(running[-1] * np.array([_STRAY, 1 - _STRAY]))
        first, last = self.rows.lows[places].tolist()
        return first, last

    @property
    def days(self) -> int:
        return len(np.unique(self.rows.lows // _DAY))


@dataclass(frozen=True)
class Timeline:
    """Two tables on one clock."""

    clock: Clock
    current: Hours
    baseline: Hours

    @property
    def has_hours(self) -> bool:
        """Whether the baseline's days hold several hours."""
        return len(self.baseline.rows.lows) > self.baseline.days

    @property
    def is_apart(self) -> bool:
        """Whether the tables cover different times, so that those are no news."""
        step = 1 if self.has_hours else _DAY
        (first, last), (start, end) = self.current.span, self.baseline.span
        shared = min(last, end) - max(first, start) + step
        return shared <= _SHARED * (max(last - first, end - start) + step)

    @property
    def is_under_a_day(self) -> bool:
        first, last = self.current.span
        return 2 * (last - first + 1) <= len(self.baseline.rows.lows) / self.baseline.days

    @property
    def grouping(self) -> Grouping:
        few_days = self.current.days + self.baseline.days < LEAST_PERIODS
        by_hour = self.has_hours and (few_days or self.is_under_a_day)
        grouping = self.clock.grouping("hour" if by_hour else "day")
        first, last = self.current.span
        days, hours = (last - first) // _DAY + 1, self.current.rows.lows
        # A week is set against weeks, if there are enough of them.
        if by_hour or days == 1 or self.baseline.days < (LEAST_PERIODS - 1) * days:
            return grouping
        origin = int(hours[hours > first - _DAY][0])
        return replace(
            grouping,
            span=days,
            origin=origin if self.clock.hour is None else origin - origin % _DAY,
        )

    def row_changes(self) -> list[Change]:
        """The change, if the current rows are far from those of the baseline's like spans."""
        first, last = self.current.span
        unit, noun = (1, "hour") if self.is_under_a_day else (_DAY, "day")
        periods, rows = (last - first) // unit + 1, self.current.rows.present
        counts, offsets = self._rows_in_spans(first, periods * unit, unit)
        # Like spans start on the same weekday, or at the same hour, if enough do.
        for cycle in (_WEEK, _DAY, unit):
            phases = offsets % cycle
            if len(alike := counts[phases == 0]) >= _LEAST_ALIKE:
                break
        else:
            return []
        usual, logs = float(np.median(alike)), np.log(counts)
        for phase in np.unique(phases):
            logs[phases == phase] -= np.median(logs[phases == phase])
        # Medians of so few spans take up part of the spread.
        spread = max(1.48 * np.median(np.abs(logs)) * (1 + 1.5 / len(alike)), 1 / sqrt(usual))
        far = abs(log(rows / usual)) >= max(log(_FAR_RATIO), _FAR_SCORE * spread)
        # One odd span among many does not make its like usual.
        if not far or np.count_nonzero((alike - rows) * (rows - usual) >= 0) > len(alike) // 8:
            return []
        span = f"one {noun}" if periods == 1 else f"{periods:,} {noun}s"
        text = (
            f"The current table has {rows:,.0f} rows in {span}. Like spans of the baseline have "
            f"{alike.min():,.0f} to {alike.max():,.0f}, and usually {usual:,.0f}."
        )
        return [Change("rows", None, text)]

    def _rows_in_spans(self, first: int, length: int, step: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the baseline's spans of this length, and their distances from `first`."""
        hours = self.baseline.rows.lows
        running = np.append(0, self.baseline.rows.counts.cumsum())
        starts = np.unique(hours - (hours - first) % step)
        starts = starts[starts + length - step <= hours[-1]]
        counts = running[hours.searchsorted(starts + length)] - running[hours.searchsorted(starts)]
        return counts, starts - first


def telling(timelines: Iterable[Timeline]) -> Timeline | None:
    """Of the clocks on which the tables are apart, the one that best tells when a row was made."""

    def vagueness(own: Timeline) -> tuple[bool, int, bool]:
        first, last = own.current.span
        return len(own.baseline.rows.lows) == 1, (last - first) // _DAY, not own.has_hours

    return min((own for own in timelines if own.is_apart), key=vagueness, default=None)
