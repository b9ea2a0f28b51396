"""From a batch of rows to the rows that count, with their outcomes and weights."""

from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
import polars as pl

from skewcube.columns.cells import Cells
from skewcube.columns.dictionaries import dictionary_of
from skewcube.columns.fields import Field
from skewcube.columns.values import numbers_of
from skewcube.errors import InputError
from skewcube.io.load import Table
from skewcube.measures.question import CONDITIONAL, Question, quoted_name

# Sums of squares must stay far from overflow.
LARGEST = 1e60
# Log loss clips probabilities this far from 0 and 1, as scikit-learn does.
_CLIP = float(np.finfo(np.float64).eps)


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
    outcome: np.ndarray | None = None  # An audit's event or loss.
    predicted: np.ndarray | None = None

    def select(self, kept: np.ndarray, side: int) -> "Piece":
        arrays = (self.counts, self.weights, self.outcome, self.predicted)
        # A column at a time: a frame's filter waits on threads that a forked process lacks.
        mask = pl.Series(kept)
        frame = pl.DataFrame([column.filter(mask) for column in self.cells.table.frame])
        table = replace(self.cells.table, frame=frame)
        return Piece(Cells(table), side, *(None if own is None else own[kept] for own in arrays))

    def masses(self) -> np.ndarray | None:
        """What each row weighs when bins are cut. Single precision keeps their sums exact."""
        if self.weights is None:
            return self.counts
        fraction, exponent = np.frexp(self.weights)
        rounded = np.ldexp(fraction.astype(np.float32).astype(np.float64), exponent)
        return rounded if self.counts is None else rounded * self.counts


def split(question: Question, table: Table, side: int) -> tuple[list[Piece], float]:
    """The nonempty pieces of a batch, and how many rows were left out for a missing outcome."""
    cells = Cells(table)
    counts = None if question.counts is None else _counts(cells, question.counts)
    weights = None if question.weights is None else amounts(cells, question.weights, "a weight")
    piece = Piece(cells, side, counts, weights)
    unusable = [own == 0 for own in (counts, weights) if own is not None]
    missing = [own for name in question.outcomes if (own := _missing(cells, name)) is not None]
    left_out = 0.0
    if missing:
        unusable.append(reduce(or_, missing))
        left_out = float(unusable[-1].sum() if counts is None else counts[unusable[-1]].sum())
    if unusable and (dropped := reduce(or_, unusable)).any():
        piece = piece.select(~dropped, side)
    pieces = _audited(question, piece) if question.job == "audit" and piece.cells.rows else [piece]
    return [piece for piece in pieces if piece.cells.rows], left_out


def _missing(cells: Cells, name: str) -> np.ndarray | None:
    series = cells.series(name)
    if series.dtype.is_float():
        return numbers_of(series)[1]
    return series.is_null().to_numpy() if series.null_count() else None


def _reals(cells: Cells, name: str, role: str) -> np.ndarray:
    field = Field.of(cells.table, name)
    if field.kind not in ("number", "boolean", "empty"):
        raise InputError(
            f"{quoted_name(name, 'Column')} holds {field.holds}, but {role} must be a number."
        )
    values, missing = numbers_of(cells.series(name))
    if missing is not None:
        raise InputError(
            f"{quoted_name(name, 'Column')} has missing values, but each row needs {role}."
        )
    values = values.astype(np.float64, copy=False)
    if len(values) and max(-values.min(), values.max()) > LARGEST:
        raise InputError(
            f"{quoted_name(name, 'Column')} holds an infinity, or a value over {LARGEST:g} in size."
        )
    return values


def amounts(cells: Cells, name: str, role: str) -> np.ndarray:
    """A column of finite numbers, none of them negative."""
    values = _reals(cells, name, role)
    if len(values) and values.min() < 0:
        raise InputError(
            f"{quoted_name(name, 'Column')} holds {values.min():g}, but {role} cannot be negative. "
            + ("Clip, shift or threshold it first." if "target" in role else "Correct those rows.")
        )
    return values


def _counts(cells: Cells, name: str) -> np.ndarray:
    counts = amounts(cells, name, "a count")
    if np.any(counts != np.rint(counts)):
        raise InputError(
            f"{quoted_name(name, 'Column')} holds fractions, but counts must be whole. "
            "Use weights for those."
        )
    return counts


def matches(cells: Cells, name: str, value: Any) -> np.ndarray:
    """Which rows hold this value."""
    field = Field.of(cells.table, name)
    value = field.parse(value)
    if field.kind == "number":
        return numbers_of(cells.series(name))[0] == value
    flags = np.empty(cells.rows, np.uint8)
    cells.translate(name, {value: 1}, 0, flags)
    return flags.view(np.bool_)


def _differ(cells: Cells, one: str, other: str) -> np.ndarray:
    classes: dict[Any, int] = {}

    def numbered(name: str) -> np.ndarray:
        dictionary = dictionary_of(cells.table, name)
        seen = np.flatnonzero(dictionary.tally()).tolist()
        lookup = np.zeros(dictionary.size + 1, np.int32)
        lookup[seen] = [classes.setdefault(own, len(classes)) for own in dictionary.values(seen)]
        return lookup[dictionary.indices]

    series = [cells.series(name) for name in (one, other)]
    if all(own.dtype.is_numeric() or isinstance(own.dtype, pl.Boolean) for own in series):
        return numbers_of(series[0])[0] != numbers_of(series[1])[0]
    return numbered(one) != numbered(other)


def _audited(question: Question, piece: Piece) -> list[Piece]:
    cells, metric = piece.cells, question.metric
    y_true, y_pred = str(question.y_true), str(question.y_pred)
    if metric == "error":
        return [replace(piece, outcome=_differ(cells, y_true, y_pred))]
    if metric in ("absolute_error", "squared_error"):
        gaps = np.abs(_reals(cells, y_true, "the truth") - _reals(cells, y_pred, "a prediction"))
        return [replace(piece, outcome=gaps if metric == "absolute_error" else gaps * gaps)]
    if metric == "selection_rate":
        return [replace(piece, outcome=matches(cells, y_pred, question.event))]
    truth = matches(cells, y_true, question.event)
    if metric in CONDITIONAL:
        role, positive = CONDITIONAL[metric]
        selected = matches(cells, y_pred, question.event)
        covered = (truth if role == "y_true" else selected) == positive
        piece = replace(piece, outcome=truth != selected)
        return [piece.select(covered, 0), piece.select(~covered, 1)]
    chances = _reals(cells, y_pred, "a probability")
    if chances.min() < 0 or chances.max() > 1:
        raise InputError(
            f"Metric {metric!r} needs probabilities from 0 to 1, but {quoted_name(y_pred)} runs "
            f"from {chances.min():g} to {chances.max():g}."
        )
    if metric == "calibration":
        return [replace(piece, outcome=truth, predicted=chances)]
    given = np.where(truth, chances, 1 - chances).clip(_CLIP, 1 - _CLIP)
    return [replace(piece, outcome=-np.log(given))]
