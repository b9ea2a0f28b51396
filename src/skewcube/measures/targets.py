"""A target's rate or mean, against its value over all rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from skewcube.columns.fields import Field
from skewcube.columns.parsing import mentions
from skewcube.columns.summary import NumberSummary
from skewcube.errors import InputError, OptionError, choices
from skewcube.io.load import Table
from skewcube.measures.events import (
    check_event,
    default_event,
    event_words,
    is_yes_or_no,
    named_event,
)
from skewcube.measures.formulas import Formula, formula_for
from skewcube.measures.means import Mean
from skewcube.measures.measure import Measure
from skewcube.measures.names import quoted_name, spoken_name
from skewcube.measures.pieces import Piece, Totals
from skewcube.measures.question import Question
from skewcube.measures.rates import Rate
from skewcube.measures.values import LARGEST, matches, reals


@dataclass(frozen=True, kw_only=True)
class Target(Question):
    """Where does a column's mean, or the rate of its event, differ from overall?"""

    kind = "target"
    outcome_roles: ClassVar[tuple[str, ...]] = ("target",)

    target: str
    event: Any = None  # A value or a tuple of them. For a numeric target, None asks its mean.
    formula: Formula | None = field(default=None, repr=False, compare=False)
    """How the target is worked out, if it is no column."""

    @property
    def columns(self) -> list[str]:
        return [*super().columns, *(self.formula.columns if self.formula else ())]

    def reads(self, name: str) -> bool:
        return super().reads(name) or mentions(self.target, name)

    @property
    def is_row_by_row(self) -> bool:
        return self.formula is None or self.formula.is_row_by_row

    def bound_to(self, sample: Table) -> Self:
        if self.formula is None and self.target not in sample.dtypes:
            return replace(self, formula=formula_for(self.target, sample))
        return self

    def derived(self, table: Table) -> Table:
        return self.formula.added_to(table, self.target) if self.formula else table

    def summarise(self, piece: Piece, masses: Any) -> dict[str, Any]:
        own = Field.of(piece.cells.table, self.target)
        own = own if own.kind == "number" else replace(own, kind="category")
        return {"target": own.summarise(piece.cells, masses, 0.0)}

    def settled(self, totals: Totals, sample: Table, categorical: Collection[str]) -> Self:
        summary, own = totals.summaries["target"], Field.of(sample, self.target)
        name = quoted_name(self.target, "The target")
        if isinstance(summary, NumberSummary) and self.event is None and len(summary.lows) > 2:
            if self.target in categorical:
                raise OptionError(
                    f"{name} is categorical, so it has no mean. "
                    "Name the value to look for with event."
                )
            return self
        counts = _counts(summary)
        if len(counts) == 1:
            raise InputError(
                f"{name} is always {next(iter(counts))!r}, so no subgroup can differ. "
                "Choose a column that varies."
            )
        if self.event is not None:
            return replace(self, event=named_event(self.event, own, counts))
        if len(counts) > 2:
            raise InputError(
                f"{name} has {len(counts):,} values, so name the one to look for with event. "
                f"{choices(None, sorted(counts, key=str))}"
            )
        held = self.formula and own.kind == "boolean"
        # Between arms, the rate of "no" would turn an effect's sign.
        prefer_rare = self.arm_name is None or not is_yes_or_no(counts)
        return replace(self, event=True if held else default_event(counts, prefer_rare))

    def verify_totals(self, totals: Totals, sample: Table) -> None:
        if self.event is not None:
            seen = _counts(totals.summaries["target"])
            check_event(self.event, Field.of(sample, self.target), seen)

    def outcome(self, piece: Piece) -> np.ndarray:
        """Each row's event, or its amount."""
        if self.event is None:
            return reals(piece.cells, self.target, "a target with no event")
        return matches(piece.cells, self.target, self.event)

    def values(self, piece: Piece) -> dict[str, np.ndarray]:
        return dict(piece.values) or {"outcome": self.outcome(piece)}

    @property
    def subject(self) -> str:
        """The target, or its event, in words."""
        name = self.formula.text if self.formula else spoken_name(self.target)
        held = self.event is None or (self.formula and self.event is True)
        return name if held else event_words(name, self.event)

    def measure(self, sides: Sequence[Totals]) -> Measure:
        if self.event is not None:
            return Rate(self, sides, f"rate of {self.subject}")
        summary = sides[0].summaries["target"]
        if (
            not isinstance(summary, NumberSummary)
            or max(-float(summary.lows[0]), summary.highs[-1]) > LARGEST
        ):
            raise InputError(
                f"{quoted_name(self.target, 'Column')} must hold numbers, with no infinity or "
                f"value over {LARGEST:g} in size."
            )
        sides = [sides[0]._replace(summaries={"outcome": summary})]
        return Mean(self, sides, f"mean {self.subject}")

    def require_settled(self, saved: Mapping[str, Any]) -> None:
        super().require_settled(saved)
        if self.target is None or (
            self.kind.startswith("target") and (self.event is None) != (saved["unit"] == "number")
        ):
            raise ValueError("the question's target or event is wrong")

    def to_dict(self) -> dict[str, Any]:
        saved = super().to_dict()
        if self.formula:
            required = [name for name in saved["required"] if name != self.target]
            saved["required"] = [*required, *self.formula.required]
        return saved


def _counts(summary: Any) -> dict[Any, float]:
    """The values that a target takes, each with its weight."""
    if isinstance(summary, NumberSummary):
        return dict(zip(summary.lows.tolist(), summary.counts.tolist(), strict=True))
    return {value: count for value, count in summary.counts.items() if count}
