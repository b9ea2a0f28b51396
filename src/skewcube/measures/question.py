"""The question that a search answers, in a form that can be saved and asked of new rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from skewcube.columns.conditions import Equals, condition_from_dict, show
from skewcube.errors import OptionError, choices

# Each metric, with its name in words.
METRICS = {
    "error": "error rate",
    "false_positive_rate": "false positive rate",
    "false_negative_rate": "false negative rate",
    "false_discovery_rate": "false discovery rate",
    "false_omission_rate": "false omission rate",
    "selection_rate": "selection rate",
    "calibration": "event rate",
    "log_loss": "mean log loss",
    "absolute_error": "mean absolute error",
    "squared_error": "mean squared error",
}
# The metrics that cover only some rows: the column that selects them, and whether it is
# positive there. Among those rows, the event is a wrong prediction.
CONDITIONAL = {
    "false_positive_rate": ("y_true", False),
    "false_negative_rate": ("y_true", True),
    "false_discovery_rate": ("y_pred", True),
    "false_omission_rate": ("y_pred", False),
}
LOSSES = ("log_loss", "absolute_error", "squared_error")
_SHORT = dict(zip(("fpr", "fnr", "fdr", "for"), CONDITIONAL, strict=True))
ROLES = ("target", "y_true", "y_pred", "counts", "weights")


def metric_named(name: object) -> str:
    metric = str(name).lower().replace("-", "_")
    metric = _SHORT.get(metric, metric)
    if metric not in METRICS:
        raise OptionError(f"There is no metric {name!r}. {choices(name, METRICS)}")
    return metric


def array_name(role: str) -> str:
    """The name of the column that holds an array given in place of a column's name."""
    return f"<{role}>"


def spoken_name(name: str) -> str:
    """A column's name in a sentence, where an array goes by its role."""
    return name.strip("<>") if name in map(array_name, ROLES) else name


def quoted_name(name: str, noun: str = "") -> str:
    """A column in an error message, as "Column 'age'", where an array goes by its role alone."""
    return spoken if (spoken := spoken_name(name)) != name else f"{noun} {name!r}".lstrip()


@dataclass(frozen=True)
class Question:
    """What to measure. The fields named in ROLES are column names."""

    job: str  # "find", "audit" or "compare"
    target: str | None = None
    event: Any = None  # For a numeric target, None asks about its mean.
    reference: str | Mapping[str, Mapping[Any, float]] | None = None
    y_true: str | None = None
    y_pred: str | None = None
    metric: str | None = None
    counts: str | None = None
    weights: str | None = None
    other_label: Any = None  # In an audit of two classes, the one that is not the event.

    @property
    def columns(self) -> list[str]:
        """The columns that the question itself uses. They are never searched."""
        return [name for role in ROLES if (name := getattr(self, role)) is not None]

    @property
    def outcomes(self) -> list[str]:
        """The columns without which a row is left out."""
        return [name for name in (self.target, self.y_true, self.y_pred) if name is not None]

    @property
    def is_product(self) -> bool:
        return self.job == "find" and self.target is None

    @property
    def is_mean(self) -> bool:
        return self.metric in LOSSES or (self.target is not None and self.event is None)

    def reference_of(self, column: str) -> Any:
        """What fixes this column's expected shares; None if they are the observed ones."""
        return self.reference.get(column) if isinstance(self.reference, Mapping) else self.reference

    def words(self) -> dict[str, str]:
        """The question as reports put it."""
        against, test = "overall", "Fisher's exact test"
        if self.is_product:
            measure, against, test = "share of rows", "expected", "the exact binomial test"
            basis = "independent columns would give"
            if self.reference is not None:
                uniform = self.reference == "uniform"
                basis = "equally likely values would give" if uniform else "the stated shares give"
            text = f"Where are there more or fewer rows than {basis}?"
        elif self.job == "compare":
            measure, against = "share of current rows", "in the baseline"
            text = "Where does the current table differ from the baseline?"
        else:
            if self.target is None:
                measure = METRICS[str(self.metric)]
            else:
                measure = f"mean {self._name()}" if self.is_mean else f"rate of {self._event()}"
            positive = "" if self.target or self.event is None else f" (positive: {self._event()})"
            text = f"Where does the {measure} differ from overall{positive}?"
            if self.metric == "calibration":
                against, test = "predicted", "the exact binomial test"
                text = f"Where does the rate of {self._event()} differ from its prediction?"
        if self.is_mean:
            test = "Hoeffding's bound on the mean, with the top 1% of values capped"
        if self.weights is not None:
            test += ", on effective sample sizes"
        unit = "number" if self.is_mean else "share"
        return {"text": text, "measure": measure, "unit": unit, "against": against, "test": test}

    def _name(self) -> str:
        return spoken_name(str(self.target or self.y_true or self.y_pred))

    def _event(self) -> str:
        return f"{self._name()} = {show(self.event)}"

    def to_dict(self) -> dict[str, Any]:
        reference: Any = self.reference
        if isinstance(reference, Mapping):
            reference = {
                column: [[_saved(value), float(share)] for value, share in shares.items()]
                for column, shares in reference.items()
            }
        arrays = set(map(array_name, ROLES))
        return {
            "job": self.job,
            **self.words(),
            **{role: getattr(self, role) for role in ROLES},
            "event": _saved(self.event),
            "other_label": _saved(self.other_label),
            "reference": "independent" if self.is_product and reference is None else reference,
            "metric": self.metric,
            "population": self._population(arrays),
            "required": [name for name in self.outcomes if name not in arrays],
        }

    def _population(self, arrays: set[str]) -> list[dict[str, Any]] | None:
        """Conditions that select the rows that the metric covers, or None if none can."""
        if self.metric not in CONDITIONAL:
            return []
        role, positive = CONDITIONAL[self.metric]
        name, label = getattr(self, role), self.event if positive else self.other_label
        return None if name in arrays or label is None else [Equals(name, label).to_dict()]

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Question":
        reference = None if saved["reference"] == "independent" else saved["reference"]
        if isinstance(reference, Mapping):
            reference = {
                column: {_restored(value): share for value, share in pairs}
                for column, pairs in reference.items()
            }
        return cls(
            saved["job"],
            event=_restored(saved["event"]),
            other_label=_restored(saved["other_label"]),
            reference=reference,
            metric=None if saved["metric"] is None else metric_named(saved["metric"]),
            **{role: saved[role] for role in ROLES},
        )


def _saved(value: Any) -> Any:
    """A value as JSON has it, or with its type if JSON lacks that."""
    saved = Equals("", value).to_dict()
    return {"value": saved["value"], "type": saved["type"]} if "type" in saved else saved["value"]


def _restored(saved: Any) -> Any:
    if not isinstance(saved, Mapping):
        return saved
    condition: Any = condition_from_dict({"column": "", **saved})
    return condition.value
