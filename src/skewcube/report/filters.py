"""A cube as code to copy: a filter on a table named `df`, for pandas, Polars or SQL."""

import re
import struct
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from itertools import chain, count, groupby
from math import isinf
from typing import Any

from skewcube.columns.conditions import (
    Condition,
    Contains,
    Equals,
    Except,
    Interval,
    Missing,
    OneOf,
    condition_from_dict,
    overlap,
    part_of,
    values_in,
)
from skewcube.columns.spelling import Value
from skewcube.measures.catalogue import saved_question
from skewcube.measures.names import is_array
from skewcube.report.phrases import Saved
from skewcube.runtime.arguments import one_of

_MICROSECOND = timedelta(microseconds=1)
_FLOATS_AS_TEXT = "FloatsAsText"
# Text that may stand for another kind of object: a bin of pd.cut, a date, a number among text.
_LABEL = re.compile(r"[(\[].+, .+[)\]]|\d{4}[-Q]\d.*|-?[\d.]+(e[-+]\d+)?|True|False")


def finding_filter(
    saved: Saved, conditions: Sequence[Condition], dialect: str, arm: Value | None = None
) -> str:
    """The filter of a cube among the rows that the saved question counts for an arm."""
    one_of("dialect", dialect, DIALECTS)
    writer = DIALECTS[dialect]
    return writer.whole(writer.clauses(saved, conditions) + writer.covered(saved, arm))


def _column_types(saved: Saved) -> dict[str, str]:
    """The Polars type of each column that a filter may name, as in `Datetime Europe/Paris`.

    Columns whose names differ in case alone come in the table's order.
    """
    searched = {
        column["column"]: f"{column['dtype']} {column.get('zone', '')}".strip()
        for column in saved["search"]["columns"]
    }
    return {**saved["question"]["dtypes"], **searched}


