"""The rows of a batch that count, with their outcomes and weights."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from skewcube.columns.cells import Cells
from skewcube.columns.summary import NumberSummary, summarise_numbers


@dataclass(frozen=True)
class Piece:
    """Rows of one side.

    Side 0 is the rows asked about. Side 1 is the baseline in a comparison, and in an audit the
    rows that the metric does not cover.
    """

    cells: Cells
    side: int
    counts: np.ndarray | None = None
    weights: np.ndarray | None = None
    values: Mapping[str, np.ndarray] = frozendict()  # What the question read.

    def holding(self, **values: np.ndarray) -> Piece:
        return replace(self, values={**self.values, **values})

    def select(self, kept: np.ndarray, side: int) -> Piece:
        if kept.all():
            return replace(self, side=side)
        # A column at a time: a frame's filter waits on threads that a forked process lacks.
        mask = pl.Series(kept)
        frame = pl.DataFrame([column.filter(mask) for column in self.cells.table.frame])
        counts, weights = (
            None if own is None else own[kept] for own in (self.counts, self.weights)
        )
        values = {name: own[kept] for name, own in self.values.items()}
        return Piece(Cells(replace(self.cells.table, frame=frame)), side, counts, weights, values)

    def summarised(self, masses: np.ndarray | None) -> dict[str, NumberSummary]:
        """A summary of each value that is an amount."""
        return {
            name: summarise_numbers(own, None, masses)
            for name, own in self.values.items()
            if own.dtype.kind == "f"
        }

    def masses(self) -> np.ndarray | None:
        """What each row weighs when bins are cut. Single precision keeps their sums exact."""
        if self.weights is None:
            return self.counts
        fraction, exponent = np.frexp(self.weights)
        rounded = np.ldexp(fraction.astype(np.float32).astype(np.float64), exponent)
        return rounded if self.counts is None else rounded * self.counts


class Totals(NamedTuple):
    """What the first pass learns of one side's weights and outcomes."""

    rows: float
    weight: float
    weight_squares: float
    lightest: float
    heaviest: float
    summaries: dict[str, Any]

    @classmethod
    def of(cls, piece: Piece, masses: np.ndarray | None, summaries: dict[str, Any]) -> Totals:
        rows = piece.cells.rows if piece.counts is None else float(piece.counts.sum())
        if (weights := piece.weights) is None or masses is None:
            return cls(rows, rows, rows, 1.0, 1.0, summaries)
        sums = float(masses.sum()), float(np.sum(masses * weights))
        return cls(rows, *sums, float(weights.min()), float(weights.max()), summaries)

    def merge(self, other: Totals) -> Totals:
        return Totals(
            self.rows + other.rows,
            self.weight + other.weight,
            self.weight_squares + other.weight_squares,
            min(self.lightest, other.lightest),
            max(self.heaviest, other.heaviest),
            {name: own.merge(other.summaries[name]) for name, own in self.summaries.items()},
        )
