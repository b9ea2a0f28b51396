"""Decisions about people: who was selected, and what the truth was."""

from dataclasses import dataclass, field, replace
from functools import cache, partial
from math import inf
from typing import Any, NamedTuple, Self

import numpy as np

from skewcube.columns.cells import Cells
from skewcube.columns.fields import Field
from skewcube.columns.spelling import name_words
from skewcube.columns.summary import NumberSummary, summarise_numbers
from skewcube.errors import OptionError
from skewcube.io.load import Table, load_table
from skewcube.measures.audits import Audit
from skewcube.measures.events import is_yes
from skewcube.measures.names import quoted_name
from skewcube.measures.question import Fold
from skewcube.measures.values import matches, missing_rows, reals

# A row's case is 1 if it was selected, plus 2 if its truth is positive or 4 if that is missing.
CASES = 6
_REFUSED = ("reject", "deni", "deny", "declin", "refus", "fail", "unsuccess", "inelig", "unqual")
_HARMS = (*_REFUSED, "risk", "default", "fraud", "recid", "reoffend", "arrest", "flag", "fired")
_NEGATIONS = {"no", "not", "non", "low", "never", "without", "free"}


class Counting(NamedTuple):
    """For each case, whether a metric covers it and whether it is one of the metric's events."""

    covered: np.ndarray
    hit: np.ndarray


@cache
def counting_of(name: str) -> Counting:
    cases = np.arange(CASES)
    cells = Cells(load_table({"y_true": cases // 2 == 1, "y_pred": cases % 2 == 1}))
    audit = Audit(y_true="y_true", y_pred="y_pred", metric=name, event=True)
    known, covered = (cases < 4) | (name == "selection_rate"), audit.covered(cells)
    return Counting(known if covered is None else known & covered, audit.outcome(cells))


@dataclass(frozen=True, kw_only=True)
class Decisions(Audit):
    """An audit of yes-or-no decisions. A score counts as a yes above `threshold`."""

    metric: str = "selection_rate"
    threshold: float | None = None
    is_median: bool = False
    is_prepared: bool = field(default=False, repr=False)

    @property
    def outcomes(self) -> list[str]:
        """A row with no truth still has its decision."""
        return [self.y_pred]

    def prepared(self, fold: Fold, sample: Table) -> Self:
        """Tell scores from classes, and fix the threshold and the positive class."""
        if self.is_prepared:
            return self
        own, scores = replace(self, is_prepared=True), self._scores(fold, sample)
        if scores is not None and self.threshold is None:
            own = replace(own, threshold=self._median(fold, scores), is_median=True)
        if scores is not None and self.y_true is None:
            if self.event is not None:
                raise OptionError(
                    f"{quoted_name(self.y_pred, 'Column')} holds scores, so it has no class for "
                    "event to name. To choose where a score counts as selected, set threshold."
                )
            return own
        # The audit that reads the same columns for their classes settles the event.
        like = "selection_rate" if self.y_true is None else "recall"
        audit = Audit(
            y_true=self.y_true,
            y_pred=self.y_pred,
            metric=like if scores is None else "calibration",
            event=self.event,
        ).prepared(fold, sample)
        refused = self.event is None and str(audit.event).strip().lower().startswith(_REFUSED)
        if refused and audit.other_label is not None:
            return replace(own, event=audit.other_label, other_label=audit.event)
        return replace(own, event=audit.event, other_label=audit.other_label)

    @property
    def sounds_adverse(self) -> bool:
        """Whether a yes, or a high score, is a harm by the name of its column, as with deny."""
        words = name_words(self.y_pred)
        says_harm = any(own.startswith(_HARMS) for own in words) and _NEGATIONS.isdisjoint(words)
        return says_harm and (self.threshold is not None or is_yes(self.event))

    def _scores(self, fold: Fold, sample: Table) -> NumberSummary | None:
        """The summary of the predictions, if they are scores."""
        own = Field.of(sample, self.y_pred)
        if own.kind != "number":
            if self.threshold is not None:
                raise OptionError(
                    f"threshold is for scores, and {quoted_name(own.name)} does not hold numbers."
                )
            return None
        summary: NumberSummary = fold(partial(self._between, -inf, inf), "Reading scores")
        if not summary.present:
            return None
        if self.threshold is not None or np.any(summary.lows % 1):
            return summary
        if len(summary.lows) > 2 and (self.event is None or self._has_two_truths(fold)):
            return summary
        return None

    def _has_two_truths(self, fold: Fold) -> bool:
        labels = self.y_true and replace(self, y_pred=self.y_true)._labels(fold)
        return bool(labels and len(labels.seen()[0]) <= 2)

    def _between(self, low: float, high: float, table: Table, side: int) -> NumberSummary:
        plain = replace(self, threshold=inf, y_true=None, metric="selection_rate")
        for piece in plain.split(table, side)[0]:
            scores = reals(piece.cells, self.y_pred, "a score")
            return summarise_numbers(scores, (scores < low) | (scores > high), piece.masses())
        return summarise_numbers(np.empty(0), None, None)

    def _median(self, fold: Fold, summary: NumberSummary) -> float:
        half = summary.present / 2
        ends = {self._score_at(fold, summary, half, side) for side in ("left", "right")}
        middle = sum(ends) / len(ends)
        return middle if middle < max(ends) else min(ends)

    def _score_at(self, fold: Fold, summary: NumberSummary, rank: float, side: Any) -> float:
        """A bucket that holds several scores is read again, until one score is left."""
        while True:
            running = summary.counts.cumsum()
            at = min(int(running.searchsorted(rank, side)), len(running) - 1)
            low, high = float(summary.lows[at]), float(summary.highs[at])
            if low == high:
                return low
            rank -= running[at] - summary.counts[at]
            summary = fold(partial(self._between, low, high), "Finding the median")

    def cases(self, cells: Cells) -> np.ndarray:
        if self.threshold is None:
            selected = matches(cells, self.y_pred, self.event)
        else:
            selected = reals(cells, self.y_pred, "a score") > self.threshold
        cases = selected.astype(np.uint8)
        if self.y_true is None:
            return cases
        missing = missing_rows(cells, self.y_true)
        if missing is not None and missing.all():
            return cases + 4
        positive = matches(cells, self.y_true, self.event).view(np.uint8)
        return cases + (2 * positive if missing is None else np.where(missing, 4, 2 * positive))

    def outcome(self, cells: Cells) -> Any:
        return counting_of(self.metric).hit[self.cases(cells)]

    def covered(self, cells: Cells) -> Any:
        counts = counting_of(self.metric).covered
        return None if counts.all() else counts[self.cases(cells)]
