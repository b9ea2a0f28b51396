"""Between findings as objects and as columns."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from skewcube.measures.measure import Scores
from skewcube.report.records import Facts, Records, Runs
from skewcube.results.finding import Finding, Subgroup
from skewcube.runtime.bulk import in_bulk

_FIRST_BUILT = 32


class Built(Sequence[Finding]):
    """Findings that become objects only when they are looked at."""

    def __init__(self) -> None:
        self._built: list[Finding] = []

    @property
    @abstractmethod
    def records(self) -> Records:
        """All of them."""

    def _build(self, first: int, end: int) -> Iterator[Finding]:
        return objects_of(self.records, slice(first, end))

    def __getitem__(self, index: Any) -> Any:
        places = range(len(self))[index]
        is_many = isinstance(places, range)
        last = max([-1, *places[:1], *places[-1:]]) if is_many else places
        if (first := len(self._built)) <= last:
            with in_bulk():
                self._built[first:] = self._build(first, max(4 * first, _FIRST_BUILT, last + 1))
        return [self._built[own] for own in places] if is_many else self._built[places]

    def __iter__(self) -> Iterator[Finding]:
        place = 0
        while place < len(self):
            self[place]
            yield from (built := self._built[place:])
            place += len(built)


class Recorded(Built):
    def __init__(self, records: Records) -> None:
        super().__init__()
        self._records = records

    def __len__(self) -> int:
        return len(self._records)

    @property
    def records(self) -> Records:
        return self._records


def objects_of(records: Records, some: slice) -> Iterator[Finding]:
    return records.made(some, lambda own: own, Subgroup, Finding)


def records_of(findings: Sequence[Finding]) -> Records:
    if isinstance(findings, Built):
        return findings.records
    parents, shared = Runs.numbering([own.parents for own in findings], id)
    subgroups = [*findings, *shared]
    cubes, conditions = Runs.numbering([own.conditions for own in subgroups], id)
    return Records.of(
        conditions,
        cubes,
        Scores(*(np.array(list(map(attrgetter(key), subgroups))) for key in Scores._fields)),
        parents,
        Facts(*(list(map(attrgetter(key), findings)) for key in Facts._fields)),
    )
