"""A search's findings as arrays, with all that their header tells."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from math import inf, log
from typing import Any

import numpy as np

from skewcube.columns.conditions import Condition
from skewcube.columns.fields import Field
from skewcube.engine.prepare import Surveyed
from skewcube.engine.unassessed import unassessed
from skewcube.measures.arms import Periods
from skewcube.measures.intervals import Z95, picked_reach
from skewcube.measures.trials import distinct_cubes
from skewcube.report.records import Facts, Records, Runs
from skewcube.results.arms import lead_parts, overall_arms
from skewcube.results.built import Built, objects_of
from skewcube.results.finding import Finding, Subgroup, parent_subsets
from skewcube.results.numbers import intervals_of, scores_of
from skewcube.results.pairs import HeatMaps
from skewcube.results.schema import FORMAT, Header
from skewcube.results.story import saved_story
from skewcube.results.units import saved_units
from skewcube.runtime.deadline import Stopped, until
from skewcube.search.examiner import worst_on_sums
from skewcube.search.found import Found
from skewcube.search.leads import Ranking, rank
from skewcube.search.ledger import Entries, Ledger
from skewcube.search.run import Outcome
from skewcube.search.singles import add_singles
from skewcube.search.space import Space
from skewcube.search.story import Story, tell


class Listing(Built):
    """The findings of a search in their order. It keeps no rows."""

    def __init__(
        self,
        surveyed: Surveyed,
        space: Space,
        outcome: Outcome,
        skipped: dict[str, str],
        deadline: float = inf,
    ) -> None:
        super().__init__()
        encoded, question = space.encoded, surveyed.question
        grid, sharpening = Entries.of(space, outcome), space.options.sharpen and not outcome.stop
        try:
            with until(deadline if sharpening and question.can_be_sharpened else inf):
                self._ranking, story = _ranked(ledger := Ledger(space, grid), sharpening)
        except Stopped as stop:
            outcome, sharpening = replace(outcome, stop=str(stop)), False
            self._ranking, story = _ranked(ledger := Ledger(space, grid), sharpening)
        self._lists_rare_values = sharpening and question.has_outcome and not space.support_is_given
        self._story = story and saved_story(story, self._ranking, surveyed, encoded.layout)
        self._lead_parts = lead_parts(ledger, self._ranking.order[: self._ranking.leads].tolist())
        self._arms = overall_arms(space.examiner, self._lead_parts)
        self._outcome, self._entries = outcome, ledger.entries
        self._units = [saved_units(own) for own in encoded.units]
        order = self._ranking.order
        self._pairs = HeatMaps(space, outcome.found.cubes[order[order < len(outcome.found.cubes)]])
        self._layout, self._runs, self._options = encoded.layout, space.runs, space.options
        self._measure, self._rule = encoded.measure, encoded.measure.rule_for(space.options)
        self._cubes, self._column_conditions = space.cubes, space.column_conditions
        self._depth = outcome.depth if outcome.depth < space.depth else space.options.depth
        self._running = encoded.running
        self._skipped, self._notes = skipped, surveyed.notes
        self._changes = list(map(asdict, surveyed.changes))
        self._unassessed = unassessed(surveyed, encoded.layout, space.options)
        self._rows = [round(own.rows) for own in surveyed.totals]
        sample = surveyed.feed.samples[0]
        names = sample.frame.columns
        # Where names differ in case alone, a filter in SQL needs them all, in their order.
        if len(set(map(str.lower, names))) == len(names):
            names = [name for name in question.to_dict()["required"] if name in sample.dtypes]
        self._dtypes = {name: _type_name(Field.of(sample, name)) for name in names}
        self._conditions = dict(enumerate(ledger.conditions, len(space.runs)))

    def __len__(self) -> int:
        return len(self._ranking.order)

    @property
    def stop(self) -> str | None:
        """The limit that ended the work early, if one did."""
        return self._outcome.stop

    @property
    def records(self) -> Records:
        return self._records(0, len(self))

    def _build(self, first: int, end: int) -> Iterator[Finding]:
        return objects_of(self._records(first, end), slice(None))

    def _records(self, first: int, end: int) -> Records:
        options, ranking, measure = self._options, self._ranking, self._measure
        entries = self._entries.take(ranking.order[first:end])
        found, log_ps, count = entries.found, entries.log_p, len(entries)
        sums, leads = found.own, min(max(ranking.leads - first, 0), count)
        signs, near = measure.signs(sums), np.full(count, Z95)
        if np.isnan(log_ps).any():
            log_ps = np.where(np.isnan(log_ps), worst_on_sums(self._rule, found, signs), log_ps)
        adjusted: list[Any] = [None] * count
        if options.alpha is not None:
            bars = log(options.alpha) - entries.penalties[:leads]
            near[:leads] = picked_reach(log_ps[:leads], bars)
            adjusted = (
                np.exp((log_ps + entries.penalties).clip(max=0)).clip(max=options.alpha).tolist()
            )
        parts: list[Any] = measure.parts(sums) if isinstance(measure, Periods) else [None] * count
        parts[: len(self._lead_parts[first:end])] = self._lead_parts[first:end]
        facts = Facts(
            intervals_of(measure, sums, entries.factors, signs * near),
            adjusted,
            list(map(tuple, entries.units.tolist())),
            (np.arange(count) < leads).tolist(),
            [None] * leads + ranking.explained_by[first + leads : end].tolist(),
            entries.sharpened.tolist(),
            [None] * count,
            [measure.question.arm_name] * count,
            parts,
        )
        parents, shared, around = _parents_of(found)
        cubes = np.concatenate([found.cubes, shared])
        names, conditions = Runs(cubes[cubes >= 0], (cubes >= 0).sum(axis=1)).distinct()
        scores = measure.scores(np.concatenate([sums, around]))
        return Records.of(
            list(map(self._condition, conditions.tolist())), names, scores, parents, facts
        )

    def _condition(self, name: int) -> Condition:
        if name not in self._conditions:
            self._conditions[name] = self._layout.condition(*self._runs[name].tolist())
        return self._conditions[name]

    def header(self) -> Header:
        """All that is saved but the findings themselves."""
        outcome, options, measure = self._outcome, self._options, self._measure
        overall = Subgroup((), *scores_of(measure, measure.whole[None])[0]).score()
        notes = [*self._notes, *measure.notes(options.min_skew)]
        if outcome.stop:
            notes.append(f"The search stopped because {outcome.stop}.")
        columns = [
            {
                "column": own.field.name,
                "kind": own.field.kind,
                "dtype": _type_name(own.field),
                "conditions": count,
                **own.details(),
            }
            for own, count in zip(self._layout.columns, self._column_conditions, strict=True)
        ]
        searched = {own["column"] for own in columns if own["conditions"]}
        skipped = self._skipped | {
            own["column"]: "no condition on it reaches min_support"
            for own in columns
            if own["column"] not in searched
        }
        header: Any = {
            "format": FORMAT,
            **dict(zip(("rows", "baseline_rows"), self._rows, strict=False)),
            "complete": outcome.stop is None,
            "depth_finished": self._depth,
            "question": measure.to_dict(options.min_skew) | {"dtypes": self._dtypes},
            "overall": overall,
            "arms": self._arms,
            "scale": measure.scale,
            "units": self._units,
            "story": self._story,
            "options": asdict(options),
            "search": outcome.route
            | {
                "cubes": sum(self._cubes[1 : None if outcome.stop else self._depth + 1]),
                "allows_for_picking": True,
                "lists_rare_values": self._lists_rare_values,
                "cubes_by_depth": self._cubes[1:],
                "columns": [own for own in columns if own["conditions"]],
            },
            "changes": self._changes,
            "skipped": [{"column": name, "reason": reason} for name, reason in skipped.items()],
            "notes": notes,
            "unassessed": self._unassessed,
            "pairs": self._pairs.to_dicts(self._layout, measure, self._rule, self._running),
        }
        return header


def _ranked(ledger: Ledger, sharpening: bool) -> tuple[Ranking, Story | None]:
    question = ledger.space.encoded.measure.question
    if sharpening and question.has_outcome:
        add_singles(ledger)
    return tell(ledger, sharpening) if question.tells_story else (rank(ledger, sharpening), None)


def _parents_of(found: Found) -> tuple[Runs, np.ndarray, np.ndarray]:
    """Each finding's parents, the nearest first, among the distinct ones; their cubes and sums."""
    sizes = found.sizes
    lengths = (1 << sizes) - 1
    kept, starts = np.empty(lengths.sum(), np.int64), lengths.cumsum() - lengths
    for size in np.flatnonzero(np.bincount(sizes)).tolist():
        subsets = parent_subsets(size)
        kept[starts[sizes == size, None] + np.arange(len(subsets))] = subsets
    owners = np.repeat(np.arange(len(sizes)), lengths)
    cubes, sums = found.parents(owners, kept)
    firsts, sources = distinct_cubes(cubes)
    return Runs(sources, lengths), cubes[firsts], found.sums.take(sums[firsts], axis=0)


def _type_name(field: Field) -> str:
    return type(field.dtype).__name__
