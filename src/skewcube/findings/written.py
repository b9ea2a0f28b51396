"""Subgroups as users write them down."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from skewcube.errors import InputError
from skewcube.table.conditions import Condition, Equals, Interval, Missing, condition_from_dict
from skewcube.table.fields import Field
from skewcube.table.load import Table

MAX_CONDITIONS = 12
_FORMS = (
    "'sex = Female', 'age < 30', 'age >= 50', '30 <= age < 50' or 'job is missing', joined by 'and'"
)


def written_conditions(subgroup: Any, table: Table) -> tuple[Condition, ...]:
    """The conditions of a subgroup in the table's order of columns, and in its columns' types."""
    names = table.frame.columns
    subgroup = getattr(subgroup, "conditions", subgroup)
    try:
        if isinstance(subgroup, str):
            conditions = [_parsed(part, names) for part in _parts(subgroup, names)]
        elif isinstance(subgroup, Mapping):
            conditions = [_entry(str(name), given) for name, given in subgroup.items()]
        else:
            conditions = [
                own if isinstance(own, Condition) else condition_from_dict(own) for own in subgroup
            ]
    except (TypeError, KeyError, AttributeError) as error:
        raise InputError(f"A subgroup is a dict, or text such as {_FORMS}.") from error
    typed = [_typed(own, Field.of(table, own.column)) for own in _merged(conditions)]
    if not 0 < len(typed) <= MAX_CONDITIONS:
        raise InputError(f"A subgroup needs 1 to {MAX_CONDITIONS} conditions, such as {_FORMS}.")
    return tuple(sorted(typed, key=lambda own: names.index(own.column)))


def _entry(name: str, given: Any) -> Condition:
    if isinstance(given, tuple | list) and len(given) == 2:
        return Interval(name, *given)
    return Missing(name) if given is None else Equals(name, given)


def _parts(text: str, names: list[str]) -> list[str]:
    """Split at each "and" that is not inside a column's name or a value."""
    parts: list[str] = []
    for piece in text.strip().split(" and "):
        opens = re.search(r" (=|<|>=|<=|>|==|is) ", piece) or any(
            own.startswith(f"{piece} and ") for own in names
        )
        if parts and (not opens or any(own.startswith(f"{parts[-1]} and ") for own in names)):
            parts[-1] += f" and {piece}"
        else:
            parts.append(piece)
    return parts


def _parsed(text: str, names: list[str]) -> Condition:
    for name in (*sorted(names, key=len, reverse=True), None):
        column = r"(?P<name>[^<>=]+?)" if name is None else f"(?P<name>{re.escape(name)})"
        if match := re.fullmatch(rf"{column} is (not )?missing", text):
            return Interval(match["name"], None, None) if match[2] else Missing(match["name"])
        if match := re.fullmatch(rf'{column} *==? *(?:"(.*)"|(.+))', text):
            return Equals(match["name"], match[3] or match[2])
        if match := re.fullmatch(rf"{column} *>= *(.+)", text):
            return Interval(match["name"], match[2], None)
        if match := re.fullmatch(rf"(?:(.+?) *<= *)?{column} *< *([^=].*)", text):
            return Interval(match["name"], match[1], match[3])
    raise InputError(f"Cannot read the condition {text!r}. Write {_FORMS}.")


def _merged(conditions: Iterable[Condition]) -> Iterable[Condition]:
    """One condition for each column: 'age >= 30 and age < 50' is a single interval."""
    merged: dict[str, Condition] = {}
    for own in conditions:
        other = merged.setdefault(own.column, own)
        if other is own:
            continue
        if isinstance(own, Interval) and isinstance(other, Interval):
            lower, upper = (own, other) if own.below is None else (other, own)
            if lower.below is None and upper.start is None:
                merged[own.column] = Interval(own.column, lower.start, upper.below)
                continue
        raise InputError(f"A subgroup takes one condition on column {own.column!r}.")
    return merged.values()


def _typed(condition: Condition, field: Field) -> Condition:
    if isinstance(condition, Missing):
        return condition
    if isinstance(condition, Equals):
        return Equals(field.name, field.parse(condition.value))
    start, below = field.parse(condition.start), field.parse(condition.below)
    typed = Interval(field.name, start, below, condition.levels)
    if field.kind != "ordered":
        return typed
    ranks = [None if end is None else field.number_for(end) for end in (start, below)]
    return replace(typed, levels=field.declared[ranks[0] : ranks[1]])
