"""The sum of a target over the sum of another column."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from skewcube.columns.fields import Field
from skewcube.errors import InputError
from skewcube.io.load import Table
from skewcube.measures.means import Mean
from skewcube.measures.measure import Measure
from skewcube.measures.names import quoted_name, spoken_name
from skewcube.measures.pieces import Piece, Totals
from skewcube.measures.question import Fold
from skewcube.measures.rates import Rate
from skewcube.measures.targets import Target
from skewcube.measures.values import amounts


@dataclass(frozen=True, kw_only=True)
class Summed(Target):
    """A target that is added up whatever its values: its amounts, or its events."""

    def summarise(self, piece: Piece, masses: Any) -> dict[str, Any]:
        events = {} if self.event is None else super().summarise(piece, None)
        return events | piece.summarised(masses)

    def settled(self, totals: Totals, sample: Table, categorical: Collection[str]) -> Self:
        return self if self.event is None else super().settled(totals, sample, ())


class _Tallying(NamedTuple):
    holds: bool

    def merge(self, other: _Tallying) -> _Tallying:
        return _Tallying(self.holds and other.holds)


@dataclass(frozen=True, kw_only=True)
class Ratio(Summed):
    """Where does one sum, for each unit of another, differ from overall?

    Where the rows are `tallies` of events among trials, they stand for a row a trial.
    """

    kind = "ratio"
    outcome_roles = ("target", "per")

    per: str
    tallies: bool = False

    def prepared(self, fold: Fold, sample: Table) -> Self:
        Field.of(sample, self.per)
        return replace(self, tallies=fold(self._tallying, "Reading amounts").holds)

    def _tallying(self, table: Table, side: int) -> _Tallying:
        pieces = self.split(table, side)[0]
        return _Tallying(all(_are_tallies(**own.values) for own in pieces))

    def read(self, piece: Piece) -> list[Piece]:
        outcome = self.outcome(piece).astype(np.float64, copy=False)
        base = amounts(piece.cells, self.per, "a denominator")
        if not self.tallies:
            return [piece.holding(outcome=outcome, base=base)]
        if not _are_tallies(outcome, base):
            raise InputError(
                f"The search took {quoted_name(self.target)} for a count of events among "
                f"{quoted_name(self.per)}, but some of these rows have fractions, or more events."
            )
        pieces = []
        for happened, counts in ((True, outcome), (False, base - outcome)):
            counts = counts if piece.counts is None else counts * piece.counts
            own = replace(piece, counts=counts).holding(outcome=np.full(len(base), happened))
            pieces.append(own if counts.all() else own.select(counts > 0, piece.side))
        return pieces

    @property
    def repeats_rows(self) -> bool:
        return self.tallies or super().repeats_rows

    def measure(self, sides: Sequence[Totals]) -> Measure:
        name = f"{self.subject} per {spoken_name(self.per)}"
        return (Rate if self.tallies else Mean)(self, sides, f"rate of {name}")


def _are_tallies(outcome: np.ndarray, base: np.ndarray) -> bool:
    whole = (outcome == np.rint(outcome)) & (base == np.rint(base))
    return bool(np.all(whole & (outcome >= 0) & (outcome <= base)))
