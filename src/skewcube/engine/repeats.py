"""The values that repeat in each column, with more passes only where the survey forgot some."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

from skewcube.columns.fields import Field
from skewcube.columns.fine import repeated_values
from skewcube.columns.layout import CategoryColumn
from skewcube.columns.plan import pool
from skewcube.columns.repeats import Hashes, count_candidates, is_exact
from skewcube.engine.feed import merged
from skewcube.engine.prepare import Passes, Surveyed
from skewcube.io.load import Table
from skewcube.runtime.threads import parallel_map


def repeated_columns(surveyed: Surveyed, labels: Collection[str]) -> dict[str, CategoryColumn]:
    """For each of these surveyed fields that has some, a column of its `repeated_values`."""
    fields: dict[str, Field] = {}
    summaries: dict[str, Any] = {}
    for index, field in enumerate(surveyed.fields):
        if field.label not in labels or field.kind == "list" or field.decimals is not None:
            continue
        pooled = pool(surveyed.summaries(index))
        if _has_names(field, pooled):
            fields[field.label] = field
            if surveyed.question.weights is None and is_exact(field, pooled):
                summaries[field.label] = pooled
    unsure = {label: field for label, field in fields.items() if label not in summaries}
    hashes = _fold(surveyed, {label: partial(Hashes.of, own) for label, own in unsure.items()})
    counters = {
        label: partial(count_candidates, unsure[label], candidates)
        for label, own in hashes.items()
        if len(candidates := own.candidates())
    }
    for label, counted in _fold(surveyed, counters).items():
        summaries[label] = counted.without_rare(hashes[label].least)
    return {
        label: column
        for label, field in fields.items()
        if label in summaries and (column := repeated_values(field, [summaries[label]]))
    }


def _has_names(field: Field, summary: Any) -> bool:
    """Whether there are values, and no date among them lies outside the years 1 to 9999."""
    try:
        if field.kind == "date" and summary.present:
            field.value_at(summary.lows[0].item()), field.value_at(summary.highs[-1].item())
    except OverflowError:
        return False
    return summary.present > 0


@dataclass(frozen=True)
class _Summaries:
    """A summary for each label, or none if the batch had no rows that count."""

    each: dict[str, Any]

    def merge(self, other: _Summaries) -> _Summaries:
        both = {key: own.merge(other.each[key]) for key, own in self.each.items() if other.each}
        return _Summaries(both or self.each or other.each)


def _fold(surveyed: Surveyed, jobs: Mapping[str, Callable[..., Any]]) -> dict[str, Any]:
    if not jobs:
        return {}
    summarise = partial(_summarise, surveyed.passes, jobs)
    return surveyed.feed.fold(summarise, "Counting values").each


def _summarise(passes: Passes, jobs: Mapping[str, Any], table: Table, side: int) -> _Summaries:
    def of(piece: Any) -> _Summaries:
        done = parallel_map(
            lambda job: job(piece.cells, piece.counts), [*jobs.values()], passes.threads
        )
        return _Summaries(dict(zip(jobs, done, strict=True)))

    return reduce(merged, map(of, passes.split(table, side)[0]), _Summaries({}))
