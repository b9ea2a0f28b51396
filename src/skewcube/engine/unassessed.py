"""The groups that a metric says nothing about, because it covers too few of their rows."""

from functools import partial
from itertools import combinations
from math import comb
from typing import Any, NamedTuple

import numpy as np

from skewcube.columns.layout import CategoryColumn, Layout, OrderedColumn
from skewcube.engine.block import Block
from skewcube.engine.prepare import Surveyed
from skewcube.engine.tables import Tables, set_products
from skewcube.io.load import Table
from skewcube.measures.question import Question
from skewcube.options import Options

# The most sets of two axes, and of each larger size, and the most cells of one size's tables.
_MOST_PAIRS, _MOST_SETS, _MOST_CELLS = 20_000, 64, 1 << 21
_LEAST_ROWS, _MOST_INTERSECTIONS = 10, 1000


def unassessed(surveyed: Surveyed, layout: Layout, options: Options) -> list[dict[str, Any]]:
    """The groups that are large among all rows, but not among those that count.

    Single values and bins come first, and then the largest intersections.
    """
    min_support = options.min_support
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
    crossed = Layout([own for own in planned.values() if own.field in surveyed.fields])
    if not (sets := _sets(crossed, options.depth)):
        return groups
    padded = [[*own, *[-1] * (len(sets[-1]) - len(own))] for own in sets]
    request = Tables.of(np.array(padded), crossed.widths, 2)
    count = partial(_count, surveyed.question, crossed, request)
    sums = surveyed.feed.fold(count, "Counting the rows that do not count").sums
    least = max(min_support * total, _LEAST_ROWS * total / rows)
    # The metric must be the cause: a group that is small anyway is left to min_support.
    most_share, tables, found = sides[0].weight / total / 2, {}, []
    for axes, start in zip(sets, request.starts.tolist(), strict=True):
        shape = [*crossed.widths[list(axes[::-1])], 2]
        every, counted = sums[start : start + np.prod(shape)].reshape(shape).T
        tables[axes] = short = counted < least_covered
        if len(axes) == 1 or not short.any():
            continue
        short = short & (every >= least) & (counted < most_share * every)
        for place in range(len(axes)):
            short &= ~np.expand_dims(tables[axes[:place] + axes[place + 1 :]], place)
        found += [(every[tuple(own)], axes, own) for own in np.argwhere(short).tolist()]
    named = {(axis, low) for axis, low, high in crossed.runs.tolist() if high == low + 1}
    found = [own for own in found if named.issuperset(zip(*own[1:], strict=True))]
    for weight, axes, codes in sorted(found, key=lambda own: -own[0])[:_MOST_INTERSECTIONS]:
        cube = (crossed.condition(a, code, code + 1) for a, code in zip(axes, codes, strict=True))
        conditions = [own.to_dict() for own in cube]
        groups.append({"conditions": conditions, "rows": round(weight * rows / total)})
    return groups


def _sets(layout: Layout, depth: int) -> list[tuple[int, ...]]:
    """The sets of axes, by rising size, as far as they are cheap to count."""
    count, sets = len(layout.widths), []
    for size in range(2, min(depth, len(layout.columns)) + 1):
        if comb(count, size) > (_MOST_PAIRS if size == 2 else _MOST_SETS):
            break
        every = combinations(range(count), size)
        apart = [own for own in every if len(set(layout.owners[list(own)])) == size]
        if set_products(np.array(apart), layout.widths).sum() > _MOST_CELLS:
            break
        sets += apart
    return [(axis,) for axis in range(count if sets else 0)] + sets


class _Sums(NamedTuple):
    sums: np.ndarray

    def merge(self, other: _Sums) -> _Sums:
        return _Sums(self.sums + other.sums)


def _count(question: Question, layout: Layout, request: Tables, table: Table, side: int) -> _Sums:
    """The weight of each cell's rows, and of those that count."""
    sums = np.zeros(request.length)
    for piece in question.split(table, side)[0]:
        rows, masses, counts = piece.cells.rows, piece.masses(), piece.side == side
        values = None if masses is None else np.column_stack([masses, masses * counts])
        events = np.full(rows, counts) if values is None else None
        block = Block.blank(layout.widths, rows, events, values)
        for index in range(len(layout.columns)):
            layout.encode(piece.cells, index, block.codes)
        sums += request.count(block)
    return _Sums(sums)


def _bin_weights(column: OrderedColumn, summary: Any) -> list[float]:
    bins = np.searchsorted(column.cuts, summary.lows, side="right")
    weights = np.bincount(bins, summary.counts, len(column.cuts) + 1).tolist()
    return weights + [summary.missing] * column.has_missing
