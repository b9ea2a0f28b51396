"""The additive measures that answer a question, and what each row adds to them."""

from dataclasses import dataclass
from functools import cached_property
from math import frexp, log
from typing import Any

import numpy as np

from skewcube.engine.survey import Survey
from skewcube.errors import InputError, LimitError
from skewcube.kernels.measures.rule import BINOMIAL, CALIBRATION, FISHER, MEAN, Rule
from skewcube.measures.pieces import LARGEST, Piece, amounts, matches
from skewcube.measures.question import Question

# Every total stays below this many steps of its grid, so that float64 adds it without rounding.
_EXACT_BITS = 50
# A test of a mean caps the values at this quantile of the positive ones.
_CAP_QUANTILE = 0.99
# Rows encoded at a time, so that their values stay in cache from one measure to the next.
_STRETCH = 1 << 13

# Each measure is a value of the row times a power of its weight.
_PARTS = {
    "base": ("base", 1),
    "observed": ("outcome", 1),
    "size": ("one", 1),
    "tested": ("capped", 1),
    "squares": ("capped_square", 1),
    "rows": ("listed", 0),
    "weight_squares": ("one", 2),
    "tested_weight_squares": ("capped", 2),
    "first_moment": ("outcome", 2),
    "second_moment": ("square", 2),
}
_PLAIN = {
    BINOMIAL: ("observed",),
    FISHER: ("base", "observed"),
    CALIBRATION: ("base", "observed", "size"),
    MEAN: ("base", "observed", "tested", "squares", "second_moment"),
}
_WEIGHTED = {
    BINOMIAL: ("rows", "weight_squares"),
    FISHER: ("rows", "weight_squares", "tested_weight_squares"),
    CALIBRATION: ("rows", "weight_squares", "tested_weight_squares"),
    MEAN: ("rows", "weight_squares", "tested_weight_squares", "first_moment"),
}


