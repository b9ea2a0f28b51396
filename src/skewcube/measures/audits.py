"""A model's metric, against its value over all rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Self

from skewcube.columns.cells import Cells
from skewcube.columns.conditions import one_of_values
from skewcube.columns.fields import Field
from skewcube.errors import InputError, OptionError, choices
from skewcube.io.load import Table
from skewcube.measures.calibration import Calibration
from skewcube.measures.events import (
    check_event,
    default_event,
    event_words,
    is_yes_or_no,
    named_event,
)
from skewcube.measures.labels import Labels, classes_of
from skewcube.measures.measure import Measure
from skewcube.measures.metrics import AMOUNTS, CHANCES, CLASSES, METRICS, Metric, metric_named
from skewcube.measures.names import is_array, quoted_name, spoken_name
from skewcube.measures.pieces import Piece, Totals
from skewcube.measures.question import Fold, Question
from skewcube.measures.values import chances, matches


@dataclass(frozen=True, kw_only=True)
class Audit(Question):
    """Where does a model's metric differ from overall?"""

    kind = job = "audit"
    outcome_roles: ClassVar[tuple[str, ...]] = ("y_true", "y_pred")

    y_true: str | None
    y_pred: Any  # A column, or a tuple with one for each of the `classes`.
    metric: str
    event: Any = None
    other_label: Any = None  # Of two classes, the one that is not the event.
    classes: tuple[Any, ...] | None = None
    by_default: bool = field(default=False, repr=False)  # Whether no metric was named.

    def __post_init__(self) -> None:
        object.__setattr__(self, "metric", metric_named(self.metric))
        if self.y_pred is None or (self.y_true is None and self.metric != "selection_rate"):
            raise OptionError(
                f"Metric {self.metric!r} needs y_true and y_pred: column names or arrays."
            )
        if isinstance(self.y_pred, tuple) and self.metric not in ("log_loss", "brier"):
            raise InputError(
                f"y_pred has {len(self.y_pred)} columns, and for metric {self.metric!r} it must "
                "have one. From predict_proba, give the event's column, such as [:, 1]."
            )

    @property
    def _metric(self) -> Metric:
        return METRICS[self.metric]

    @property
    def outcomes(self) -> list[str]:
        # For a selection rate the truth plays no part, so a row without it still counts.
        return [self.y_pred] if self.metric == "selection_rate" else super().outcomes

    def asked_of(self, names: Mapping[str, Any]) -> Self:
        asked = super().asked_of(names)
        if len(self.classes or ()) != len(asked.y_pred if isinstance(asked.y_pred, tuple) else ()):
            raise OptionError("y_pred must have as many columns as it had in the search.")
        return asked

    def _labels(self, fold: Fold) -> Labels | None:
        names = [self.y_pred] if self.metric == "selection_rate" else self.outcomes
        kept = {CLASSES: 2, CHANCES: 1, AMOUNTS: 0}[self._metric.predictions]
        return fold(partial(Labels.of, names[:kept]), "Reading labels") if kept else None

    def prepared(self, fold: Fold, sample: Table) -> Self:
        """Fix the positive class, or the class of each column of probabilities."""
        if (labels := self._labels(fold)) is None:
            return replace(self, event=None)
        if self.by_default:
            labels.refuse_amounts()
        seen, own = labels.seen(), Field.of(sample, labels.names[0])
        if isinstance(self.y_pred, tuple):
            return replace(self, event=None, classes=classes_of(self.y_pred, seen[0]))
        if not self._metric.has_event:
            return replace(self, event=None)
        counts = dict.fromkeys(seen[-1], 0.0) | seen[0]
        if self.event is None:
            event = self._default_event(counts, own)
        else:
            event = named_event(self.event, own, counts)
        # The rows that a metric covers are saved in the words of the column that selects them.
        selecting = seen[-1] if (self._metric.covers or [""])[0] == "y_pred" else seen[0]
        events = event if isinstance(event, tuple) else [event]
        others = [label for label in selecting if label not in events]
        return replace(self, event=event, other_label=others[0] if len(others) == 1 else None)

    def _default_event(self, counts: dict[Any, float], own: Field) -> Any:
        known = choices(None, sorted(counts, key=str))
        if len(counts) > 2:
            several = ", or give y_pred a column for each" * (self.metric in ("log_loss", "brier"))
            raise InputError(
                f"There are {len(counts):,} classes, so name the positive one with event"
                f"{several}. {known}"
            )
        if self._metric.predictions == CHANCES and not is_yes_or_no(counts):
            raise InputError(
                f"Say with event which class of {quoted_name(own.name)} the probabilities are "
                f"for. {known}"
            )
        if counts.keys() <= {0, -1}:
            return own.parse(1)
        return default_event(counts)

    def verify(self, fold: Fold, sample: Table) -> None:
        if labels := self._labels(fold):
            check_event(self.event, Field.of(sample, labels.names[0]), set().union(*labels.seen()))

    def read(self, piece: Piece) -> list[Piece]:
        cells = piece.cells
        piece = piece.holding(outcome=self.outcome(cells))
        if self._metric.family is Calibration:
            piece = piece.holding(predicted=chances(cells, self.y_pred, self.metric))
        if (covered := self.covered(cells)) is None:
            return [piece]
        return [piece.select(covered, 0), piece.select(~covered, 1)]

    def outcome(self, cells: Cells) -> Any:
        return self._metric.outcome(self, cells)

    def covered(self, cells: Cells) -> Any:
        """Which rows count toward the metric, or None if all do."""
        if self._metric.covers is None:
            return None
        role, positive = self._metric.covers
        return matches(cells, getattr(self, role), self.event) == positive

    def direction_for(self, direction: str) -> str:
        if direction not in ("worse", "better") or not (worse := self._metric.worse):
            return super().direction_for(direction)
        return "higher" if (worse > 0) == (direction == "worse") else "lower"

    def summarise(self, piece: Piece, masses: Any) -> dict[str, Any]:
        return piece.summarised(masses) if self._metric.family.needs_rows else {}

    def uncovered(self) -> str:
        return (
            f"No row counts toward the {self._metric.words} when the positive class is "
            f"{self.event!r}. Check event, or choose another metric."
        )

    def measure(self, sides: Sequence[Totals]) -> Measure:
        metric, text = self._metric, ""
        if self.event is not None:
            event = event_words(spoken_name(self.outcomes[0]), self.event)
            text = f"Where does the {metric.words} differ from overall (positive: {event})?"
            if metric.family is Calibration:
                text = f"Where does the rate of {event} differ from its prediction?"
        return metric.family(self, sides, metric.words, text)

    def require_settled(self, saved: Mapping[str, Any]) -> None:
        super().require_settled(saved)
        if self._metric.has_event and self.event is None and self.classes is None:
            raise ValueError("the question's event is missing")

    def population(self) -> list[dict[str, Any]] | None:
        if self._metric.covers is None:
            return []
        role, positive = self._metric.covers
        name, label = getattr(self, role), self.event if positive else self.other_label
        unknown = is_array(name) or label is None
        labels = label if isinstance(label, tuple) else [label]
        return None if unknown else [one_of_values(name, labels).to_dict()]