class _Dialect(ABC):
    """How one language spells a filter: `opening`, clauses parted by `joiner`, and `closing`."""

    everything = "df"
    opening: str
    joiner: str
    closing: str
    equals = "=="

    def whole(self, clauses: list[str]) -> str:
        return (
            self.opening + self.joiner.join(clauses) + self.closing if clauses else self.everything
        )

    def covered(self, saved: Saved, arm: Value | None = None) -> list[str]:
        """The clauses that every row counted by the saved question meets."""
        question, dtypes = saved["question"], _column_types(saved)
        conditions = [condition_from_dict(one) for one in question["population"] or []]
        if arm is not None and len(saved["arms"]) > 1 and not is_array(question["treatment"]):
            searches: Sequence[Any] = saved_question(question).searches()
            conditions += [
                OneOf(own.treatment, (own.control, own.arm))
                for own in searches
                if own.arm_name == arm
            ]
        narrowed = {condition.column for condition in conditions}
        conditions += [
            Interval(name, None, None) for name in question["required"] if name not in narrowed
        ]
        clauses = [self.clause(condition, dtypes) for condition in conditions]
        # A row of weight 0 is not counted. Weights that came as an array have no column.
        if question["weights"] not in (None, "<weights>"):
            clauses.append(
                self.comparison(self.column(Missing(question["weights"]), dtypes), ">", "0")
            )
        return clauses

    def clauses(self, saved: Saved, conditions: Sequence[Condition]) -> list[str]:
        """One for each of some conditions on searched columns."""
        dtypes = _column_types(saved)
        words = {own["column"]: own.get("words") for own in saved["search"]["columns"]}
        return [
            self._worded(own, dtypes, among)
            if (among := words.get(own.column))
            else self.clause(own, dtypes)
            for own in conditions
        ]

    def _worded(self, condition: Condition, dtypes: dict[str, str], words: list[str]) -> str:
        """On numbers with words among them, which other libraries hold as text."""
        name, tests = condition.column, []
        text = self.column(Missing(name), dtypes | {name: "String"})
        if (numbers := _without_words(condition)) is not None:
            tests.append(self.clause(numbers, dtypes | {name: _FLOATS_AS_TEXT}))
        if isinstance(condition, Missing):
            tests = [self.missing(text, False), self.both([*tests, self.outside(text, words)])]
        elif held := [own for own in words if overlap(Equals(name, own), condition)]:
            tests.append(self.among(text, held))
        return self.either(tests or [self.among(text, values_in(condition))])

    def clause(self, condition: Condition, dtypes: Mapping[str, str]) -> str:
        """One condition."""
        dtype, _, zone = dtypes.get(condition.column, "").partition(" ")
        column = self.column(condition, dtypes)
        if part := part_of(condition):
            column = self.part(column, part, zone)
        floating = dtype.startswith("Float")

        def compare(operator: str, value: Value) -> str:
            return self.comparison(column, operator, self.literal(_as_stored(value, dtype)))

        if isinstance(condition, Missing):
            return self.missing(column, floating)
        if isinstance(condition, Equals):
            return compare(self.equals, condition.value)
        if isinstance(condition, Contains):
            return self.contains(column, self.literal(condition.item), dtype)
        if isinstance(condition, OneOf | Except) or condition.levels is not None:
            values = [_as_stored(value, dtype) for value in values_in(condition)]
            values = [float(own) if floating else own for own in values]  # type: ignore[arg-type]
            if not isinstance(condition, Except):
                return self.among(column, values)
            return self.both([*self.present(column, floating), self.outside(column, values)])
        if part and condition.start is not None and condition.start + 1 == condition.below:  # type: ignore[operator]
            return compare(self.equals, condition.start)
        if condition.start is None and condition.below is None:
            return self.both(self.present(column, floating))
        tests = [] if condition.start is None else [compare(">=", condition.start)]
        if condition.below is not None:
            tests.append(compare("<", condition.below))
        elif floating:
            tests += self.not_nan(column)
        return self.both(tests)

    def comparison(self, column: str, operator: str, literal: str) -> str:
        return f"{column} {operator} {literal}"

    def both(self, tests: list[str]) -> str:
        return tests[0] if len(tests) == 1 else " & ".join(f"({test})" for test in tests)

    def either(self, tests: list[str]) -> str:
        return " | ".join(f"({test})" for test in tests) if tests[1:] else tests[0]

    def listed(self, values: Sequence[Value]) -> str:
        return ", ".join(map(self.literal, values))

    def outside(self, column: str, values: Sequence[Value]) -> str:
        return f"~{self.among(column, values)}"

    @abstractmethod
    def column(self, condition: Condition, dtypes: Mapping[str, str]) -> str: ...

    @abstractmethod
    def part(self, column: str, part: str, zone: str) -> str:
        """A timestamp's hour, weekday or month in this zone, if it has one. Monday is 1."""

    @abstractmethod
    def contains(self, column: str, literal: str, dtype: str) -> str: ...

    @abstractmethod
    def literal(self, value: Value) -> str: ...

    @abstractmethod
    def among(self, column: str, values: Sequence[Value]) -> str: ...

    @abstractmethod
    def missing(self, column: str, floating: bool) -> str: ...

    @abstractmethod
    def present(self, column: str, floating: bool) -> list[str]: ...

    @abstractmethod
    def not_nan(self, column: str) -> list[str]:
        """What keeps NaN out of a range with no upper bound, where NaN is above every number."""


class _Pandas(_Dialect):
    # One step for each column, since pandas cannot join a nullable mask with an Arrow one.
    opening, joiner, closing = "(\n    df\n    .loc[lambda d: ", "]\n    .loc[lambda d: ", "]\n)"

    def column(self, condition: Condition, dtypes: Mapping[str, str]) -> str:
        """The column as the search read it: pandas has many ways to hold each type."""
        column, dtype = _pandas_column(condition.column), dtypes.get(condition.column, "")
        if isinstance(condition, Contains):
            return column
        if dtype == "Date":
            # In seconds, since nanoseconds end in the year 2262.
            return f"{column}.astype('datetime64[s]')"
        if dtype == _FLOATS_AS_TEXT:
            column = f"pd.to_numeric({column}, errors='coerce')"
        if dtype.startswith("Float"):
            return f"{column}.astype(float)"
        values = values_in(condition)
        naive = part_of(condition) or any(getattr(own, "tzinfo", True) is None for own in values)
        if dtype == "Datetime" and naive:
            return f"{column}.astype('datetime64[us]')"
        if any(isinstance(value, str) and _LABEL.fullmatch(value) for value in values):
            return f"{column}.map(str, na_action='ignore')"
        return column

    def literal(self, value: Value) -> str:
        if isinstance(value, date):
            return f"pd.Timestamp('{value}')"
        if isinstance(value, time):
            return f"pd.Timestamp('{value}').time()"
        if isinstance(value, timedelta):
            return f"pd.Timedelta({value // _MICROSECOND}, 'us')"
        return _python_literal(value)

    def part(self, column: str, part: str, zone: str) -> str:
        if zone:
            column = f"pd.to_datetime({column}, utc=True).dt.tz_convert({zone!r})"
        return f"({column}.dt.day_of_week + 1)" if part == "weekday" else f"{column}.dt.{part}"

    def contains(self, column: str, literal: str, dtype: str) -> str:
        return f"{column}.map(lambda items: {literal} in list(items), na_action='ignore').eq(True)"

    def among(self, column: str, values: Sequence[Value]) -> str:
        return f"{column}.isin([{self.listed(values)}])"

    def missing(self, column: str, floating: bool) -> str:
        return f"{column}.isna()"

    def present(self, column: str, floating: bool) -> list[str]:
        return [f"{column}.notna()"]

    def not_nan(self, column: str) -> list[str]:
        return []


