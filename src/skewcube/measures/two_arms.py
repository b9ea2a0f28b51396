"""The questions that take a measure in two arms: two periods, two treatments, or two models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from skewcube.columns.cells import Cells
from skewcube.columns.dictionaries import dictionary_of
from skewcube.columns.fields import Field
from skewcube.columns.spelling import spelled_value
from skewcube.columns.summary import ValueSummary
from skewcube.errors import InputError, OptionError, choices
from skewcube.io.load import Table
from skewcube.measures.arms import Arms, Pairs, Periods
from skewcube.measures.audits import Audit
from skewcube.measures.measure import Measure
from skewcube.measures.names import is_array, quoted_name, spoken_name
from skewcube.measures.pieces import Piece, Totals
from skewcube.measures.question import Fold, Question
from skewcube.measures.ratios import Ratio
from skewcube.measures.targets import Target
from skewcube.measures.values import matches

MOST_ARMS = 20
_CONTROLS = {"control", "ctrl", "baseline", "holdout", "placebo", "untreated", "off", "no"}
_CONTROLS |= {"a", "0", "0.0", "false"}


@dataclass(frozen=True, kw_only=True)
class Change(Question):
    """Why did a metric move between the baseline and the current table?"""

    job = "compare"
    table_names = ("current table", "baseline")

    @property
    def arm_name(self) -> Any:
        return "current"

    def values(self, piece: Piece) -> Any:
        treated = np.full(piece.cells.rows, piece.side == 0)
        return {**super().values(piece), "treated": treated}

    def one_armed(self) -> str:
        return "The denominator is 0 in every row of one table, so it has no value to compare."

    def measure(self, sides: Sequence[Totals]) -> Measure:
        if len(sides) < 2:
            raise OptionError("This needs the baseline's rows too: give baseline=, or --baseline.")
        single: Any = super().measure([Totals.merge(*sides)])  # type: ignore[safe-super]
        return Periods(single, f"Why did the {single.name} move?", "in the baseline")


@dataclass(frozen=True, kw_only=True)
class Experiment(Question):
    """For whom does a treatment work differently? Each of the `arms` is a search of its own."""

    treatment: str
    control: Any = None
    arms: tuple[Any, ...] = ()
    arm: Any = None

    @property
    def roles(self) -> dict[str, Any]:
        return super().roles | {"treatment": self.treatment}

    @property
    def outcomes(self) -> list[str]:
        return [*super().outcomes, self.treatment]

    @property
    def arm_name(self) -> Any:
        return self.arm if isinstance(self.arm, str | int | float) else str(self.arm)

    def searches(self) -> list[Self]:
        return [replace(self, arm=own) for own in self.arms]

    def prepared(self, fold: Fold, sample: Table) -> Self:
        if self.arms:
            return self
        if self.treatment in super().outcomes:
            raise OptionError(
                f"{quoted_name(self.treatment, 'Column')} cannot be treatment and outcome too."
            )
        counts = fold(partial(_arm_counts, self.treatment), "Reading arms").counts
        seen = sorted((own for own in counts if own is not None and own == own), key=_in_order)
        _require_arms(self.treatment, len(seen))
        control = self._control(seen, Field.of(sample, self.treatment))
        arms = tuple(own for own in seen if own != control)
        return replace(super().prepared(fold, sample), control=control, arms=arms, arm=arms[0])

    def _control(self, seen: list[Any], column: Field) -> Any:
        if self.control is None:
            named = [own for own in seen if str(own).strip().lower() in _CONTROLS]
            said = "Say with control which arm the others are set against."
        else:
            given = {str(self.control)}
            named = [
                own for own in seen if own == self.control or given & {str(own), spelled_value(own)}
            ]
            said = f"The control {self.control!r} never occurs in {quoted_name(column.name)}."
        if len(named) != 1:
            raise OptionError(f"{said} {choices(self.control, seen)}")
        return named[0]

    def in_arms(self, cells: Cells) -> np.ndarray:
        """Which rows are in the arm or the control."""
        return matches(cells, self.treatment, (self.arm, self.control))

    def read(self, piece: Piece) -> list[Piece]:
        """The other arms only shape the bins, which all arms then share."""
        asked = self.in_arms(piece.cells)
        if asked.all():
            return super().read(piece)
        sides, read = (piece.select(kept, 0) for kept in (asked, ~asked)), super().read
        return [
            replace(own, side=max(own.side, side))
            for side, some in enumerate(sides)
            for own in (read(some) if some.cells.rows else [])
        ]

    def values(self, piece: Piece) -> Any:
        return {**super().values(piece), "treated": matches(piece.cells, self.treatment, self.arm)}

    def one_armed(self) -> str:
        return (
            f"The rows that count must have both {self.arm!r} and {self.control!r} in "
            f"{quoted_name(self.treatment)}."
        )

    uncovered = one_armed

    def measure(self, sides: Sequence[Totals]) -> Measure:
        single: Any = super().measure(sides)  # type: ignore[safe-super]
        name = spoken_name(self.treatment)
        text = f"For whom does {name} change the {single.name} differently?"
        return Arms(single, text, f"for {name} = {spelled_value(self.control)}")


def _arm_counts(name: str, table: Table, _side: int) -> ValueSummary:
    _require_arms(name, max(int(np.count_nonzero(dictionary_of(table, name).tally()[:-1])), 2))
    return ValueSummary(Cells(table).count_values(name)[0])


def _in_order(value: Any) -> Any:
    return value if isinstance(value, int | float) else str(value)


def _require_arms(name: str, count: int) -> None:
    if not 2 <= count <= MOST_ARMS:
        raise InputError(
            f"{quoted_name(name, 'Column')} holds {count:,} value{'s' * (count != 1)}, and a "
            f"treatment takes from 2 to {MOST_ARMS} arms."
        )


@dataclass(frozen=True, kw_only=True)
class Rivals(Audit):
    """Where is a model worse, or better, than an older one on the same rows?"""

    kind = "rivals"
    outcome_roles: ClassVar[tuple[str, ...]] = ("y_true", "y_pred", "baseline")

    baseline: Any

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.metric == "calibration":
            raise OptionError("To compare two models' probabilities, use 'log_loss' or 'brier'.")
        widths = {len(own) if isinstance(own, tuple) else 1 for own in (self.y_pred, self.baseline)}
        if len(widths) > 1:
            raise OptionError("baseline must have as many columns as y_pred.")

    @property
    def outcomes(self) -> list[str]:
        return list(dict.fromkeys(own for model in self._models for own in model.outcomes))

    @property
    def arm_name(self) -> Any:
        return "new"

    @property
    def _models(self) -> tuple[Audit, Audit]:
        shared = {
            name: getattr(self, name) for name in Audit.__dataclass_fields__ if name in vars(self)
        }
        return Audit(**shared), Audit(**shared | {"y_pred": self.baseline})

    def prepared(self, fold: Fold, sample: Table) -> Self:
        settled = super().prepared(fold, sample)
        old = settled._models[1].prepared(fold, sample)
        if old.classes != settled.classes:
            raise OptionError("baseline must give the classes in the same order as y_pred.")
        return settled

    def verify(self, fold: Fold, sample: Table) -> None:
        for model in self._models:
            model.verify(fold, sample)

    def read(self, piece: Piece) -> list[Piece]:
        (new, old), cells = self._models, piece.cells
        piece = piece.holding(outcome=new.outcome(cells), old=old.outcome(cells))
        if (covered := new.covered(cells)) is None:
            return [piece]
        if not self._both_cover:
            piece = piece.holding(**{"covered outcome": covered, "covered old": old.covered(cells)})
            covered = covered | piece.values["covered old"]
        return [piece.select(covered, 0), piece.select(~covered, 1)]

    @property
    def _both_cover(self) -> bool:
        return (self._metric.covers or [""])[0] != "y_pred"

    def one_armed(self) -> str:
        return self.uncovered()

    def population(self) -> list[dict[str, Any]] | None:
        return super().population() if self._both_cover else None

    def measure(self, sides: Sequence[Totals]) -> Measure:
        new, old = (
            sides[0]._replace(summaries=_as_outcome(sides[0].summaries, name))
            for name in ("outcome", "old")
        )
        single: Any = self._metric.family(self, [new.merge(old)], self._metric.words)
        named = isinstance(self.baseline, str) and not is_array(self.baseline)
        old_model = self.baseline if named else "the baseline"
        text = f"Where does the {single.name} differ from that of {old_model}?"
        return Pairs(single, text, f"for {old_model}", self._both_cover)


def _as_outcome(summaries: Mapping[str, Any], name: str) -> dict[str, Any]:
    return {"outcome": summaries[name]} if name in summaries else {}


@dataclass(frozen=True, kw_only=True)
class TargetChange(Change, Target):
    kind = "target change"


@dataclass(frozen=True, kw_only=True)
class RatioChange(Change, Ratio):
    kind = "ratio change"


@dataclass(frozen=True, kw_only=True)
class TargetExperiment(Experiment, Target):
    kind = "target experiment"


@dataclass(frozen=True, kw_only=True)
class RatioExperiment(Experiment, Ratio):
    kind = "ratio experiment"


@dataclass(frozen=True, kw_only=True)
class AuditExperiment(Experiment, Audit):
    """A model's metric in two groups of people."""

    kind = "audit experiment"
