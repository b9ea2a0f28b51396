"""The result of a fairness audit."""

import json
import os
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import polars as pl

from skewcube.columns.conditions import Condition, condition_from_dict, describe
from skewcube.io.options import ReadOptions
from skewcube.report.fairness import fairness_notebook, fairness_page, fairness_text
from skewcube.report.fairness_words import families
from skewcube.results.fairness_schema import SavedFairness, SavedStanding
from skewcube.results.finding import rows_meeting
from skewcube.runtime.files import write_whole
lazy from skewcube.report.fairness_plot import plot_ratios

_RATIOS = ("ratio", "low", "high", "raw_ratio", "overall_ratio")
_TYPES: dict[str, Any] = {
    **dict.fromkeys(("context", "group", "metric", "reference"), pl.String),
    **dict.fromkeys(("rows", "observed", "compared_rows", "group_rows"), pl.Int64),
    **dict.fromkeys(("flagged", "small", "missing"), pl.Boolean),
}


def _restored(saved: Mapping[str, Any]) -> dict[str, Any]:
    return {key: float(own) if key in _RATIOS and own else own for key, own in saved.items()}


def _frame(rows: Sequence[Mapping[str, Any]], names: Sequence[str]) -> pl.DataFrame:
    schema = {name: _TYPES.get(name, pl.Float64) for name in names}
    return pl.DataFrame({name: [own[name] for own in rows] for name in names}, schema)


@dataclass(frozen=True)
class Context:
    """Conditions under which `group` fares worse against `reference` than it does elsewhere.

    The numbers are those of the table's columns, among the rows that meet the conditions.
    """

    conditions: tuple[Condition, ...]
    group: str
    metric: str
    rows: int
    value: float
    reference: str
    reference_value: float
    ratio: float
    low: float
    high: float
    overall_ratio: float | None
    """The same two groups' ratio over all rows."""
    p_adjusted: float | None
    flagged: bool

    def __str__(self) -> str:
        return describe(self.conditions)

    @property
    def baseline_value(self) -> float:
        """The reference's value, under the name that other findings in two arms give it."""
        return self.reference_value

    @property
    def difference(self) -> float:
        return self.value - self.reference_value

    def mask(self, data: Any, read: ReadOptions | None = None) -> np.ndarray:
        """For each row of a table, whether it meets the conditions."""
        return rows_meeting(self.conditions, data, read)


_CONTEXT_NUMBERS = [own.name for own in fields(Context)][1:]


class Contexts(list[Context]):
    """The contexts in which a gap is wider, the flagged ones first."""

    @property
    def leads(self) -> list[Context]:
        """All of them, since what a lead of the search accounts for is left out."""
        return list(self)

    def to_polars(self) -> pl.DataFrame:
        rows = [vars(own) | {"context": str(own)} for own in self]
        return _frame(rows, ["context", *_CONTEXT_NUMBERS])


class Fairness:
    """Each group against its reference, and the contexts in which a gap is wider.

    It comes from `fairness` or `load`, and holds no rows of the table.
    """

    def __init__(self, saved: SavedFairness) -> None:
        self._saved = saved

    @classmethod
    def from_dict(cls, saved: Any) -> Fairness:
        """The inverse of `to_dict`. A damaged form raises what `results.saved` reports."""
        result = cls(msgspec.convert(saved, SavedFairness))
        json.dumps(saved, allow_nan=False, ensure_ascii=False).encode()
        names = [own["name"] for own in saved["metrics"]]
        if any(list(own) != names for one in families(saved).values() for own in one.values()):
            raise ValueError("a group's metrics are wrong")
        for own in (*saved["table"], *saved["findings"]):
            bounded = {own["low"] is not None, own["high"] is not None}
            if own["metric"] not in names or (bounded != {True} and own["ratio"] is not None):
                raise ValueError("a ratio lacks its metric or its interval")
        result.findings.to_polars()  # It reads every condition.
        return result

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fairness) and self._saved == other._saved

    def __repr__(self) -> str:
        return fairness_text(self._saved, 40, ".table")

    def _repr_html_(self) -> str:
        return fairness_notebook(self._saved)

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for each group and metric. docs/fairness-audit.md describes the columns."""
        names = [name for name in SavedStanding.__annotations__ if name != "columns"]
        return _frame(list(map(_restored, self._saved["table"])), names)

    @cached_property
    def findings(self) -> Contexts:
        """The contexts, among the other columns, in which a gap is wider."""
        return Contexts(
            Context(
                tuple(map(condition_from_dict, own["conditions"])),
                *(own[name] for name in _CONTEXT_NUMBERS),
            )
            for own in map(_restored, self._saved["findings"])
        )

    @property
    def flagged(self) -> bool:
        """Whether any group or context is flagged."""
        return any(own["flagged"] for own in (*self._saved["table"], *self._saved["findings"]))

    @property
    def complete(self) -> bool:
        """False if a limit stopped a search for contexts. The table is always whole."""
        return self._saved["complete"]

    @property
    def notes(self) -> list[str]:
        """What else a reader should know, such as rows that were left out."""
        return list(self._saved["notes"])

    def to_dict(self) -> dict[str, Any]:
        """Everything, as strict JSON data."""
        return {**deepcopy(self._saved)}

    def to_json(self) -> str:
        return json.dumps(self._saved, indent=1, allow_nan=False) + "\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `skewcube.load` reads."""
        write_whole(path, self.to_json())

    def to_html(self, path: str | os.PathLike[str]) -> None:
        """Write the report: one page that works offline, prints, and holds no rows."""
        write_whole(path, fairness_page(self._saved))

    def plot(self, ax: Any = None) -> Any:
        """Draw the ratios against the four-fifths line, and return the Matplotlib axes."""
        return plot_ratios(self._saved, ax)
