"""Columns that part the rows into groups or strata, with every row in exactly one cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from skewcube.columns.cells import Cells
from skewcube.columns.conditions import Condition, Equals, Missing, in_order, lies_within
from skewcube.columns.fields import Field
from skewcube.columns.layout import AXIS_VALUES, CategoryColumn, Column, Layout
from skewcube.columns.plan import MAX_BINS, MAX_VALUES, by_value, plan_column
from skewcube.engine.prepare import Surveyed
from skewcube.engine.selection import DEFAULT_BINS, Selection
from skewcube.errors import InputError, LimitError, OptionError, choices

# Coarse bins would leave some of a controlled number's effect inside each. These are the rows
# for a bin and the most bins: of a lone control, and of each of several.
_ALONE, _TOGETHER = (40, MAX_BINS), (100, 64)
# So few numbers may be codes, which a bin must not run together.
_MOST_CODES = 20


@dataclass(frozen=True)
class Parting:
    """One column's cells: its values or bins, and missing."""

    column: Column

    @property
    def name(self) -> str:
        return self.column.field.name

    @cached_property
    def _layout(self) -> Layout:
        return Layout([self.column])

    @cached_property
    def conditions(self) -> list[Condition]:
        if isinstance(self.column, CategoryColumn):
            return [self.column.condition(*run) for run in self.column.runs()]
        layout = self._layout
        return [layout.condition(0, code, code + 1) for code in range(layout.widths[0])]

    def codes(self, cells: Cells) -> np.ndarray:
        """Each row's cell."""
        pages = np.empty((len(self._layout.widths), cells.rows), np.uint8)
        self._layout.encode(cells, 0, pages)
        if len(pages) == 1:
            return pages[0]
        page = (pages < self._layout.widths[:, None] - 1).argmax(axis=0)
        return page * AXIS_VALUES + pages[page, np.arange(cells.rows)]

    def code_of(self, value: Any) -> int:
        """The cell that holds a value, or that prints as it."""
        texts = [str(own) for own in self.conditions]
        if isinstance(value, str) and value in texts:
            return texts.index(value)
        parsed = self.column.field.parse(value)
        wanted = Missing(self.name) if parsed is None else Equals(self.name, parsed)
        for code, own in enumerate(self.conditions):
            if lies_within(wanted, own) and getattr(own, "only", None) in (None, parsed):
                return code
        known = choices(value, getattr(self.column, "values", texts))
        raise OptionError(f"against names {value!r}, which {self.name!r} never holds. {known}")


def partings(
    surveyed: Surveyed, selection: Selection, groups: Sequence[str], controls: Sequence[str]
) -> tuple[list[Parting], list[Parting]]:
    """The columns of the groups, and the controls. No value is too rare to have a cell."""
    fields = [Field.of(surveyed.feed.samples[0], name) for name in (*groups, *controls)]
    ranked = {own.name for own in fields if own.kind == "ordered"} - selection.own_bins.keys()
    whole = {*selection.categorical, *ranked}
    fields = [own.as_category() if own.name in whole else own for own in fields]
    for own in fields:
        if own.kind is None:
            raise InputError(f"Column {own.name!r} has type {own.dtype}, which cannot part rows.")
    exact = Surveyed.of(surveyed.feed, surveyed.question, fields, 0.0)
    rows_each, most = _ALONE if len(controls) == 1 else _TOGETHER
    fine = max(selection.bins, min(int(exact.totals[0].rows) // rows_each, most))
    planned = []
    for place, own in enumerate(fields):
        summary, usual = exact.summaries(place)[0], selection.bins if place < len(groups) else fine
        if usual == DEFAULT_BINS and len(summary.counts) <= _MOST_CODES:
            usual = _MOST_CODES
        planned.append(Parting(_column(own, summary, selection.own_bins.get(own.name, usual))))
    return planned[: len(groups)], planned[len(groups) :]


def _column(field: Field, summary: Any, bins: Any) -> Column:
    if field.is_cut:
        if not isinstance(column := plan_column(field, [summary], 1, bins, 0.0, None), str):
            return column
        field, summary = field.as_category(), by_value(field, summary)
    values = in_order(value for value, weight in summary.counts.items() if weight)
    ranks = {value: rank for rank, value in enumerate(field.declared)}
    values.sort(key=lambda value: ranks.get(value, len(ranks)))
    if len(values) > MAX_VALUES:
        raise LimitError(
            f"Column {field.name!r} has {len(values):,} values, and the limit for groups and "
            f"controls is {MAX_VALUES:,}. If it names people, give it as unit."
        )
    return CategoryColumn(field, values, has_rest=False)
