"""The metrics of a model: what each reads, which rows it covers, and what a row gives."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from skewcube.columns.cells import Cells
from skewcube.errors import InputError, OptionError, choices
from skewcube.measures.calibration import Calibration
from skewcube.measures.means import BoundedMean, Mean
from skewcube.measures.measure import Measure
from skewcube.measures.names import quoted_name
from skewcube.measures.rates import Rate
from skewcube.measures.values import chances, differ, matches, reals

CLASSES, CHANCES, AMOUNTS = "classes", "probabilities", "amounts"
# Log loss clips probabilities this far from 0 and 1, as scikit-learn does.
_CLIP = float(np.finfo(np.float64).eps)


class Metric(NamedTuple):
    words: str
    family: type[Measure]
    predictions: str  # What y_pred holds.
    outcome: Callable[[Any, Cells], np.ndarray]  # Given the audit and a batch.
    covers: tuple[str, bool] | None = None  # The role that selects rows, and if it is positive.
    has_event: bool = True

    @property
    def worse(self) -> int:
        """The sign of a change for the worse, or 0 if neither is."""
        neither = self.outcome in (_selected, _truth, _bias)
        return 0 if neither else -1 if self.outcome in (_right, _right_side) else 1


def _truth(audit: Any, cells: Cells) -> np.ndarray:
    return matches(cells, audit.y_true, audit.event)


def _selected(audit: Any, cells: Cells) -> np.ndarray:
    return matches(cells, audit.y_pred, audit.event)


def _wrong_side(audit: Any, cells: Cells) -> np.ndarray:
    return _truth(audit, cells) != _selected(audit, cells)


def _right_side(audit: Any, cells: Cells) -> np.ndarray:
    return ~_wrong_side(audit, cells)


def _wrong(audit: Any, cells: Cells) -> np.ndarray:
    return differ(cells, audit.y_true, audit.y_pred)


def _right(audit: Any, cells: Cells) -> np.ndarray:
    return ~_wrong(audit, cells)


def _bias(audit: Any, cells: Cells) -> np.ndarray:
    return reals(cells, audit.y_pred, "a prediction") - reals(cells, audit.y_true, "the truth")


def _absolute(audit: Any, cells: Cells) -> np.ndarray:
    return np.abs(_bias(audit, cells))


def _squared(audit: Any, cells: Cells) -> np.ndarray:
    return _bias(audit, cells) ** 2


def _given(audit: Any, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    """The probability that each row gave to its true class, and the sum of all their squares."""
    if audit.classes is None:
        chance = chances(cells, audit.y_pred, audit.metric)
        return np.where(_truth(audit, cells), chance, 1 - chance), chance**2 + (1 - chance) ** 2
    given, squares, total = np.full(cells.rows, np.nan), np.zeros(cells.rows), np.zeros(cells.rows)
    for label, name in zip(audit.classes, audit.y_pred, strict=True):
        chance = chances(cells, name, audit.metric)
        np.copyto(given, chance, where=matches(cells, audit.y_true, label))
        squares, total = squares + chance**2, total + chance
    if np.isnan(given).any():
        label = cells.series(audit.y_true).item(int(np.isnan(given).argmax()))
        raise InputError(
            f"{quoted_name(audit.y_true, 'Column')} holds {label!r}, which has no probability."
        )
    # Each may have been rounded to two decimals.
    if abs(worst := total[np.abs(total - 1).argmax()] - 1) > 0.005 * len(audit.classes) + 1e-9:
        raise InputError(
            f"A row's probabilities add up to {1 + worst:g}. Give one column for every class."
        )
    return given, squares


def _log_loss(audit: Any, cells: Cells) -> np.ndarray:
    return -np.log(_given(audit, cells)[0].clip(_CLIP, 1 - _CLIP))


def _brier(audit: Any, cells: Cells) -> np.ndarray:
    """As in scikit-learn: the sum over the classes, halved if there are two."""
    given, squares = _given(audit, cells)
    if audit.classes is None or len(audit.classes) == 2:
        return (1 - given) ** 2
    return (1 - given) ** 2 + (squares - given**2).clip(0)


METRICS = {
    "error": Metric("error rate", Rate, CLASSES, _wrong, has_event=False),
    "accuracy": Metric("accuracy", Rate, CLASSES, _right, has_event=False),
    **{
        name: Metric(name.replace("_", " "), Rate, CLASSES, outcome, (role, positive))
        for role, positive, names in (
            ("y_true", False, ("false_positive_rate", "specificity")),
            ("y_true", True, ("false_negative_rate", "recall")),
            ("y_pred", True, ("false_discovery_rate", "precision")),
            ("y_pred", False, ("false_omission_rate", "negative_predictive_value")),
        )
        for name, outcome in zip(names, (_wrong_side, _right_side), strict=True)
    },
    "selection_rate": Metric("selection rate", Rate, CLASSES, _selected),
    "calibration": Metric("event rate", Calibration, CHANCES, _truth),
    "log_loss": Metric("mean log loss", BoundedMean, CHANCES, _log_loss),
    "brier": Metric("Brier score", BoundedMean, CHANCES, _brier),
    "absolute_error": Metric("mean absolute error", Mean, AMOUNTS, _absolute, has_event=False),
    "squared_error": Metric("mean squared error", Mean, AMOUNTS, _squared, has_event=False),
    "bias": Metric("mean of prediction minus truth", Mean, AMOUNTS, _bias, has_event=False),
}
_OTHER_NAMES = {
    "error": ("error_rate",),
    "false_positive_rate": ("fpr",),
    "false_negative_rate": ("fnr",),
    "false_discovery_rate": ("fdr",),
    "false_omission_rate": ("for",),
    "specificity": ("tnr", "true_negative_rate"),
    "recall": ("tpr", "true_positive_rate", "sensitivity"),
    "precision": ("ppv", "positive_predictive_value"),
    "negative_predictive_value": ("npv",),
    "log_loss": ("logloss", "cross_entropy"),
    "brier": ("brier_score", "brier_score_loss"),
    "absolute_error": ("mae", "mean_absolute_error"),
    "squared_error": ("mse", "mean_squared_error"),
}


def metric_named(name: object) -> str:
    plain = str(name).lower().replace("-", "_").replace(" ", "_")
    for metric in METRICS:
        if plain in (metric, *_OTHER_NAMES.get(metric, ())):
            return metric
    raise OptionError(f"There is no metric {name!r}. {choices(name, METRICS)}")
