"""Findings as columns, from which their objects, their saved form and their page are all made.

Findings share most of their conditions and parents, so each is held once and named by its place.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from math import isfinite
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np

from skewcube.columns.conditions import Condition
from skewcube.measures.measure import Scores
from skewcube.runtime.arrays import renumbered, spans
from skewcube.runtime.bulk import once_each

as_saved = methodcaller("to_dict")


def saved_subgroup(conditions: Iterable[Any], *score: Any) -> dict[str, Any]:
    """With null for what is not finite."""
    if not isfinite(sum(score)):
        score = tuple(own if isfinite(own) else None for own in score)
    rows, observed, expected, skew, value, expected_value = score
    return {
        "conditions": list(conditions),
        "rows": rows,
        "observed": observed,
        "expected": expected,
        "skew": skew,
        "value": value,
        "expected_value": expected_value,
    }


def saved_finding(*fields: Any) -> dict[str, Any]:
    """From the fields of a `Finding`, whose conditions and parents are in their saved form."""
    saved = saved_subgroup(*fields[:7])
    interval, p_adjusted, units, parents, lead, under, sharpened, check, arm, parts = fields[7:]
    saved["p_adjusted"], saved["units"], saved["lead"] = p_adjusted, list(units), lead
    saved["explained_by"], saved["sharpened"] = under, sharpened
    saved["interval"], saved["parents"] = interval and list(interval), list(parents)
    if arm is not None:
        gap = fields[5] - fields[6]
        saved |= {"arm": arm, "baseline_value": saved["expected_value"]}
        saved["difference"] = gap if isfinite(gap) else None
    if parts:
        saved |= {"contribution": parts.contribution, **parts._asdict()}
    return saved if check is None else saved | {"check": check.to_dict()}


class Runs(NamedTuple):
    """Lists of places, end to end."""

    places: np.ndarray
    lengths: np.ndarray

    @classmethod
    def numbering(
        cls, lists: Sequence[Sequence[Any]], key: Callable[[Any], Any]
    ) -> tuple[Runs, list[Any]]:
        """The lists as places among their distinct items, and those items."""
        items = list(chain.from_iterable(lists))
        firsts: dict[Any, int] = {}
        first = np.fromiter(
            map(firsts.setdefault, map(key, items), range(len(items)), strict=True), np.intp
        )
        places = (first == np.arange(len(items))).cumsum()[first] - 1
        lengths = np.fromiter(map(len, lists), np.intp, len(lists))
        return cls(places, lengths), list(map(items.__getitem__, firsts.values()))

    @property
    def starts(self) -> np.ndarray:
        return self.lengths.cumsum() - self.lengths

    def take(self, chosen: Any) -> Runs:
        lengths = self.lengths[chosen]
        return Runs(self.places[spans(self.starts[chosen], lengths)], lengths)

    def distinct(self) -> tuple[Runs, np.ndarray]:
        """The same lists as places among those that they use, and those."""
        used, places = renumbered(self.places)
        return self._replace(places=places), used

    def tuples(self, make: Callable[[np.ndarray], Iterable[Any]] | None = None) -> Iterator[Any]:
        """Each list, of its places or of what `make` gives for them. It gets each place once."""
        items = self.places
        if make is not None:
            among, used = self.distinct()
            items = np.fromiter(make(used), object, len(used))[among.places]
        ends = [0, *self.lengths.cumsum().tolist()]
        return map(tuple(items.tolist()).__getitem__, map(slice, ends, ends[1:], strict=False))


class Facts(NamedTuple):
    """A list for each field of a `Finding` that is not in `Records` itself."""

    interval: list[Any]
    p_adjusted: list[float | None]
    units: list[tuple[int, ...]]
    lead: list[bool]
    explained_by: list[int | None]
    sharpened: list[bool]
    check: list[Any]
    arm: list[Any]
    parts: list[Any]


@dataclass(frozen=True, eq=False)
class Records(Sequence[dict[str, Any]]):
    """Its items are the saved forms. The subgroups are the findings, then all their parents."""

    conditions: Sequence[Condition]
    cubes: Runs  # For each subgroup, its conditions.
    scores: Scores
    parents: Runs  # For each finding, those subgroups.
    facts: Facts

    @classmethod
    def of(
        cls, conditions: list[Condition], cubes: Runs, scores: Scores, parents: Runs, facts: Facts
    ) -> Records:
        """Here conditions may repeat, and parents are counted from the first."""
        # Equal conditions may still be printed in different ways.
        same, distinct = Runs.numbering([conditions], lambda own: repr(own.to_dict()))
        cubes = cubes._replace(places=same.places[cubes.places])
        parents = parents._replace(places=parents.places + len(parents.lengths))
        return cls(distinct, cubes, scores, parents, facts)

    def __len__(self) -> int:
        return len(self.parents.lengths)

    def __getitem__(self, place: Any) -> Any:
        leads = self.leads
        return leads[place] if 0 <= place < len(leads) else self.saved(slice(place, place + 1))[0]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.saved(slice(None)))

    @cached_property
    def leads(self) -> list[dict[str, Any]]:
        return self.saved(slice([*self.facts.lead, False].index(False)))

    @cached_property
    def own(self) -> Scores:
        """The findings' scores."""
        return Scores(*(own[: len(self)] for own in self.scores))

    @cached_property
    def higher(self) -> int:
        """How many findings are on that side."""
        own = self.own
        tells = np.isfinite(own.skew) & (own.skew != 0)
        return int(np.count_nonzero(np.where(tells, own.skew > 0, own.observed > own.expected)))

    def saved(self, some: slice) -> list[dict[str, Any]]:
        """For readers that change nothing: equal parts are one object."""
        return list(self.made(some, as_saved, saved_subgroup, saved_finding))

    def named(self, subgroups: Any, condition: Callable[[Condition], Any]) -> Iterator[Any]:
        """For each of some subgroups, what is made of its conditions."""
        return self.cubes.take(subgroups).tuples(
            lambda places: (condition(self.conditions[own]) for own in places.tolist())
        )

    def made(
        self,
        some: slice,
        condition: Callable[[Condition], Any],
        subgroup: Callable[..., Any],
        finding: Callable[..., Any],
    ) -> Iterator[Any]:
        """Some findings, made of their fields. Each condition and parent is made once."""
        places = np.arange(len(self))[some]
        conditions = once_each(condition)

        def fields(subgroups: np.ndarray) -> list[Any]:
            scores = (own[subgroups].tolist() for own in self.scores)
            return [self.named(subgroups, conditions), *scores]

        parents = self.parents.take(places).tuples(
            lambda own: map(subgroup, *fields(own), strict=True)
        )
        facts = [own[some] for own in self.facts]
        return map(finding, *fields(places), *facts[:3], parents, *facts[3:], strict=True)