class _Polars(_Dialect):
    opening, joiner, closing = "df.filter(\n    ", ",\n    ", ",\n)"

    def column(self, condition: Condition, dtypes: Mapping[str, str]) -> str:
        name, dtype = condition.column, dtypes.get(condition.column, "")
        # pl.col would read these names as patterns.
        pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
        column = f"pl.lit(df.get_column({name!r}))" if pattern else f"pl.col({name!r})"
        if dtype == _FLOATS_AS_TEXT:
            return f"{column}.cast(float, strict=False)"
        # The search reads decimals as floats too.
        return f"{column}.cast(float)" if dtype.startswith("Float") else column

    def comparison(self, column: str, operator: str, literal: str) -> str:
        if literal.endswith("time_zone='UTC')"):
            column += ".dt.convert_time_zone('UTC')"
        return super().comparison(column, operator, literal)

    def literal(self, value: Value) -> str:
        if isinstance(value, datetime):
            moment = value.astimezone(UTC) if value.tzinfo else value
            zone = ", time_zone='UTC'" if value.tzinfo else ""
            return f"pl.datetime({_day(moment)}, {_clock(moment)}{zone})"
        if isinstance(value, date):
            return f"pl.date({_day(value)})"
        if isinstance(value, time):
            return f"pl.time({_clock(value)})"
        if isinstance(value, timedelta):
            return f"pl.duration(microseconds={value // _MICROSECOND})"
        return _python_literal(value)

    def part(self, column: str, part: str, zone: str) -> str:
        return column + (f".dt.convert_time_zone({zone!r})" if zone else "") + f".dt.{part}()"

    def contains(self, column: str, literal: str, dtype: str) -> str:
        return f"{column}.{'arr' if dtype == 'Array' else 'list'}.contains({literal})"

    def among(self, column: str, values: Sequence[Value]) -> str:
        if not any(isinstance(value, date | time | timedelta) for value in values):
            return f"{column}.is_in([{self.listed(values)}])"
        # Times are written as expressions, which is_in does not take.
        tests = (self.comparison(column, "==", self.literal(value)) for value in values)
        return f"pl.any_horizontal({', '.join(tests)})"

    def missing(self, column: str, floating: bool) -> str:
        return f"{column}.fill_nan(None).is_null()" if floating else f"{column}.is_null()"

    def present(self, column: str, floating: bool) -> list[str]:
        return self.not_nan(column) if floating else [f"{column}.is_not_null()"]

    def not_nan(self, column: str) -> list[str]:
        return [f"{column}.is_not_nan()"]


