"""Applying given conditions to any table, with the same encoders that the search uses."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from skewcube.columns.cells import Cells
from skewcube.columns.conditions import Condition, Equals, Interval, Missing
from skewcube.columns.fields import Field
from skewcube.columns.layout import AXIS_VALUES, CategoryColumn, Column, Layout, OrderedColumn, Run
from skewcube.columns.values import as_category_value
from skewcube.errors import InputError
from skewcube.io.load import Table


def layout_for(conditions: Sequence[Condition], table: Table) -> tuple[Layout, np.ndarray]:
    """Columns that tell these conditions apart in this table, and the run of each condition."""
    fields = {name: Field.of(table, name) for name in {c.column for c in conditions}}
    groups: dict[Any, list[Condition]] = defaultdict(list)
    for condition in dict.fromkeys(conditions):
        field = fields[condition.column]
        if field.kind is None:
            raise InputError(
                f"Column {field.name!r} has type {field.dtype}, which has no conditions."
            )
        if isinstance(condition, Interval) and condition.levels is not None:
            groups[field.name, condition.levels].append(condition)
        else:
            is_cut = isinstance(condition, Interval) or (
                isinstance(condition, Missing) and field.is_cut
            )
            groups[field.name, is_cut].append(condition)
    columns: list[Column] = []
    runs: dict[Condition, Run] = {}
    first = 0
    for (name, way), group in groups.items():
        column, own = (_bins if way is True else _values)(fields[name], group)
        runs |= {
            c: (first + page, low, high) for c, (page, low, high) in zip(group, own, strict=True)
        }
        columns.append(column)
        first += len(column.widths())
    return Layout(columns), np.array([runs[c] for c in conditions], np.int64).reshape(-1, 3)


def _bins(field: Field, group: list[Any]) -> tuple[Column, list[Run]]:
    if not field.is_cut and field.kind != "empty":
        if all(c.start is None is c.below for c in group):
            return _presence(field, group)
        raise InputError(
            f"Column {field.name!r} holds {field.holds}, so '{group[0]}' cannot apply."
        )
    ends = [end for c in group if isinstance(c, Interval) for end in (c.start, c.below)]
    numbers = {end: field.number_for(end) for end in ends if end is not None}
    cuts = sorted(set(numbers.values()))
    codes: dict[Any, int] = {end: cuts.index(number) + 1 for end, number in numbers.items()}
    bins = len(cuts) + 1
    runs = [
        (0, codes.get(c.start, 0), max(codes.get(c.start, 0), codes.get(c.below, bins)))
        if isinstance(c, Interval)
        else (0, bins, bins + 1)
        for c in group
    ]
    return OrderedColumn(field, cuts, has_missing=True), runs


def _presence(field: Field, group: list[Any]) -> tuple[Column, list[Run]]:
    """`is not missing`, on a column that has no order."""
    return CategoryColumn(field, [None], has_rest=True), [(0, 1, 2)] * len(group)


def _values(field: Field, group: list[Any]) -> tuple[Column, list[Run]]:
    if isinstance(group[0], Interval):
        levels = [field.parse(level) for level in group[0].levels or ()]
        if len(levels) <= AXIS_VALUES:
            return CategoryColumn(field, levels, has_rest=True), [(0, 0, len(levels))] * len(group)
        return _bins(field, group)
    wanted = [field.parse(c.value) if isinstance(c, Equals) else None for c in group]
    wanted = [as_category_value(value, field.dtype) for value in wanted]
    column = CategoryColumn(field, list(dict.fromkeys(wanted)), has_rest=True)
    runs = dict(zip(column.values, column.runs(), strict=True))
    return column, [runs[value] for value in wanted]


def mask_of(conditions: Sequence[Condition], table: Table) -> np.ndarray:
    """Which rows of the table meet all the conditions."""
    layout, runs = layout_for(conditions, table)
    cells = Cells(table)
    codes = np.empty((len(layout.widths), cells.rows), np.uint8)
    for index in range(len(layout.columns)):
        layout.encode(cells, index, codes)
    mask = np.ones(cells.rows, np.bool_)
    for axis, low, high in runs.tolist():
        mask &= (codes[axis] >= low) & (codes[axis] < high)
    return mask
