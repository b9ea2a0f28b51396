"""The first pass over the rows: summaries of the columns, the outcome and the weights."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from skewcube.columns.fields import Field
from skewcube.columns.summary import summarise_numbers
from skewcube.measures.pieces import Piece
from skewcube.measures.question import Question
from skewcube.runtime.threads import parallel_map

# Below this many nanoseconds, handing columns to threads costs more than it saves.
_THREADED_WORK = 1e6


def column_threads(
    fields: Sequence[Field], rows: int, row_cost: float, threads: int | None
) -> int | None:
    """The threads worth using for a pass that takes `row_cost` nanoseconds for each cell.

    Columns that are indices already take far less.
    """
    indexed = sum(bool(field.declared) for field in fields)
    work = rows * (0.2 * indexed + row_cost * (len(fields) - indexed))
    return threads if work >= _THREADED_WORK else 1


class Side(NamedTuple):
    """What is known of one side's rows."""

    rows: float
    weight: float
    weight_squares: float
    heaviest: float
    columns: list[Any]  # A summary for each field.
    outcome: Any  # The summary of the target or the loss, if there is one.

    @classmethod
    def of(
        cls,
        question: Question,
        fields: Sequence[Field],
        min_support: float,
        threads: int | None,
        piece: Piece,
    ) -> "Side":
        cells, masses, weights = piece.cells, piece.masses(), piece.weights
        rows = cells.rows if piece.counts is None else float(piece.counts.sum())
        weight = rows if masses is None else float(masses.sum())

        def summarise(own: Field) -> Any:
            # A value that is large overall keeps half its weight, however the rows are split.
            exact = own.name == question.target or question.reference_of(own.name) is not None
            return own.summarise(cells, masses, 0.0 if exact else weight * min_support / 2)

        columns = parallel_map(
            summarise, list(fields), column_threads(fields, cells.rows, 5.0, threads)
        )
        outcome = columns.pop() if question.target is not None else None
        if question.is_mean and piece.outcome is not None:
            outcome = summarise_numbers(piece.outcome, None, masses)
        if weights is None or masses is None:
            return cls(rows, weight, weight, 1.0, columns, outcome)
        return cls(rows, weight, float(np.sum(masses * weights)), weights.max(), columns, outcome)

    def merge(self, other: "Side") -> "Side":
        return Side(
            self.rows + other.rows,
            self.weight + other.weight,
            self.weight_squares + other.weight_squares,
            max(self.heaviest, other.heaviest),
            [one.merge(two) for one, two in zip(self.columns, other.columns, strict=True)],
            self.outcome and self.outcome.merge(other.outcome),
        )


@dataclass(frozen=True)
class Survey:
    """The sides that have rows, and the rows left out for a missing outcome."""

    sides: dict[int, Side] = field(default_factory=dict)
    left_out: float = 0.0

    def merge(self, other: "Survey") -> "Survey":
        sides = dict(self.sides)
        for number, side in other.sides.items():
            sides[number] = sides[number].merge(side) if number in sides else side
        return Survey(sides, self.left_out + other.left_out)
