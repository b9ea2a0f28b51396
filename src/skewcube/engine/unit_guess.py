"""Which columns might be units, going by their names and the survey."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from skewcube.columns.clocks import STAMP_WORDS, calendar_among
from skewcube.columns.fields import Field
from skewcube.columns.groupings import MICROSECONDS, Grouping
from skewcube.columns.keys import keys_of, number_words, words_of
from skewcube.columns.spelling import name_words
from skewcube.columns.summary import NumberSummary, value_weights

LEAST_IDS, LEAST_PERIODS = 20, 8
# Rows for each unit. Fewer do no harm, unless a name says that they are ids.
LEAST_ROWS, LEAST_NAMED_ROWS = 1.9, 1.1
_MOST_SHARE, _MOST_NAMED_SHARE = 0.7, 0.9
# Unnamed numbers are ids if they fill this much of their range, or are this large.
_DENSE, _LONG = 0.5, 10_000
# Or if their mean rows are this part of the most, as in a panel.
_EVEN = 0.6
# Fewer texts than this may be grades within broader ones.
_FEW_TEXTS = 50
_WAVE_WORDS = {"year", "yr", "quarter", "month", "week", "wave", "period", "round", "visit", "time"}

_ID_ENDINGS = {"id", "ids", "uuid", "guid", "uid", "pid", "key"}
_ID_WORDS = {
    *("user", "userid", "username", "customer", "client", "account", "member", "person"),
    *("patient", "subject", "participant", "respondent", "student", "pupil", "employee"),
    *("household", "school", "hospital", "firm", "company", "device", "host", "hostname"),
    *("session", "prompt", "rater", "annotator", "speaker", "cluster", "unit", "email"),
}
_ID_SUFFIXES = {"no", "nr", "num", "number", "name", "code", "idx", "index"}
_TIME_WORDS = {*STAMP_WORDS, "hour", "month", "year"}


class Guess(NamedTuple):
    """A grouping that the encoded rows must still bear out."""

    grouping: Grouping
    needs_trait: bool = False  # Some coarser column must be constant within its units.
    in_order: np.ndarray | None = None  # The keys of its values, if they may be amounts or grades.
    is_period: bool = False  # Whether it numbers batches, of which fewer will do than of ids.
    clumping: Mapping[str, float] | None = None  # As a search saved it.


def is_named_as_id(name: str) -> bool:
    *others, last = name_words(name) or [""]
    if last in _ID_SUFFIXES and others:
        *others, last = others
    return last in _ID_ENDINGS or (last in _ID_WORDS and not others)


def hints_at_unit(name: str) -> bool:
    """Whether a column is worth reading for its units, though it is not searched."""
    return is_named_as_id(name) or not _TIME_WORDS.isdisjoint(name_words(name))


def guesses(
    fields: Sequence[Field], summaries: Mapping[str, Any], dated: Sequence[str], rows: float
) -> list[Guess]:
    """`summaries` pools the sides. `dated` names the text columns that hold ISO dates."""
    fields = [own for own in fields if not own.is_derived and own.kind not in ("list", "empty")]
    times = [
        Guess(Grouping((own.name,), period))
        for own in fields
        if (period := period_of(own, summaries[own.label]))
    ]
    if (calendar := calendar_among(fields)) and not times:
        times = [Guess(Grouping(calendar, "day"))]
    else:
        times += [Guess(Grouping((name,), "day")) for name in dated]
    timed = {*dated, *(name for own in times for name in own.grouping.columns)}
    waves = {
        len(value_weights(summaries[own.label]))
        for own in fields
        if own.name in timed or _WAVE_WORDS.intersection(name_words(own.name))
    }
    ids = (
        _as_id(own, summaries[own.label], rows, waves) for own in fields if own.name not in timed
    )
    return times + list(filter(None, ids))


def named_guess(
    grouping: Grouping, fields: Sequence[Field], summaries: Mapping[str, Any], rows: float
) -> Guess:
    """Timestamps that seldom repeat group nothing as they are, and so go by day."""
    for own in fields:
        if (own.name,) == grouping.columns and own.kind == "date":
            summary = summaries[own.label]
            if own.dtype == pl.Date or summary.shift >= 0 or rows < LEAST_ROWS * len(summary.lows):
                return Guess(Grouping(grouping.columns, period_of(own, summary)))
    return Guess(grouping)


def period_of(field: Field, summary: Any) -> str | None:
    """Days, or hours where there are few days."""
    if not isinstance(field.dtype, pl.Date | pl.Datetime) or not summary.present:
        return None
    if field.dtype == pl.Date or not isinstance(summary, NumberSummary):
        return "day"
    span = int(summary.highs[-1]) - int(summary.lows[0])
    return "day" if span > (LEAST_PERIODS - 1) * MICROSECONDS["day"] else "hour"


def _as_id(field: Field, summary: Any, rows: float, waves: Collection[int]) -> Guess | None:
    """`waves` holds the number of values of each column that tells a time."""
    if field.kind not in ("number", "category") or field.dtype.is_temporal():
        return None
    named, weight = is_named_as_id(field.name), summary.present + summary.missing
    counts, is_text = value_weights(summary), not isinstance(summary, NumberSummary)
    if len(counts) < LEAST_IDS and not (is_text and summary.others):
        return None
    most = counts.max(initial=0)
    if max(most, summary.missing) > (_MOST_NAMED_SHARE if named else _MOST_SHARE) * weight:
        return None
    is_even, grouping = counts.sum() >= _EVEN * most * len(counts), Grouping((field.name,))
    if is_text:
        texts = sorted(own for own in summary.counts if isinstance(own, str))
        is_few = 0 < len(texts) < _FEW_TEXTS and not summary.others
        in_panel = is_even and most in waves and most > 2 and len(texts) == len(counts)
        in_order = keys_of(words_of(pl.Series(texts))) if is_few else None
        return Guess(grouping, not (named or in_panel), in_order)
    if summary.shift < 0 and rows < _least_rows(named) * len(counts):
        return None
    if not named and not _look_like_ids(summary.lows, is_even):
        return None
    return Guess(
        grouping, not named, keys_of(number_words(summary.lows)) if summary.shift < 0 else None
    )


def _least_rows(named: bool) -> float:
    return LEAST_NAMED_ROWS if named else LEAST_ROWS


def _look_like_ids(values: np.ndarray, is_even: bool) -> bool:
    low, high = float(values[0]), float(values[-1])
    if low < 0 or not np.isfinite(high) or np.any(values % 1):
        return False
    if 200 < high <= 2400 and np.all(values % 100 < 60):
        return False  # Times of day, written as 1730.
    is_long = low >= _LONG or high >= 100 * _LONG
    return is_even or is_long or len(values) >= _DENSE * (high - low)
