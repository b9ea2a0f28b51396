"""Conditions: what each says, how two relate, and how each is saved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

Value = bool | int | float | str | date | datetime | time | timedelta


@dataclass(frozen=True)
class Equals:
    """`column = value`."""

    column: str
    value: Value

    def __str__(self) -> str:
        return f"{self.column} = {show(self.value)}"

    def to_dict(self) -> dict[str, Any]:
        return {"column": self.column, "value": to_json(self.value), **_type_of(self.value)}


@dataclass(frozen=True)
class Interval:
    """`start <= column < below`, where None is an open end. It never holds a missing value.

    On an ordered category, `levels` lists the categories that the interval holds.
    """

    column: str
    start: Value | None
    below: Value | None
    levels: tuple[Value, ...] | None = None

    def __str__(self) -> str:
        if self.levels is not None and len(self.levels) == 1:
            return f"{self.column} = {show(self.levels[0])}"
        if self.below is None:
            ending = "is not missing" if self.start is None else f">= {show(self.start)}"
            return f"{self.column} {ending}"
        opening = "" if self.start is None else f"{show(self.start)} <= "
        return f"{opening}{self.column} < {show(self.below)}"

    def to_dict(self) -> dict[str, Any]:
        saved = {"column": self.column, "from": to_json(self.start), "below": to_json(self.below)}
        if self.levels is not None:
            saved["levels"] = [to_json(level) for level in self.levels]
        for value in (self.start, self.below, *(self.levels or ())):
            saved |= _type_of(value)
        return saved


@dataclass(frozen=True)
class Missing:
    """`column is missing`: null or NaN."""

    column: str

    def __str__(self) -> str:
        return f"{self.column} is missing"

    def to_dict(self) -> dict[str, Any]:
        return {"column": self.column, "missing": True}


Condition = Equals | Interval | Missing

# Values that JSON lacks are saved as text, and the condition's "type" says how to read them.
_READERS: dict[str, Any] = {
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "time": time.fromisoformat,
    "timedelta": lambda microseconds: timedelta(microseconds=microseconds),
    "float": float,
}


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


def condition_from_dict(saved: Mapping[str, Any]) -> Condition:
    """The inverse of `to_dict`."""

    def read(value: Any) -> Any:
        return value if value is None or "type" not in saved else _READERS[saved["type"]](value)

    if saved.get("missing"):
        return Missing(saved["column"])
    if "value" in saved:
        return Equals(saved["column"], read(saved["value"]))
    levels = tuple(map(read, saved["levels"])) if "levels" in saved else None
    return Interval(saved["column"], read(saved["from"]), read(saved["below"]), levels)


def lies_within(inner: Any, outer: Condition) -> bool:
    """Whether all that meets one condition meets another on the same column."""
    if not isinstance(outer, Interval) or isinstance(inner, Missing):
        return inner == outer
    is_value = isinstance(inner, Equals)
    if outer.levels is not None:
        return set([inner.value] if is_value else inner.levels or ()) <= set(outer.levels)
    if is_value and isinstance(inner.value, str):  # A word among numbers is in no range.
        return False
    start, end = (inner.value, inner.value) if is_value else (inner.start, inner.below)
    return (outer.start is None or (start is not None and start >= outer.start)) and (
        outer.below is None
        or (end is not None and (end < outer.below if is_value else end <= outer.below))
    )


def overlap(one: Condition, other: Condition) -> bool:
    """Whether some value meets both of two conditions on one column."""
    if not isinstance(one, Interval) or not isinstance(other, Interval):
        return lies_within(one, other) or lies_within(other, one)
    if one.levels is not None and other.levels is not None:
        return not set(one.levels).isdisjoint(other.levels)
    ends: list[Any] = [(one.start, other.below), (other.start, one.below)]
    return all(start is None or below is None or start < below for start, below in ends)


def show(value: Value) -> str:
    """A value as people read it. Nothing is rounded, so a printed bound is the exact bound."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    if isinstance(value, str) and (not value or value != value.strip()):
        return f'"{value}"'
    return str(value)


def describe(conditions: Sequence[Condition]) -> str:
    """A cube in words."""
    return " and ".join(map(str, conditions)) or "all rows"
