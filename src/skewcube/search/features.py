"""The searched columns at their finest, and conditions on them that need not lie on the grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import comb, log
from typing import Any, NamedTuple

import numpy as np

from skewcube.columns.conditions import Condition, Except, Interval, one_of_values
from skewcube.columns.fine import subset_condition
from skewcube.columns.layout import CategoryColumn, Column
from skewcube.engine.detail import RepeatedValues
from skewcube.engine.regions import Members
from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.judge import sharpen
from skewcube.kernels.judge.sharpen import EXCEPT, ONE_OF, RUN, VALUE
from skewcube.search.space import OFF_GRID_SHARE, Space

MOST_CONDITIONS = 3
# The most values in a set: of categories, of a timestamp's part, and of other numbers.
_MOST_CATEGORIES, _MOST_PARTS, _MOST_NUMBERS = 25, 12, 4
# Numbers with more values than this are amounts. All but a few of those would mean nothing.
_FEW_NUMBERS = 31


class Term(NamedTuple):
    """A condition on the column at `place` in the layout. `length` is its description's."""

    place: int
    members: Members
    length: float
    form: int = VALUE
    grid: int = -1  # Its number, if it came from the grid as it is.


def members_of(cube: Sequence[Term]) -> tuple[Members, ...]:
    return tuple([own.members for own in cube])


@dataclass(frozen=True)
class Feature:
    """A searched column, on its finest axis."""

    place: int
    axis: int
    column: Column

    @cached_property
    def shape(self) -> list[int]:
        """As `best_conditions` takes it."""
        column, codes = self.column, self.column.widths()[0]
        if isinstance(column, CategoryColumn):
            values = len(column.values) - (None in column.values)
            missing, listed = (
                values if None in column.values else -1,
                _MOST_CATEGORIES * (codes > 2),
            )
            return [codes, 0, values, listed, missing, listed * (not column.rest_has_missing)]
        bins, is_part = len(column.cuts) + 1, column.field.part is not None
        listable = bins * column.holds_values
        most = _MOST_PARTS if is_part else _MOST_NUMBERS * (column.field.kind == "number")
        missing = bins if column.has_missing else -1
        most *= listable > 3
        return [codes, bins, listable, most, missing, most * (bins <= _FEW_NUMBERS)]

    def condition(self, term: Term) -> Condition:
        column, codes = self.column, np.flatnonzero(np.frombuffer(term.members.flags, np.uint8))
        if isinstance(column, CategoryColumn):
            return subset_condition(column, codes.tolist())  # type: ignore[return-value]
        field = column.field
        if term.form == EXCEPT:
            others = sorted(set(range(len(column.cuts) + 1)) - set(codes.tolist()))
            return Except(field.name, tuple(map(column.value_in, others)), field.part)
        whole = column.condition(0, int(codes[0]), int(codes[-1]) + 1)
        alone = isinstance(whole, Interval) and whole.only is not None and term.form == VALUE
        if term.form == ONE_OF or alone:
            return one_of_values(field.name, map(column.value_in, codes.tolist()), field.part)
        return whole


class Features:
    """Every column that takes one axis. The others' conditions stay as the grid has them."""

    def __init__(self, space: Space) -> None:
        self._space, layout = space, space.encoded.layout
        self.at: dict[int, Feature] = {}
        self._terms: dict[int, Term] = {}
        for place in range(len(layout.columns)):
            first, end = layout.first_axes[(fine := layout.finer.get(place, place)) : fine + 2]
            if end == first + 1:
                self.at[place] = Feature(place, first, layout.every[fine])

    def term(self, number: int) -> Term:
        """A condition of the grid."""
        if number not in self._terms:
            self._terms[number] = self._refined(number)
        return self._terms[number]

    def _refined(self, number: int) -> Term:
        layout = self._space.encoded.layout
        axis, low, high = self._space.runs[number].tolist()
        place = int(layout.owners[axis])
        grid: Any = layout.columns[place]
        if (feature := self.at.get(place)) is None or isinstance(grid, CategoryColumn):
            length = on_arrays(sharpen.value_length)(sum(grid.widths()))
            return Term(place, Members.run(axis, low, high), length, VALUE, number)
        fine: Any = feature.column
        edges = layout.fine_edges(place)
        low, high, bins = edges[low], edges[high], len(fine.cuts) + 1
        length = on_arrays(sharpen.run_length)(bins, min(low, bins - 1), high)
        return Term(place, Members.run(feature.axis, low, high), length, RUN, number)

    def condition(self, term: Term) -> Condition:
        if term.grid >= 0:
            return self._space.encoded.layout.condition(*self._space.runs[term.grid].tolist())
        return self.at[term.place].condition(term)

    def share(self, term: Term) -> float:
        """A condition's share of the rows under a product reference, or else 0."""
        encoded = self._space.encoded
        if term.members.line < 0 or not self._space.axes.shares.any():
            return 0.0
        masses = np.diff(encoded.running[term.members.line, :, -1]) / encoded.measure.rule.total
        return float(masses @ np.frombuffer(term.members.flags, np.uint8)[: len(masses)])

    def log_multiplier(self, size: int, length: Any) -> Any:
        """The log of what a p-value is multiplied by, for a cube of this size and description."""
        space = self._space
        keyed = sum(isinstance(own, RepeatedValues) for own in space.encoded.layout.keyed)
        columns = max(len(space.encoded.layout.columns) + keyed, size)
        sizes = min(space.options.depth, MOST_CONDITIONS)
        return log(2 * sizes * comb(columns, size) / OFF_GRID_SHARE) + length

    @property
    def have_detail(self) -> bool:
        """Whether any column can say more than the grid does."""
        return any(own.shape[sharpen.CODES] > 2 for own in self.at.values())
