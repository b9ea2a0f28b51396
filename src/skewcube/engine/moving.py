"""The columns that must differ between tables of different times: dates, their parts and ids."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from skewcube.columns.conditions import in_order
from skewcube.columns.fields import Field
from skewcube.columns.layout import CategoryColumn, Column
from skewcube.columns.plan import by_value
from skewcube.columns.repeats import LEAST_ROWS
from skewcube.columns.spelling import name_words
from skewcube.columns.summary import NumberSummary, ValueSummary, value_weights
from skewcube.engine.timeline import Timeline, telling
from skewcube.engine.unit_guess import LEAST_IDS, is_named_as_id

_CALENDAR_WORDS = {
    *("year", "yr", "quarter", "season", "month", "week", "wk", "day", "date", "hour", "minute"),
    *("weekday", "weekend", "holiday", "dow", "doy", "dayofweek", "dayofyear", "weekofyear"),
    *("period", "batch", "run", "snapshot", "partition"),
}
_FILLERS = {"is", "of", "iso", "local", "fiscal", "name", "number", "num", "no", "id", "index"}
# Values are as many as ids when most rows hold one with less than this share.
_RARE = 0.001
# A counter has this many values for each row, and keeps its pace to within this factor.
_DISTINCT, _PACE = 0.9, 4.0
_LEAST_NEW = 5
# A part of the calendar that comes round this often is spread as in the baseline.
_CYCLES = 4
# An id stands in for many if it has this share of the rows, and this many times those of the next.
_STAND_IN, _DWARFS = 0.01, 4.0


def moving_fields(
    fields: Sequence[Field], summaries: Mapping[str, Sequence[Any]], timelines: Sequence[Timeline]
) -> list[Field]:
    """Those of the fields that time alone makes differ. `summaries` holds both sides, by label."""
    timeline = telling(timelines)
    timed = set() if timeline is None else _timed(timeline, timelines)

    def moves(field: Field) -> bool:
        if field.part is not None:
            return timeline is not None and (
                timeline.is_under_a_day if field.part == "hour" else field.name in timed
            )
        if field.kind in (None, "list", "empty"):
            return False
        now, before = summaries[field.label]
        if not (now.present and before.present):
            return False
        if field.name in timed or _is_counter(field, now, before):
            return True
        return timeline is not None and (
            _is_calendar_part(field, now, before, timeline)
            or (is_named_as_id(field.name) and _turns_over(now, before))
        )

    return list(filter(moves, fields))


def still_compared(field: Field, summaries: Sequence[Any]) -> list[Column]:
    """What is left of a field that moves: its missing rows, and an id that stands in for many."""
    if field.part is not None:
        return []
    values: list[Any] = []
    for own in summaries if is_named_as_id(field.name) else ():
        if isinstance(own, NumberSummary) and own.shift >= 0:
            continue
        least = _STAND_IN * own.present
        common = by_value(field, own, least / _DWARFS) if isinstance(own, NumberSummary) else own
        weights = Counter({value: n for value, n in common.counts.items() if value is not None})
        (value, most), (_, second), *_ = *weights.most_common(2), (None, 0), (None, 0)
        if max(least, _DWARFS * second, LEAST_ROWS) <= most < own.present / 2:
            values.append(value)
    values = [*in_order(set(values)), *[None] * any(own.missing for own in summaries)]
    return [CategoryColumn(field, values, has_rest=True)] if values else []


def is_named_as_period(name: str) -> bool:
    words = set(name_words(name)) - _FILLERS
    return bool(words) and words <= _CALENDAR_WORDS


def _timed(timeline: Timeline, timelines: Sequence[Timeline]) -> set[str]:
    """The clock's columns, and other dates that keep up with it, as dates of birth do not."""
    start = timeline.baseline.span[0]
    recent = (own for own in timelines if own.baseline.rows.highs[-1] >= start)
    return {name for own in recent for name in own.clock.columns}


def _values(summary: Any) -> set[Any]:
    return set(summary.lows.tolist() if isinstance(summary, NumberSummary) else summary.counts)


def _is_counter(field: Field, now: Any, before: Any) -> bool:
    """Whether a column numbers rows or periods, and goes on from the baseline or starts again."""
    if field.kind != "number":
        return False
    values, earlier = now.lows.astype(np.float64), before.lows.astype(np.float64)
    if not (np.isfinite([values[[0, -1]], earlier[[0, -1]]]).all()):
        return False
    is_after = values[0] >= before.highs[-1] and values[-1] > earlier[-1]
    if is_named_as_period(field.name):
        return bool(is_after)
    if np.any(values % 1) or np.any(earlier % 1) or len(earlier) < LEAST_IDS or len(values) < 2:
        return False
    paces = [(float(own.highs[-1]) - float(own.lows[0]) + 1) / own.present for own in (now, before)]
    is_steady = max(paces) <= _PACE * min(paces)
    if is_named_as_id(field.name) and is_after:
        return is_steady
    # Past a summary's buckets, distinct values cannot be counted.
    are_distinct = all(
        own.shift >= 0 or len(own.lows) >= _DISTINCT * own.present for own in (now, before)
    )
    starts_again = values[0] == earlier[0] and now.highs[-1] != before.highs[-1]
    return are_distinct and is_steady and (is_after or (starts_again and paces == [1, 1]))


def _turns_over(now: Any, before: Any) -> bool:
    """Whether ids come and go, as those of sessions and new customers do."""
    weights = value_weights(before)
    if weights[weights >= _RARE * before.present].sum() < before.present / 2:
        return True
    if len(weights) < LEAST_IDS:
        return False
    if isinstance(now, NumberSummary):
        is_new = ~np.isin(now.lows, before.lows)
    else:
        is_new = np.array([own not in before.counts for own in now.counts if own is not None])
    return _LEAST_NEW <= int(is_new.sum()) <= len(weights) / 2


def _is_calendar_part(field: Field, now: Any, before: Any, timeline: Timeline) -> bool:
    """Whether a column has a part's name and few values, or parts the rows just as a part does."""
    sides = timeline.current.weight, timeline.baseline.weight
    step = 1 if timeline.is_under_a_day else 24
    periods = len(np.unique(sides[0].lows // step))
    if len(value_weights(now)) > periods + 1 or (isinstance(now, ValueSummary) and now.others):
        return False
    is_finer = step > 1 and {"hour", "minute"}.intersection(name_words(field.name))
    if is_finer or (
        periods >= _CYCLES * len(value_weights(now)) and _values(now) == _values(before)
    ):
        return False
    if is_named_as_period(field.name):
        return True
    for parts in zip(*(_parts(own.lows, step) for own in sides), strict=True):
        tallies = [
            np.bincount(np.unique(part, return_inverse=True)[1], own.counts)
            for part, own in zip(parts, sides, strict=True)
        ]
        if len(tallies[1]) > 1 and all(
            map(_are_alike, tallies, map(value_weights, (now, before)), strict=True)
        ):
            return True
    return False


def _parts(hours: np.ndarray, step: int) -> Iterator[np.ndarray]:
    days = hours // 24
    dates, weekdays = days.astype("M8[D]"), (days + 3) % 7
    months = dates.astype("M8[M]").astype(np.int64)
    yield from (hours // step, days, (days + 3) // 7, months, months // 3, months // 12)
    yield from (hours % 24, weekdays, weekdays >= 5, dates - dates.astype("M8[M]"), months % 12)


def _are_alike(one: np.ndarray, other: np.ndarray) -> bool:
    return len(one) == len(other) and np.allclose(np.sort(one), np.sort(other), rtol=1e-9, atol=0)
