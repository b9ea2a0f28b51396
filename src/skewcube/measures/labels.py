"""Settling which value counts as the event."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from skewcube.columns.cells import Cells
from skewcube.columns.fields import Field
from skewcube.columns.summary import NumberSummary, ValueSummary
from skewcube.errors import InputError, choices
from skewcube.io.load import Table
from skewcube.measures.question import CONDITIONAL, Question, quoted_name

MAX_LABELS = 10_000
_POSITIVE = {"1", "1.0", "true", "yes", "y", "positive"}
_NEGATIVE = {"0", "0.0", "-1", "-1.0", "false", "no", "n", "negative"}


def target_counts(summary: Any) -> dict[Any, float]:
    """The values that a target takes, each with its weight."""
    if isinstance(summary, NumberSummary):
        return dict(zip(summary.lows.tolist(), summary.counts.tolist(), strict=True))
    return {value: count for value, count in summary.counts.items() if count}


def settle_target(question: Question, field: Field, summary: Any) -> Question:
    """Fix the event of `find`, or leave it None for a numeric target's mean."""
    name = field.name
    if isinstance(summary, NumberSummary) and question.event is None and len(summary.lows) > 2:
        return question
    counts = target_counts(summary)
    if len(counts) == 1:
        raise InputError(
            f"{quoted_name(name, 'The target')} is always {next(iter(counts))!r}, "
            "so no subgroup can differ. Choose a column that varies."
        )
    if question.event is None and len(counts) > 2:
        raise InputError(
            f"{quoted_name(name, 'The target')} has {len(counts):,} values, "
            f"so name the one to look for with event. {choices(None, sorted(counts, key=str))}"
        )
    return replace(question, event=_chosen(question.event, field, counts))


def _chosen(event: Any, field: Field, counts: dict[Any, float]) -> Any:
    """The value that `event` names, or by default the rarer one (on a tie, the greater)."""
    if event is None:
        return min(sorted(counts, reverse=True), key=counts.__getitem__)
    try:
        value = field.parse(event)
    except InputError:
        value = None
    for known in counts:
        if known == value:
            return known
    known = choices(event, sorted(counts, key=str))
    raise InputError(f"The event {event!r} never occurs in {quoted_name(field.name)}. {known}")


def label_columns(question: Question) -> list[str]:
    """The columns of an audit that hold classes, not probabilities or amounts."""
    if question.job != "audit" or question.metric in ("absolute_error", "squared_error"):
        return []
    probabilities = question.metric in ("calibration", "log_loss")
    return question.outcomes[:1] if probabilities else question.outcomes


@dataclass(frozen=True)
class Labels:
    """The classes in each of an audit's label columns."""

    summaries: list[ValueSummary]

    @classmethod
    def of(cls, question: Question, table: Table, _side: int) -> "Labels":
        cells, summaries = Cells(table), []
        for name in label_columns(question):
            _refuse_scores(cells, name)
            summaries.append(ValueSummary(cells.count_values(name)[0]))
        return cls(summaries)._checked()

    def merge(self, other: "Labels") -> "Labels":
        pairs = zip(self.summaries, other.summaries, strict=True)
        return Labels([one.merge(two) for one, two in pairs])._checked()

    def _checked(self) -> "Labels":
        if any(len(summary.counts) > MAX_LABELS for summary in self.summaries):
            raise InputError(
                f"This metric needs classes, and there are over {MAX_LABELS:,} different values. "
                "For amounts, use metric 'absolute_error' or 'squared_error'."
            )
        return self


def _refuse_scores(cells: Cells, name: str) -> None:
    series = cells.series(name)
    if series.dtype.is_float() and (series.fill_nan(None) % 1 != 0).any():
        raise InputError(
            f"{quoted_name(name, 'Column')} holds fractions, and this metric needs classes there. "
            "Threshold probabilities, or give them as y_pred to metric 'calibration' or "
            "'log_loss'. For amounts, use 'absolute_error' or 'squared_error'."
        )


def check_labels(question: Question, labels: Labels) -> list[dict[Any, float]]:
    """The classes of each label column, once it is clear that they are written alike."""
    names = label_columns(question)
    seen = [{k: n for k, n in own.counts.items() if k is not None} for own in labels.summaries]
    for name, counts in zip(names, seen, strict=True):
        if not counts:
            raise InputError(
                f"{quoted_name(name, 'Column')} has no values, so there is nothing to audit."
            )
    if len(seen) == 2 and _mismatched(*seen):
        shown = [", ".join(map(repr, sorted(own, key=str)[:6])) for own in seen]
        raise InputError(
            f"{quoted_name(names[0], 'Column')} holds {shown[0]}, "
            f"but {quoted_name(names[1])} holds {shown[1]}. "
            "Write truth and prediction with the same labels."
        )
    return seen


def check_event(event: Any, field: Field, seen: Collection[Any]) -> None:
    """Refuse new rows that seem to write a saved event otherwise. They may simply lack it."""
    if event is None or field.parse(event) in seen:
        return
    if len(seen) > 1 or str(event).strip().lower() in {str(own).strip().lower() for own in seen}:
        known = choices(event, sorted(seen, key=str))
        raise InputError(
            f"The saved event {event!r} never occurs in {quoted_name(field.name)}. {known}"
        )


def settle_labels(question: Question, field: Field, labels: Labels) -> Question:
    """Fix an audit's positive class."""
    seen = check_labels(question, labels)
    counts = dict.fromkeys(seen[-1], 0.0) | seen[0]
    if question.metric == "error":
        return replace(question, event=None)
    event = question.event
    if event is None:
        if len(counts) > 2:
            raise InputError(
                f"There are {len(counts):,} classes, so name the positive one with event. "
                f"{choices(None, sorted(counts, key=str))}"
            )
        if {str(label).lower() for label in counts} <= _POSITIVE | _NEGATIVE:
            event = next((label for label in counts if str(label).lower() in _POSITIVE), None)
            if event is None and not isinstance(next(iter(counts)), str):
                event, counts = 1, counts | {1: 0.0}
        elif len(seen) < len(question.outcomes):
            raise InputError(
                f"Say with event which class of {quoted_name(field.name)} the probabilities are "
                f"for. {choices(None, sorted(counts, key=str))}"
            )
    event = _chosen(event, field, counts)
    # The rows that a metric covers are saved in the words of the column that selects them.
    selecting = seen[-1] if CONDITIONAL.get(str(question.metric), ("",))[0] == "y_pred" else seen[0]
    others = [label for label in selecting if label != event]
    return replace(question, event=event, other_label=others[0] if len(others) == 1 else None)


def _mismatched(truth: dict[Any, float], predicted: dict[Any, float]) -> bool:
    """Whether the two write their classes differently: 0/1 against -1/1, or Yes against yes."""
    both = truth.keys() | predicted.keys()
    if len({isinstance(label, str) for label in both}) > 1:
        return True
    respelled = len({str(label).strip().lower() for label in both}) < len(both)
    if respelled and truth.keys() != predicted.keys():
        return True
    return len(both) > 2 and (
        not truth.keys() & predicted.keys() or len(truth) == len(predicted) == 2
    )
