"""The columns at full resolution that are encoded beside those of the grid."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from skewcube.columns.cells import Cells
from skewcube.columns.fine import fine_column
from skewcube.columns.layout import AXIS_VALUES, CategoryColumn, Layout, OrderedColumn
from skewcube.columns.resolution import copied_fractions
from skewcube.engine.prepare import Surveyed
from skewcube.engine.repeats import repeated_columns


@dataclass(frozen=True)
class RepeatedValues:
    """A line of keys: each row's place among a column's repeated values, or their number."""

    column: CategoryColumn

    def encode(self, cells: Cells, out: np.ndarray) -> None:
        field, values = self.column.field, self.column.values
        coder = field.view(cells).coder(field.name, values)
        places = {value: place for place, value in enumerate(values)}
        lookup = np.full(coder.dictionary.size + 1, len(values), np.uint32)
        lookup[coder.indices] = [places.get(value, len(values)) for value in coder.values]
        lookup.take(coder.dictionary.indices, out=out, mode="clip")


def with_detail(surveyed: Surveyed, layout: Layout) -> Layout:
    """The layout with fine bins where the grid's are coarser, and with the values that it lacks."""
    places = {own.label: place for place, own in enumerate(surveyed.fields)}
    totals, fine, exact = surveyed.totals[0], [], set()
    for column in layout.columns:
        finest = column
        if isinstance(column, OrderedColumn) and not column.holds_values:
            summaries = surveyed.summaries(places[column.field.label])
            finer = fine_column(column.field, summaries, column.cuts, totals.weight / totals.rows)
            if finer and len(column.cuts) < len(finer.cuts) < AXIS_VALUES - len(column.field.words):
                fine.append(finest := finer)
        if finest.holds_values and not getattr(finest, "has_rest", False):
            exact.add(column.field.label)
    labels = places.keys() - exact - surveyed.moving if surveyed.question.has_outcome else set()
    repeated: Iterable[CategoryColumn] = repeated_columns(surveyed, labels).values()
    if len(surveyed.totals) == 2:
        repeated = map(_without_copies, repeated)
    varying = (own for own in repeated if own.values and len(own.values) + own.has_rest > 1)
    return Layout(layout.columns, [*layout.keyed, *map(RepeatedValues, varying)], fine)


def _without_copies(column: CategoryColumn) -> CategoryColumn:
    """Between two tables, 0.3 turning into 0.30000000000000004 is no drift."""
    copied = copied_fractions(column.values)
    values = [own for own in column.values if own not in copied]
    return CategoryColumn(column.field, values, column.has_rest or bool(copied))
