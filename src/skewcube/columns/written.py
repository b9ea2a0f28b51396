"""Subgroups as users write them down."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

from skewcube.columns.conditions import Condition, Equals, Interval, Missing, condition_from_dict
from skewcube.columns.fields import Field
from skewcube.errors import InputError
from skewcube.io.load import Table

_MAX_CONDITIONS = 12
_FORMS = (
    "'sex = Female', 'age < 30', 'age >= 50', '30 <= age < 50' or 'job is missing', joined by 'and'"
)


def written_conditions(
    subgroup: Any, table: Table, ranked: Collection[str]
) -> tuple[Condition, ...]:
    """The conditions of a subgroup in the table's order of columns, and in its columns' types.

    `ranked` names the ordered categories that the search took in ranges.
    """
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
    typed = [_typed(own, Field.of(table, own.column), ranked) for own in _merged(conditions)]
    if not 0 < len(typed) <= _MAX_CONDITIONS:
        raise InputError(f"A subgroup needs 1 to {_MAX_CONDITIONS} conditions, such as {_FORMS}.")
    return tuple(sorted(typed, key=lambda own: names.index(own.column)))


def _entry(name: str, given: Any) -> Condition:
    if isinstance(given, tuple | list) and len(given) == 2:
        return Interval(name, *given)
    return Missing(name) if given is None else Equals(name, given)


def _parts(text: str, names: list[str]) -> list[str]:
    """Split at each "and" that is not inside a column's name or a value."""
    whole = [re.escape(name) for name in sorted(names, key=len, reverse=True) if " " in name]
    marks = re.finditer("|".join([*whole, '"[^"]*"', "( (?i:and) )"]), text)
    spans = [mark.span() for mark in marks if mark[1]]
    parts, start = [], 0
    for (end, after), (until, _) in pairwise([*spans, (len(text), 0)]):
        if re.search("[<>=]| is ", text[after:until]):
            parts.append(text[start:end].strip())
            start = after
    return [*parts, text[start:].strip()]


def _parsed(text: str, names: list[str]) -> Condition:
    for name in (*sorted(names, key=len, reverse=True), None):
        column = r"(?P<name>[^<>=!]+?)" if name is None else f"(?P<name>{re.escape(name)})"
        if match := re.fullmatch(rf"{column} is (not )?missing", text):
            return Interval(match["name"], None, None) if match[2] else Missing(match["name"])
        if match := re.fullmatch(rf"""{column} *==? *(?:(["'])(.*)\2|(.+))""", text):
            return Equals(match["name"], match[4] or match[3])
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


def _typed(condition: Condition, field: Field, ranked: Collection[str]) -> Condition:
    if isinstance(condition, Missing):
        return condition
    if isinstance(condition, Equals):
        value = field.parse(condition.value)
        if field.kind != "ordered" or field.name not in ranked or value not in field.declared:
            return Equals(field.name, value)
        bounds, rank = [None, *field.declared[1:], None], field.declared.index(value)
        return Interval(field.name, bounds[rank], bounds[rank + 1], (value,))
    start, below = field.parse(condition.start), field.parse(condition.below)
    typed = Interval(field.name, start, below, condition.levels)
    ends: list[Any] = [start, below]
    if field.kind == "ordered":
        ends = [None if end is None else field.number_for(end) for end in ends]
        typed = replace(typed, levels=field.declared[ends[0] : ends[1]])
    if None not in ends and ends[0] >= ends[1]:
        raise InputError(f"The range on {field.name!r} is empty: give its lower end first.")
    return typed
