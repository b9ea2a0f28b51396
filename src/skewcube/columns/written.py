"""Subgroups as users write them down."""

from collections.abc import Collection, Iterable, Mapping, Set
from dataclasses import replace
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
    one_of_values,
    part_of,
    subject,
    values_in,
)
from skewcube.columns.fields import Field
from skewcube.columns.masks import field_for
from skewcube.columns.parsing import FORMS, parse_cube, split_subject
from skewcube.columns.parts import PARTS
from skewcube.errors import InputError
from skewcube.io.load import Table

_MAX_CONDITIONS = 12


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
            conditions = parse_cube(subgroup, names)
        elif isinstance(subgroup, Mapping) and ("column" in names or "column" not in subgroup):
            conditions = [_entry(str(name), given, table) for name, given in subgroup.items()]
        else:
            conditions = [
                own if isinstance(own, Condition) else condition_from_dict(own)
                for own in ([subgroup] if isinstance(subgroup, Mapping) else subgroup)
            ]
    except InputError:
        raise
    except (TypeError, KeyError, AttributeError, ValueError) as error:
        raise InputError(f"A subgroup is a dict, or text such as {FORMS}.") from error
    typed = [
        _typed(own, field_for(own, Field.of(table, own.column)), ranked)
        for own in _merged(conditions)
    ]
    if not 0 < len(typed) <= _MAX_CONDITIONS:
        raise InputError(f"A subgroup needs 1 to {_MAX_CONDITIONS} conditions, such as {FORMS}.")
    order = [None, *PARTS]
    return tuple(
        sorted(
            set(typed),
            key=lambda own: (names.index(own.column), order.index(part_of(own)), subject(own)),
        )
    )


def _entry(key: str, given: Any, table: Table) -> Condition:
    name, part = split_subject(key, table.frame.columns)
    if given is None:
        return Missing(name)
    if isinstance(given, Mapping):
        return condition_from_dict({"column": name, "part": part, **given})
    if isinstance(given, tuple | list) and len(given) == 2:
        return Interval(name, given[0], given[1], part=part)
    if isinstance(given, Set) and given:
        return OneOf(name, tuple(given), part)
    if Field.of(table, name).as_list().kind == "list":
        return Contains(name, given)
    return Equals(name, given) if part is None else OneOf(name, (given,), part)


def _merged(conditions: Iterable[Condition]) -> Iterable[Condition]:
    """One condition for each subject: 'age >= 30 and age < 50' is a single interval."""
    merged: dict[str, Condition] = {}
    for own in conditions:
        other = merged.setdefault(subject(own), own)
        if other is own:
            continue
        if isinstance(own, Except) and isinstance(other, Except):
            merged[subject(own)] = replace(own, values=own.values + other.values)
            continue
        if isinstance(own, Interval) and isinstance(other, Interval):
            lower, upper = (own, other) if own.below is own.through is None else (other, own)
            if lower.below is lower.through is upper.start is upper.above is None:
                merged[subject(own)] = replace(lower, below=upper.below, through=upper.through)
                continue
        raise InputError(f"A subgroup takes one condition on column {own.column!r}.")
    return merged.values()


def _typed(condition: Condition, field: Field, ranked: Collection[str]) -> Condition:
    if isinstance(condition, Missing):
        return condition
    if isinstance(condition, Contains):
        return Contains(field.name, _value(field, condition.item))
    if isinstance(condition, Interval):
        return _typed_range(condition, field)
    values = {_value(field, own) for own in values_in(condition)}
    if isinstance(condition, Except):
        return replace(condition, values=tuple(values))
    if field.kind == "ordered" and field.name in ranked and values <= set(field.declared):
        ranks = sorted(map(field.declared.index, values))
        if ranks[-1] - ranks[0] == len(ranks) - 1:
            return _levels(field, ranks[0], ranks[-1] + 1)
    return one_of_values(field.name, values, field.part)


def _value(field: Field, given: Any) -> Any:
    value = field.parse(given)
    if value is None or (field.part and value not in PARTS[field.part].values):
        raise InputError(f"Column {field.name!r} holds {field.holds}, and never {given!r}.")
    return value


def _typed_range(condition: Interval, field: Field) -> Interval:
    start, below, only, above, through = (
        field.parse(getattr(condition, key))
        for key in ("start", "below", "only", "above", "through")
    )
    if start is None and above is not None and (start := field.value_after(above)) is None:
        raise InputError(f"No value of {field.name!r} is above {above}.")
    if below is None and through is not None:
        below = field.value_after(through)
    if field.part is not None:
        values = PARTS[field.part].values
        start, below = (
            values.start if start is None else start,
            values.stop if below is None else below,
        )
        only = above = through = None
    ends: list[Any] = [start, below]
    if field.kind == "ordered":
        ends = [None if end is None else field.number_for(end) for end in ends]
    if None not in ends and ends[0] >= ends[1]:
        raise InputError(f"The range on {field.name!r} is empty: give its lower end first.")
    if field.kind == "ordered" and ends[1] != 0:
        return _levels(field, ends[0] or 0, ends[1] or len(field.declared))
    levels = () if field.kind == "ordered" else condition.levels
    return Interval(field.name, start, below, levels, field.part, only, above, through)


def _levels(field: Field, first: int, end: int) -> Interval:
    bounds = [None, *field.declared[1:], None]
    return Interval(field.name, bounds[first], bounds[end], field.declared[first:end])
