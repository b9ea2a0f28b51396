"""A subgroup with its numbers, and a finding."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations
from math import factorial, inf, nan
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np

from skewcube.columns.conditions import Condition, describe, values_in
from skewcube.columns.masks import mask_of
from skewcube.io.load import load_table, with_cells_read
from skewcube.io.options import ReadOptions
from skewcube.measures.arms import Parts
from skewcube.measures.measure import Scores
from skewcube.report.records import Facts, as_saved, saved_finding, saved_subgroup

Score = tuple[int, float, float, float, float, float]
Ends = tuple[float, float]
_score: Any = attrgetter(*Scores._fields)
_facts: Any = attrgetter(*Facts._fields)
_saved_score: Any = itemgetter(*Scores._fields)


@dataclass(frozen=True)
class Subgroup:
    """Some conditions and what their rows show. With no rows to score, skew and values are NaN."""

    conditions: tuple[Condition, ...]
    rows: int
    observed: float
    expected: float
    skew: float
    """observed / expected - 1; for a signed outcome, the difference over the scale.

    With two arms it is how far the difference lies from the overall one, over the scale.
    """
    value: float
    """The subgroup's rate, share of rows, or mean."""
    expected_value: float

    def __str__(self) -> str:
        return describe(self.conditions)

    @property
    def baseline_value(self) -> float:
        """With two arms, `expected_value` is the value in the baseline, control or old model."""
        return self.expected_value

    @property
    def difference(self) -> float:
        return self.value - self.expected_value

    def mask(self, data: Any, read: ReadOptions | None = None) -> np.ndarray:
        """For each row of a table, whether it meets the conditions."""
        return rows_meeting(self.conditions, data, read)

    def score(self) -> dict[str, Any]:
        """The numbers as they are saved, with null for what is not finite."""
        saved = saved_subgroup((), *_score(self))
        return {key: saved[key] for key in Scores._fields}

    def to_dict(self) -> dict[str, Any]:
        return saved_subgroup(map(as_saved, self.conditions), *_score(self))


@dataclass(frozen=True)
class Check(Subgroup):
    """A finding's numbers on new rows."""

    interval: Ends | None
    p_adjusted: float | None
    units: tuple[int, ...]
    verdict: str
    """One of "holds", "weaker", "not confirmed", "reversed" and "no rows"."""

    @property
    def holds(self) -> bool:
        return self.verdict == "holds"

    def to_dict(self) -> dict[str, Any]:
        interval = self.interval and list(self.interval)
        tested = {"interval": interval, "p_adjusted": self.p_adjusted, "units": list(self.units)}
        return self.score() | tested | {"holds": self.holds, "verdict": self.verdict}


@dataclass(frozen=True)
class Tested(Subgroup):
    """A subgroup beside its parents."""

    interval: Ends | None
    """The 95% confidence interval of `value`, or with two arms of `difference`."""
    p_adjusted: float | None
    units: tuple[int, ...]
    """How many units it rests on, for each grouping that the search was tested across."""
    parents: tuple[Subgroup, ...] = field(repr=False)
    """What is left by dropping conditions: the nearest first, the whole table last."""

    @property
    def contributions(self) -> dict[Condition, float]:
        """Each condition's part of the skew: its mean effect over all orders of adding them.

        These Shapley values add up to the skew, less the whole table's.
        """
        skews = {frozenset(own.conditions): own.skew for own in (self, *self.parents)}
        size = len(self.conditions)
        return {
            condition: sum(
                factorial(len(others))
                * factorial(size - len(others) - 1)
                / factorial(size)
                * (skews[others | {condition}] - skew)
                for others, skew in skews.items()
                if condition not in others
            )
            for condition in self.conditions
        }


@dataclass(frozen=True)
class Finding(Tested):
    """A subgroup that is large, skewed, minimal, real, and no restatement of another."""

    lead: bool
    explained_by: int | None
    """The place in the list of the lead with the largest part in its gap; None for a lead."""
    sharpened: bool
    """Whether it lies off the grid: one rare value, an exact cut, or a set of values."""
    check: Check | None = None
    arm: Any = None
    """With two arms, the one that is set against the baseline."""
    parts: Parts | None = None
    """In the change of a metric. A lead's leave out the rows of earlier leads."""

    @property
    def kind(self) -> str | None:
        """In the change of a metric: "rate" if its own value moved, "mix" if its share did."""
        return None if self.parts is None else self.parts.kind

    @property
    def contribution(self) -> float | None:
        """Its part of the change in a metric. The leads' and a remainder add up to that change."""
        return None if self.parts is None else self.parts.contribution

    def to_dict(self) -> dict[str, Any]:
        conditions, parents = map(as_saved, self.conditions), map(as_saved, self.parents)
        facts = _facts(self)
        return saved_finding(conditions, *_score(self), *facts[:3], parents, *facts[3:])


def rows_meeting(
    conditions: tuple[Condition, ...], data: Any, read: ReadOptions | None
) -> np.ndarray:
    names = {condition.column for condition in conditions}
    # Other libraries leave a file's dates as text, and numbers that have a word among them.
    typed = {own.column for own in conditions if not all(type(v) is str for v in values_in(own))}
    table = with_cells_read(load_table(data, read, names.__contains__), typed, read)
    return mask_of(conditions, table)


def restored_score(saved: Mapping[str, Any]) -> Score:
    """The inverse of `Subgroup.score`."""
    if None not in (score := _saved_score(saved)):
        return score
    skew, value, expected_value = (nan if own is None else own for own in score[3:])
    endless = saved["observed"] and saved["expected_value"] is not None
    skew = inf if saved["skew"] is None and endless else skew
    return saved["rows"], saved["observed"], saved["expected"], skew, value, expected_value


@cache
def parent_subsets(size: int) -> list[int]:
    """The parents of a cube, each as a bit for every condition that it keeps, the nearest first."""
    return [
        sum(1 << position for position in kept)
        for count in reversed(range(size))
        for kept in combinations(range(size), count)
    ]