@dataclass(frozen=True)
class Measure:
    """How rows become sums.

    Real values are rounded to a grid of about 1e-15 of their total. Sums are then exact, so no
    result depends on the order of the rows, or on how they are split.
    """

    question: Question
    test: int
    names: tuple[str, ...]
    steps: tuple[float, ...]  # The grid of each measure.
    units: tuple[float, ...]  # What each side's weights are divided by.
    cap: float
    rows: float

    @classmethod
    def of(cls, question: Question, survey: Survey) -> "Measure":
        test = MEAN if question.is_mean else BINOMIAL if question.is_product else FISHER
        test = CALIBRATION if question.metric == "calibration" else test
        names = _PLAIN[test] + (_WEIGHTED[test] if question.weights is not None else ())
        sides, units = [survey.sides[0]], [1.0]
        sides += [survey.sides[1]] if question.job == "compare" else []
        if min(side.heaviest for side in sides) < 1 / LARGEST:
            raise InputError(
                f"Every weight in {question.weights!r} is under {1 / LARGEST:g}. Scale them up."
            )
        if question.job == "compare":
            # Two surveys may weight on different scales, which must not pass for uneven weights.
            units = [_rounded(side.weight_squares / side.weight) for side in sides]
        rows = sum(side.rows for side in sides)
        if rows >= 2**_EXACT_BITS / 2:
            raise LimitError(
                f"The counts add up to {rows:g}, and the limit is 2^{_EXACT_BITS - 1}."
            )
        weight = sum(side.weight / unit for side, unit in zip(sides, units, strict=True))
        squares = sum(
            side.weight_squares / unit**2 for side, unit in zip(sides, units, strict=True)
        )
        totals = {name: (rows, weight, squares)[_PARTS[name][1]] for name in names}
        cap = 1.0
        if test == MEAN:
            summary, heaviest = sides[0].outcome, sides[0].heaviest
            values = np.clip(summary.highs.astype(np.float64), 0, 1e125)
            totals["observed"] = float(np.sum(summary.counts * values))
            totals["first_moment"] = heaviest * totals["observed"]
            totals["second_moment"] = heaviest * float(np.sum(summary.counts * values**2))
            positive = np.cumsum(summary.counts * (values > 0))
            cap = float(values[positive.searchsorted(_CAP_QUANTILE * positive[-1])]) or 1.0
        # The 1.3 keeps a total of exactly 1, give or take rounding, from straddling two grids.
        steps = tuple(
            2.0 ** max(frexp(1.3 * totals[name])[1] - _EXACT_BITS, -1000) for name in names
        )
        return cls(question, test, names, steps, tuple(units), cap, rows)

    @property
    def counts_rows(self) -> bool:
        """Whether the sums are plain counts of rows and events."""
        plain = self.question.counts is None and self.question.weights is None
        return plain and self.test in (BINOMIAL, FISHER)

    @cached_property
    def places(self) -> dict[str, int]:
        """Where each measure lies among a cube's sums. One that is not counted equals another."""
        count = len(self.names) + (0 if self.counts_rows else len(self.names) % 2)
        places = {name: place for place, name in enumerate(self.names)} | {"measures": count}
        product, compare = self.test == BINOMIAL, self.question.job == "compare"
        for name, same in (
            ("base", "measures"),
            ("size", "base"),
            ("tested", "observed"),
            ("squares", "tested"),
            ("rows", "observed" if product or compare else "size"),
            ("weight_squares", "observed" if product else "size"),
            ("tested_weight_squares", "weight_squares" if product else "tested"),
            ("first_moment", "observed"),
        ):
            places.setdefault(name, places[same])
        return places

    def rule(self) -> Rule:
        """The rule for these sums, with no totals or thresholds yet."""
        return Rule(
            test=self.test,
            weighted=self.question.weights is not None,
            overlap=float(self.question.job == "compare"),
            slack=1.1 + 0.5 * log(self.rows + 2),
            **{name: place for name, place in self.places.items() if name in Rule._fields},  # type: ignore[arg-type]
        )

    def encode(self, piece: Piece) -> tuple[np.ndarray | None, np.ndarray | None]:
        """The piece's events and values, as a block holds them."""
        outcome = self._outcome(piece)
        if self.counts_rows:
            return None if self.test == BINOMIAL else outcome, None
        capped = np.minimum(outcome / self.cap, 1.0) if self.test == MEAN else outcome
        parts: dict[str, Any] = {
            "one": 1.0,
            "base": 1.0 if piece.predicted is None else piece.predicted,
            "outcome": outcome,
            "capped": capped,
            "listed": outcome if self.question.job == "compare" else 1.0,
        }
        if self.test == MEAN:
            parts |= {"capped_square": capped * capped, "square": outcome * outcome}
        weights: Any = 1.0 if piece.weights is None else piece.weights / self.units[piece.side]
        values = np.zeros((piece.cells.rows, self.places["measures"]))
        for start in range(0, len(values), _STRETCH):
            rows = slice(start, start + _STRETCH)
            for place, (name, step) in enumerate(zip(self.names, self.steps, strict=True)):
                part, power = _PARTS[name]
                value, weight = (
                    own[rows] if np.ndim(own) else own for own in (parts[part], weights)
                )
                rounded = np.rint(value * (weight**power / step)) * step
                values[rows, place] = (
                    rounded if piece.counts is None else rounded * piece.counts[rows]
                )
        return None, values

    def _outcome(self, piece: Piece) -> np.ndarray:
        question = self.question
        if piece.outcome is not None:
            return piece.outcome
        if question.target is None:
            return np.full(piece.cells.rows, piece.side == 0)
        if question.event is None:
            return amounts(piece.cells, question.target, "a numeric target")
        return matches(piece.cells, question.target, question.event)


def _rounded(number: float) -> float:
    """To 20 bits, so that the order in which it was summed leaves no trace."""
    fraction, exponent = frexp(number)
    return round(fraction * 2**20) * 2.0 ** (exponent - 20)
