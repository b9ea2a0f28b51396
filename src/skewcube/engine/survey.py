"""The first pass over the rows: summaries of the columns, the outcome and the weights."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from skewcube.columns.clocks import Clock, clocks_among
from skewcube.columns.fields import Field
from skewcube.columns.summary import NumberSummary
from skewcube.measures.pieces import Piece, Totals
from skewcube.measures.question import Question
from skewcube.runtime.threads import parallel_map

# Below this many nanoseconds, handing columns to threads costs more than it saves.
_THREADED_WORK = 1e6
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d($|[T ]\d)")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_GLANCE = 64


def column_threads(
    fields: Sequence[Field], rows: int, row_cost: float, threads: int | None
) -> int | None:
    """The threads worth using for a pass that takes `row_cost` nanoseconds for each cell.

    Columns that are indices already take far less.
    """
    indexed = sum(bool(field.declared) for field in fields)
    work = rows * (0.2 * indexed + row_cost * (len(fields) - indexed))
    return threads if work >= _THREADED_WORK else 1


def _looks(series: pl.Series) -> str | None:
    """What a column of text opens with: "dates", "numbers" or "text". None if it is empty."""
    texts = [own for own in series.head(_GLANCE).to_list() if own and isinstance(own, str)]
    if not texts or _ISO_DATE.match(texts[0]):
        return "dates" if texts else None
    numbers = list(filter(_NUMBER.fullmatch, texts))
    # Digits alone were made text on purpose, as codes are.
    is_code = any(own[0] == "0" and own[1:2].isdigit() for own in texts)
    is_code |= all(map(str.isdigit, texts))
    is_varied = len(set(numbers)) > _GLANCE // 3 and len(numbers) > 0.7 * len(texts)
    return "numbers" if is_varied and not is_code else "text"


class Side(NamedTuple):
    """What is known of one side's rows."""

    totals: Totals
    columns: list[Any]  # A summary for each field.
    looks: dict[str, str]  # For each column of text, what all its batches open with.
    hours: dict[Clock, list[NumberSummary]]  # In a comparison, the rows and their weight.

    @classmethod
    def of(
        cls,
        question: Question,
        fields: Sequence[Field],
        min_support: float,
        threads: int | None,
        piece: Piece,
    ) -> Side:
        cells, masses = piece.cells, piece.masses()
        totals = Totals.of(piece, masses, question.summarise(piece, masses))

        def summarise(own: Field) -> Any:
            # A value that is large overall keeps half its weight, however the rows are split.
            exact = question.reference_of(own.name) is not None
            return own.summarise(cells, masses, 0.0 if exact else totals.weight * min_support / 2)

        threads = column_threads(fields, cells.rows, 5.0, threads)
        looks = {
            own.name: look
            for own in fields
            if own.dtype == pl.String and (look := _looks(cells.series(own.name)))
        }
        clocks = clocks_among(fields) if len(question.table_names) == 2 else []
        hours = {own: own.tally(cells, [piece.counts, masses]) for own in clocks}
        return cls(totals, parallel_map(summarise, list(fields), threads), looks, hours)

    def merge(self, other: Side) -> Side:
        columns = [one.merge(two) for one, two in zip(self.columns, other.columns, strict=True)]
        alike = {k: v if self.looks.get(k, v) == v else "text" for k, v in other.looks.items()}
        hours = {
            clock: list(map(NumberSummary.merge, own, other.hours[clock], strict=True))
            for clock, own in self.hours.items()
        }
        return Side(self.totals.merge(other.totals), columns, self.looks | alike, hours)


@dataclass(frozen=True)
class Survey:
    """The sides that have rows, and the rows left out for a missing outcome."""

    sides: dict[int, Side] = field(default_factory=dict)
    left_out: float = 0.0

    def merge(self, other: Survey) -> Survey:
        sides = dict(self.sides)
        for number, side in other.sides.items():
            sides[number] = sides[number].merge(side) if number in sides else side
        return Survey(sides, self.left_out + other.left_out)