class _Sql(_Dialect):
    everything = "SELECT * FROM df"
    opening, joiner, closing = f"{everything}\nWHERE ", "\n  AND ", ""
    equals = "="

    def column(self, condition: Condition, dtypes: Mapping[str, str]) -> str:
        column = _quoted(_sql_name(condition.column, dtypes), '"')
        is_text = dtypes.get(condition.column) == _FLOATS_AS_TEXT
        return f"TRY_CAST({column} AS DOUBLE)" if is_text else column

    def part(self, column: str, part: str, zone: str) -> str:
        local = f"{column} AT TIME ZONE {_sql_text(zone)}" if zone else column
        return f"EXTRACT({'ISODOW' if part == 'weekday' else part.upper()} FROM {local})"

    def contains(self, column: str, literal: str, dtype: str) -> str:
        return f"list_contains({column}, {literal})"

    def both(self, tests: list[str]) -> str:
        return " AND ".join(tests)

    def either(self, tests: list[str]) -> str:
        return f"({' OR '.join(tests)})" if tests[1:] else tests[0]

    def literal(self, value: Value) -> str:
        if isinstance(value, str):
            return _sql_text(value)
        if isinstance(value, datetime):
            return f"{'TIMESTAMPTZ' if value.tzinfo else 'TIMESTAMP'} '{value}'"
        if isinstance(value, date):
            return f"DATE '{value}'"
        if isinstance(value, time):
            # Bare text takes the column's precision, which a TIME would not.
            return f"'{value}'"
        if isinstance(value, timedelta):
            return f"INTERVAL '{value // _MICROSECOND} microseconds'"
        if isinstance(value, float) and (isinf(value) or len(repr(value)) > 15):
            # Bare digits are read as a decimal, and a long one may round to the next double.
            return f"CAST('{value!r}' AS DOUBLE)"
        return repr(value).upper()

    def among(self, column: str, values: Sequence[Value]) -> str:
        return f"{column} IN ({self.listed(values)})"

    def outside(self, column: str, values: Sequence[Value]) -> str:
        return f"{column} NOT IN ({self.listed(values)})"

    def missing(self, column: str, floating: bool) -> str:
        return f"({column} IS NULL OR isnan({column}))" if floating else f"{column} IS NULL"

    def present(self, column: str, floating: bool) -> list[str]:
        return self.not_nan(column) if floating else [f"{column} IS NOT NULL"]

    def not_nan(self, column: str) -> list[str]:
        return [f"NOT isnan({column})"]


DIALECTS: dict[str, _Dialect] = {"pandas": _Pandas(), "polars": _Polars(), "sql": _Sql()}


def _pandas_column(name: str) -> str:
    """A name may stand for a label that is not text, or for levels joined by dots."""
    levels = (name,) if _LABEL.fullmatch(name) else tuple(name.split("."))
    frame = "d.rename(columns=str)" if any(map(_LABEL.fullmatch, levels)) else "d"
    if len(levels) == 1 or not all(levels):
        return f"{frame}[{name!r}]"
    return f"d.get({name!r}, {frame}.get({levels!r}))"


def _sql_name(name: str, names: Iterable[str]) -> str:
    return _sql_names(tuple(names)).get(name, name)


@lru_cache(1)
def _sql_names(names: tuple[str, ...]) -> dict[str, str]:
    """SQL ignores case, so DuckDB numbers a column that is named like an earlier one: x, X_1."""
    taken: set[bytes] = set()
    given = {}
    for own in names:
        numbered = chain([own], (f"{own}_{number}" for number in count(1)))
        given[own] = next(one for one in numbered if one.encode().lower() not in taken)
        taken.add(given[own].encode().lower())
    return given


def _without_words(condition: Condition) -> Condition | None:
    """What a condition asks of numbers, or None if no number meets it."""
    if isinstance(condition, Interval | Missing):
        return condition
    numbers = tuple(own for own in values_in(condition) if not isinstance(own, str))
    if not isinstance(condition, Except):
        return OneOf(condition.column, numbers) if numbers else None
    return Except(condition.column, numbers) if numbers else Interval(condition.column, None, None)


def _as_stored(value: Value, dtype: str) -> Value:
    """The search rounds a 32-bit column's bounds to 32 bits, and not every library would."""
    if dtype == "Float32" and isinstance(value, float) and abs(value) < 3e38:
        return float(struct.unpack("f", struct.pack("f", value))[0])
    return value


def _python_literal(value: Value) -> str:
    return f"float('{value}')" if isinstance(value, float) and isinf(value) else repr(value)


def _day(value: date) -> str:
    return f"{value.year}, {value.month}, {value.day}"


def _clock(value: datetime | time) -> str:
    fraction = f", {value.microsecond}" if value.microsecond else ""
    return f"{value.hour}, {value.minute}, {value.second}{fraction}"


def _quoted(text: str, quote: str) -> str:
    return quote + text.replace(quote, quote * 2) + quote


def _sql_text(text: str) -> str:
    """A string, with the characters that would not survive copying spelled out."""
    pieces = []
    for visible, run in groupby(text, str.isprintable):
        piece = "".join(run)
        pieces += [_quoted(piece, "'")] if visible else [f"chr({ord(c)})" for c in piece]
    return " || ".join(pieces) or "''"
