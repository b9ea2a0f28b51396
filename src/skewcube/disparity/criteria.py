"""The metrics that groups are compared on, and which side of each is the harmful one."""

from typing import Any, NamedTuple

from skewcube.errors import OptionError, choices
from skewcube.measures.metrics import CLASSES, METRICS, metric_named
from skewcube.runtime.arrays import is_many

_SELECTION = "selection_rate"
_WITH_TRUTH = (_SELECTION, "false_positive_rate", "false_negative_rate")


class Criterion(NamedTuple):
    metric: str
    sign: int  # 1 if a group is better off with a higher value, and otherwise -1.


def criteria(metrics: Any, has_truth: bool, adverse: bool) -> list[Criterion]:
    if metrics is None:
        metrics = _WITH_TRUTH if has_truth else _SELECTION
    listed = metrics if is_many(metrics) else [metrics]
    names = dict.fromkeys(
        _SELECTION if own == "scoring_rate" else metric_named(own) for own in listed
    )
    if not names:
        raise OptionError("metrics is an empty list. Name one or more, or leave it out.")
    rates = [name for name, own in METRICS.items() if own.predictions == CLASSES]
    for name in names:
        if name not in rates:
            raise OptionError(
                f"fairness compares rates of decisions. For {name!r}, use audit. "
                + choices(None, rates)
            )
        if name != _SELECTION and not has_truth:
            raise OptionError(f"Metric {name!r} needs y_true: a column's name or an array.")
    return [Criterion(name, -METRICS[name].worse or (-1 if adverse else 1)) for name in names]
