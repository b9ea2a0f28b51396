"""The groups that a metric says nothing about, because it covers too few of their rows."""

from typing import Any

import numpy as np

from skewcube.columns.layout import CategoryColumn, Layout, OrderedColumn
from skewcube.engine.prepare import Surveyed


def unassessed(surveyed: Surveyed, layout: Layout, min_support: float) -> list[dict[str, Any]]:
    """The values and bins that are large among all rows, but not among those that count."""
    sides = {number: side.totals for number, side in surveyed.survey.sides.items()}
    if len(sides) == len(surveyed.feed.sources):
        return []
    least_covered = max(min_support * (1 - 1e-9) * sides[0].weight, 1e-300)
    total, rows = sides[0].weight + sides[1].weight, sides[0].rows + sides[1].rows
    planned = {own.field.label: own for own in layout.columns if not own.field.is_derived}
    groups = []
    for index, field in enumerate(surveyed.fields):
        column, (covered, rest) = planned.get(field.label), surveyed.summaries(index)
        if isinstance(column, OrderedColumn):
            inside, outside = (_bin_weights(column, own) for own in (covered, rest))
            cells = [column.condition(0, code, code + 1) for code in range(len(inside))]
        elif isinstance(column, CategoryColumn):
            values = sorted(rest.counts, key=str)
            inside, outside = ([own.counts.get(v, 0.0) for v in values] for own in (covered, rest))
            every = CategoryColumn(field, values, has_rest=True)
            cells = [every.condition(*run) for run in every.runs()]
        else:
            continue
        groups += [
            {"conditions": [cell.to_dict()], "rows": round((some + others) * rows / total)}
            for cell, some, others in zip(cells, inside, outside, strict=True)
            if some < least_covered and some + others >= max(min_support * total, 1e-300)
        ]
    return groups


def _bin_weights(column: OrderedColumn, summary: Any) -> list[float]:
    bins = np.searchsorted(column.cuts, summary.lows, side="right")
    weights = np.bincount(bins, summary.counts, len(column.cuts) + 1).tolist()
    return weights + [summary.missing] * column.has_missing
