"""An audit's classes: whether they are classes, are written alike, and whose chances are which."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from skewcube.columns.cells import Cells
from skewcube.columns.summary import ValueSummary
from skewcube.columns.values import numbers_of
from skewcube.errors import InputError
from skewcube.io.load import Table
from skewcube.measures.names import quoted_name, spoken_name

MAX_LABELS = 10_000
_FEW_CLASSES = 20
_FOR_AMOUNTS = "For amounts, use metric 'absolute_error', 'squared_error' or 'bias'."


@dataclass(frozen=True)
class Labels:
    """The classes in each of an audit's label columns."""

    names: Sequence[str]
    summaries: list[ValueSummary]
    misses: np.ndarray  # Where both are numbers: the rows that differ, and by how much in all.

    @classmethod
    def of(cls, names: Sequence[str], table: Table, _side: int) -> Labels:
        cells, summaries, misses = Cells(table), [], np.zeros(2)
        for name in names:
            _refuse_scores(cells, name)
            summaries.append(ValueSummary(cells.count_values(name)[0]))
        series = [cells.series(name) for name in names]
        if len(series) == 2 and all(own.dtype.is_numeric() for own in series):
            truth, predicted = (numbers_of(own.cast(float))[0] for own in series)
            gaps = np.nan_to_num(np.abs(truth - predicted), posinf=0)
            misses = np.array([np.count_nonzero(gaps), gaps.sum()])
        return cls(names, summaries, misses)._checked()

    def merge(self, other: Labels) -> Labels:
        pairs = zip(self.summaries, other.summaries, strict=True)
        merged = [one.merge(two) for one, two in pairs]
        return Labels(self.names, merged, self.misses + other.misses)._checked()

    def _checked(self) -> Labels:
        if any(len(summary.counts) > MAX_LABELS for summary in self.summaries):
            raise InputError(
                f"This metric needs classes, and there are over {MAX_LABELS:,} different values. "
                + _FOR_AMOUNTS
            )
        return self

    def seen(self) -> list[dict[Any, float]]:
        """The classes of each column, once it is clear that they are written alike."""
        seen = [{k: n for k, n in own.counts.items() if k is not None} for own in self.summaries]
        for name, counts in zip(self.names, seen, strict=True):
            if not counts:
                raise InputError(
                    f"{quoted_name(name, 'Column')} has no values, so there is nothing to audit."
                )
        if len(seen) == 2 and _mismatched(*seen):
            shown = [", ".join(map(repr, sorted(own, key=str)[:6])) for own in seen]
            raise InputError(
                f"{quoted_name(self.names[0], 'Column')} holds {shown[0]}, "
                f"but {quoted_name(self.names[1])} holds {shown[1]}. "
                "Write truth and prediction with the same labels."
            )
        return seen

    def refuse_amounts(self) -> None:
        """Many whole numbers are amounts, if the predictions mostly miss or miss narrowly."""
        truth = {k: n for k, n in self.summaries[0].counts.items() if k is not None}
        wrong, distance = self.misses
        if not wrong or len(truth) <= _FEW_CLASSES:
            return
        values, counts = (np.array(list(own), float) for own in (truth, truth.values()))
        spread = np.average(np.abs(values - np.average(values, weights=counts)), weights=counts)
        if wrong > 0.8 * counts.sum() or distance / wrong < 0.7 * spread:
            raise InputError(
                f"{quoted_name(self.names[0], 'Column')} holds {len(truth):,} different numbers, "
                f"which look like amounts, not classes. {_FOR_AMOUNTS} "
                "If they are classes, name metric 'error'."
            )


def _refuse_scores(cells: Cells, name: str) -> None:
    series = cells.series(name)
    if series.dtype.is_float() and (series.fill_nan(None) % 1 != 0).any():
        raise InputError(
            f"{quoted_name(name, 'Column')} holds fractions, and this metric needs classes there. "
            "Threshold probabilities, or give them as y_pred to metric 'calibration', 'log_loss' "
            f"or 'brier'. {_FOR_AMOUNTS}"
        )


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


def classes_of(columns: Sequence[str], seen: Collection[Any]) -> tuple[Any, ...]:
    """The class that each column of probabilities is for: by its name, or else in sorted order."""
    # What the names do not share: "cat" and "dog", of "p_cat" and "p_dog".
    parts = [re.split(r"[\W_]+", spoken_name(name).casefold()) for name in columns]
    for end in (0, -1):
        while min(map(len, parts)) > 1 and len({own[end] for own in parts}) == 1:
            parts = [own[1:] if end == 0 else own[:-1] for own in parts]
    labels = {tuple(re.split(r"[\W_]+", _spelled(own))): own for own in seen}
    if len(labels) == len(seen) and labels.keys() <= set(map(tuple, parts)):
        return tuple(labels.get(tuple(own)) for own in parts)
    if len(seen) == len(columns):
        return tuple(sorted(seen))
    if set(seen) <= set(range(len(columns))):
        return tuple(range(len(columns)))
    raise InputError(
        f"y_pred has {len(columns):,} columns, but there are {len(seen):,} classes. Give one for "
        "each class: in sorted order, or named after it."
    )


def _spelled(label: Any) -> str:
    return str(int(label) if isinstance(label, float) else label).casefold()
