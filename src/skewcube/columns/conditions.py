"""Conditions: what each says, how two relate, and how each is saved."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Any

from skewcube.columns.parts import PARTS, part_name
from skewcube.columns.spelling import Value, spelled_name, spelled_value
from skewcube.columns.spelling import show as show


@dataclass(frozen=True)
class Equals:
    """`column = value`."""

    column: str
    value: Value

    def __str__(self) -> str:
        return f"{spelled_name(self.column)} = {spelled_value(self.value)}"

    def to_dict(self) -> dict[str, Any]:
        return _saved(self, {"value": self.value})


@dataclass(frozen=True)
class Interval:
    """`start <= column < below`, where None is an open end. It never holds a missing value.

    On an ordered category, `levels` lists the categories that the interval holds. With a `part`,
    it bounds a timestamp's hour (0 to 23), weekday (Monday is 1) or month.

    The last three only say how to print it: as its `only` value among the rows searched, or with
    the value just `above` which it starts, or the last value, `through` which it runs.
    """

    column: str
    start: Value | None
    below: Value | None
    levels: tuple[Value, ...] | None = None
    part: str | None = None
    only: Value | None = field(default=None, compare=False, repr=False)
    above: Value | None = field(default=None, compare=False, repr=False)
    through: Value | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        name, last = spelled_name(self.column, self.part), self._last()
        only = self.levels[0] if self.levels and len(self.levels) == 1 else self.only
        if only is None and self.start == last:
            only = last
        if only is not None:
            return f"{name} = {_spelled(self, only)}"
        low, strict = (self.start, "=") if self.above is None else (self.above, "")
        if self.below is None:
            ending = "is not missing" if low is None else f">{strict} {_spelled(self, low)}"
            return f"{name} {ending}"
        opening = "" if low is None else f"{_spelled(self, low)} <{strict} "
        sign, high = ("<", self.below) if last is None else ("<=", last)
        return f"{opening}{name} {sign} {_spelled(self, high)}"

    def _last(self) -> Value | None:
        """The last value, where people would name it in place of the one after it."""
        below: Any = self.below
        if self.through is not None or self.start is None or below is None:
            return self.through
        if self.levels:
            return self.levels[-1]
        if self.part:
            return below - 1
        return below - timedelta(days=1) if type(below) is date and below > date.min else None

    def to_dict(self) -> dict[str, Any]:
        given = {key: own for key in ("levels", *_HINTS) if (own := getattr(self, key)) is not None}
        return _saved(self, {"from": self.start, "below": self.below} | given)


@dataclass(frozen=True)
class Missing:
    """`column is missing`: null or NaN."""

    column: str

    def __str__(self) -> str:
        return f"{spelled_name(self.column)} is missing"

    def to_dict(self) -> dict[str, Any]:
        return {"column": self.column, "missing": True}


@dataclass(frozen=True)
class _Listed:
    """A condition on a set of values. They are kept in order, so equal sets compare equal."""

    column: str
    values: tuple[Value, ...]
    part: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", tuple(in_order(self.values)))

    def _text(self, one: str, many: str) -> str:
        name, values = spelled_name(self.column, self.part), self.values
        texts = [_spelled(self, value) for value in values]
        if len(values) > 1:  # The comma of "2 days, 0:00:00" would part the set.
            texts = [own if own[0] in "'\"" else own.replace(",", "") for own in texts]
        listed = ", ".join(texts)
        return f"{name} {one} {listed}" if len(values) == 1 else f"{name} {many} {{{listed}}}"


class OneOf(_Listed):
    """`column in {a, b}`."""

    def __str__(self) -> str:
        return self._text("=", "in")

    def to_dict(self) -> dict[str, Any]:
        return _saved(self, {"values": self.values})


class Except(_Listed):
    """`column != a`, or `column not in {a, b}`. It never holds a missing value."""

    def __str__(self) -> str:
        return self._text("!=", "not in")

    def to_dict(self) -> dict[str, Any]:
        return _saved(self, {"except": self.values})


@dataclass(frozen=True)
class Contains:
    """`column has item`, on a column of lists."""

    column: str
    item: Value

    def __str__(self) -> str:
        return f"{spelled_name(self.column)} has {spelled_value(self.item)}"

    def to_dict(self) -> dict[str, Any]:
        return _saved(self, {"contains": self.item})


Condition = Equals | Interval | Missing | OneOf | Except | Contains

_HINTS = ("only", "above", "through")
# Values that JSON lacks are saved as text, and the condition's "type" says how to read them.
_READERS: dict[str, Any] = {
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "time": time.fromisoformat,
    "timedelta": lambda microseconds: timedelta(microseconds=microseconds),
    "float": float,
}


def one_of_values(column: str, values: Iterable[Any], part: str | None = None) -> Condition:
    """The simplest condition that holds these values alone."""
    first, *others = listed = in_order(values)
    if part is not None and listed[-1] - first == len(others):
        return Interval(column, first, listed[-1] + 1, part=part)
    return OneOf(column, tuple(listed), part) if others else Equals(column, first)


def part_of(condition: Any) -> str | None:
    """The part of a timestamp that a condition is on, if it is on one."""
    return getattr(condition, "part", None)


def values_in(condition: Condition) -> Sequence[Value]:
    """What a condition sets its column against."""
    if isinstance(condition, Interval):
        ends = [end for end in (condition.start, condition.below) if end is not None]
        return ends if condition.levels is None else condition.levels
    if isinstance(condition, OneOf | Except):
        return condition.values
    return [condition.value] if isinstance(condition, Equals) else []


def subject(condition: Condition) -> str:
    """The searched column that a condition is on: `at`, `hour(at)` or `tags has math`.

    A cube from a search has one condition for each subject, and may have several for a column.
    """
    if isinstance(condition, Contains):
        return str(condition)
    return spelled_name(condition.column, part_of(condition))


def in_order(values: Iterable[Any]) -> list[Any]:
    """Distinct values, rising, and missing last. Types that have no order between them go apart."""

    def place(value: Any) -> tuple[Any, ...]:
        kind = "" if isinstance(value, int | float) else type(value).__name__
        return value is None, kind, getattr(value, "tzinfo", None) is None, value

    distinct = set(values)
    return sorted(distinct, key=None if set(map(type, distinct)) <= {str} else place)


def describe(conditions: Sequence[Condition]) -> str:
    """A cube in words."""
    return " and ".join(map(str, conditions)) or "all rows"


def _spelled(condition: Interval | _Listed, value: Value) -> str:
    return spelled_value(value) if condition.part is None else part_name(condition.part, value)


def to_json(value: Value | None) -> Any:
    """A value as strict JSON holds it: ISO text for dates, microseconds for durations."""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value // timedelta(microseconds=1)
    return str(value) if _type_of(value) else value


def _type_of(value: Value | None) -> dict[str, str]:
    if isinstance(value, float) and abs(value) != float("inf"):
        return {}
    name = type(value).__name__
    return {"type": name} if name in _READERS else {}


def _saved(condition: Condition, entries: Mapping[str, Any]) -> dict[str, Any]:
    saved: dict[str, Any] = {"column": condition.column}
    if part := part_of(condition):
        saved["part"] = part
    types: dict[str, str] = {}
    for key, own in entries.items():
        saved[key] = list(map(to_json, own)) if isinstance(own, tuple) else to_json(own)
        for value in own if isinstance(own, tuple) else [own]:
            types |= _type_of(value)
    return saved | types


def condition_from_dict(saved: Mapping[str, Any]) -> Condition:
    """The inverse of `to_dict`."""
    column, part = saved["column"], saved.get("part")

    def read(value: Any) -> Any:
        if part is not None and value is not None and type(value) is not int:
            raise ValueError(f"the {part} of {column!r} is not a whole number")
        return value if value is None or "type" not in saved else _READERS[saved["type"]](value)

    if part is not None and part not in PARTS:
        raise ValueError(f"a timestamp has no part {part!r}")
    if saved.get("missing"):
        return Missing(column)
    if "contains" in saved:
        return Contains(column, read(saved["contains"]))
    if "value" in saved:
        value = read(saved["value"])
        return Equals(column, value) if part is None else OneOf(column, (value,), part)
    for key, kind in (("values", OneOf), ("except", Except)):
        if key in saved:
            if isinstance(saved[key], str) or not saved[key]:
                raise ValueError(f"a condition on {column!r} lists no values")
            return kind(column, tuple(map(read, saved[key])), part)
    levels = tuple(map(read, saved["levels"])) if "levels" in saved else None
    hints = [read(saved.get(key)) for key in _HINTS]
    return Interval(column, read(saved["from"]), read(saved["below"]), levels, part, *hints)


def lies_within(inner: Condition, outer: Condition) -> bool:
    """Whether all that meets one condition meets another on the same column."""
    if inner == outer or isinstance(inner, Missing) or isinstance(outer, Missing):
        return inner == outer
    if outer == Interval(outer.column, None, None):
        return True
    if subject(inner) != subject(outer):
        return False
    if (members := _members(inner)) is not None:
        return all(_holds(outer, value) for value in members)
    if isinstance(outer, Except):
        return not any(_holds(inner, value) for value in outer.values)
    if not isinstance(inner, Interval):
        return False
    if not isinstance(outer, Interval) or outer.levels is not None:
        return inner.only is not None and _holds(outer, inner.only)
    ends: list[Any] = [inner.start, inner.below, outer.start, outer.below]
    start, below, first, end = ends
    return (first is None or (start is not None and start >= first)) and (
        end is None or (below is not None and below <= end)
    )


def overlap(one: Condition, other: Condition) -> bool:
    """Whether some value meets both of two conditions on one column.

    Conditions on different parts of a timestamp, or on different items, are taken to overlap.
    """
    if isinstance(one, Missing) or isinstance(other, Missing):
        return one == other
    if subject(one) != subject(other):
        return True
    for listed, rest in ((one, other), (other, one)):
        if (members := _members(listed)) is not None:
            return any(_holds(rest, value) for value in members)
    if not isinstance(one, Interval) or not isinstance(other, Interval):
        return True
    ends: list[Any] = [(one.start, other.below), (other.start, one.below)]
    return all(start is None or below is None or start < below for start, below in ends)


def _members(condition: Condition) -> Collection[Value] | None:
    """Every value that meets a condition, if they can be listed."""
    if part := part_of(condition):
        return [value for value in PARTS[part].values if _holds(condition, value)]
    if isinstance(condition, Equals):
        return [condition.value]
    return condition.values if isinstance(condition, OneOf) else getattr(condition, "levels", None)


def _holds(condition: Any, value: Any) -> bool:
    """Whether a value, which is not missing, meets a condition."""
    if isinstance(condition, _Listed):
        return (value in condition.values) == isinstance(condition, OneOf)
    if isinstance(condition, Equals):
        return value == condition.value
    if condition.levels is not None:
        return value in condition.levels
    if isinstance(value, str):  # A word among numbers is in no range that has an end.
        return condition.start is None and condition.below is None
    return (condition.start is None or value >= condition.start) and (
        condition.below is None or value < condition.below
    )
