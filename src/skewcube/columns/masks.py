"""Applying given conditions to any table, with the same encoders that the search uses."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import batched, islice
from typing import Any

import numpy as np

from skewcube.columns.cells import Cells
from skewcube.columns.conditions import (
    Condition,
    Contains,
    Equals,
    Except,
    Interval,
    Missing,
    OneOf,
    part_of,
)
from skewcube.columns.fields import Field
from skewcube.columns.layout import (
    AXIS_VALUES,
    CategoryColumn,
    Column,
    Layout,
    OrderedColumn,
    Run,
    SetColumn,
)
from skewcube.columns.values import as_category_value
from skewcube.errors import InputError
from skewcube.io.load import Table

# Columns for some conditions on one field, each with the runs of the conditions that it serves.
_Served = Iterator[tuple[Column | SetColumn, dict[Condition, Run]]]
_Way = Callable[[Field, list[Any]], _Served]


def field_for(condition: Condition, column: Field) -> Field:
    """The field that a condition is on. An InputError if the column cannot take the condition."""
    field = column.as_list()
    if field.kind is None:
        raise InputError(f"Column {field.name!r} has type {field.dtype}, which has no conditions.")
    field = field.with_part(part_of(condition))
    if field.kind == "empty" or isinstance(condition, Missing) or _is_presence(condition):
        return field
    fits = (field.kind == "list") == isinstance(condition, Contains)
    if not fits or (isinstance(condition, Interval) and not (field.is_cut or condition.levels)):
        raise InputError(
            f"Column {field.name!r} holds {field.holds}, so '{condition}' cannot apply."
        )
    return field


def layout_for(conditions: Sequence[Condition], table: Table) -> tuple[Layout, np.ndarray]:
    """Columns that tell these conditions apart in this table, and the run of each condition."""
    groups: dict[tuple[str, _Way], list[Condition]] = defaultdict(list)
    named = {name: Field.of(table, name) for name in {own.column for own in conditions}}
    fields: dict[str, Field] = {}
    for condition in dict.fromkeys(conditions):
        field = field_for(condition, named[condition.column])
        fields[field.label] = field
        groups[field.label, _way(condition, field)].append(condition)
    columns, first = [], 0
    runs: dict[Condition, Run] = {}
    for (label, way), group in groups.items():
        for column, own in way(fields[label], group):
            runs |= {c: (first + page, low, high) for c, (page, low, high) in own.items()}
            columns.append(column)
            first += len(column.widths())
    return Layout(columns), np.array([runs[c] for c in conditions], np.int64).reshape(-1, 3)


def _is_presence(condition: Condition) -> bool:
    ends = [getattr(condition, key, None) for key in ("above", "through")]
    return condition == Interval(condition.column, None, None) and ends == [None, None]


def _way(condition: Condition, field: Field) -> _Way:
    if isinstance(condition, Contains):
        return _items
    if isinstance(condition, OneOf | Except) or field.kind == "list":
        return _sets
    if isinstance(condition, Interval):
        has_order = field.is_cut or field.kind == "empty"
        takes_words = bool(field.words) and _is_presence(condition)
        return _bins if has_order and condition.levels is None and not takes_words else _sets
    return _bins if isinstance(condition, Missing) and field.is_cut else _values


def _bins(field: Field, group: list[Any]) -> _Served:
    # Each condition brings two cuts at most, and one code is for missing values.
    for some in batched(group, AXIS_VALUES // 2 - 1, strict=False):
        ends = [end for c in some if isinstance(c, Interval) for end in (c.start, c.below)]
        numbers = {end: field.number_for(end) for end in ends if end is not None}
        cuts = sorted(set(numbers.values()))
        codes: dict[Any, int] = {end: cuts.index(number) + 1 for end, number in numbers.items()}
        bins = len(cuts) + 1
        runs = {
            c: (0, codes.get(c.start, 0), max(codes.get(c.start, 0), codes.get(c.below, bins)))
            if isinstance(c, Interval)
            else (0, bins, bins + 1)
            for c in some
        }
        yield OrderedColumn(field, cuts, has_missing=True), runs


def _typed(field: Field, value: Any) -> Any:
    return as_category_value(field.parse(value), field.dtype)


def _values(field: Field, group: list[Any]) -> _Served:
    wanted = {c: _typed(field, c.value) if isinstance(c, Equals) else None for c in group}
    column = CategoryColumn(field, list(dict.fromkeys(wanted.values())), has_rest=True)
    runs = dict(zip(column.values, column.runs(), strict=True))
    yield column, {c: runs[value] for c, value in wanted.items()}


def _sets(field: Field, group: list[Any]) -> _Served:
    for own in group:
        listed = getattr(own, "values", None) or getattr(own, "levels", None) or ()
        is_inside = isinstance(own, OneOf) or getattr(own, "levels", None) is not None
        code = 2 if isinstance(own, Missing) else 0 if is_inside else 1
        values = tuple(_typed(field, value) for value in listed)
        yield SetColumn(field, values), {own: (0, code, code + 1)}


def _items(field: Field, group: list[Any]) -> _Served:
    wanted = {c: field.parse(c.item) for c in group}
    items = tuple(dict.fromkeys(wanted.values()))
    for some in batched(items, AXIS_VALUES, strict=False):
        for own in field.with_items(some):
            runs = {c: (0, 0, 1) for c, item in wanted.items() if item == own.item}
            yield CategoryColumn(own, [True], has_rest=True), runs


def masks_of(cubes: Sequence[Sequence[Condition]], table: Table) -> Iterator[np.ndarray]:
    """For each list of conditions, which rows of the table meet them all."""
    layout, runs = layout_for([own for cube in cubes for own in cube], table)
    cells, listed = Cells(table), iter(runs.tolist())
    codes = np.empty((len(layout.widths), cells.rows), np.uint8)
    for index in range(len(layout.columns)):
        layout.encode(cells, index, codes)
    for cube in cubes:
        mask = np.ones(cells.rows, np.bool_)
        for axis, low, high in islice(listed, len(cube)):
            mask &= (codes[axis] >= low) & (codes[axis] < high)
        yield mask


def mask_of(conditions: Sequence[Condition], table: Table) -> np.ndarray:
    """Which rows of the table meet all the conditions."""
    return next(masks_of([conditions], table))
