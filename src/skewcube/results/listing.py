"""A search's findings as arrays, turned into objects only when they are looked at."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from math import exp, log
from typing import Any

import numpy as np

from skewcube.columns.conditions import Condition
from skewcube.columns.fields import Field
from skewcube.engine.prepare import Surveyed
from skewcube.engine.unassessed import unassessed
from skewcube.measures.arms import Periods
from skewcube.measures.intervals import Z95, picked_reach
from skewcube.results.arms import lead_parts, overall_arms
from skewcube.results.finding import Finding, Score, Subgroup, parent_subsets
from skewcube.results.numbers import intervals_of, scores_of
from skewcube.results.pairs import HeatMaps
from skewcube.results.schema import FORMAT, Header
from skewcube.results.story import saved_story
from skewcube.results.units import saved_units
from skewcube.search.examiner import worst_on_sums
from skewcube.search.found import Found, spans
from skewcube.search.leads import rank
from skewcube.search.ledger import Ledger
from skewcube.search.run import Outcome
from skewcube.search.singles import add_singles
from skewcube.search.space import Space
from skewcube.search.story import tell

_BUILT_AT_ONCE = 64


class Listing(Sequence[Finding]):
    """The findings of a search in their order. It keeps no rows."""

    def __init__(
        self, surveyed: Surveyed, space: Space, outcome: Outcome, skipped: dict[str, str]
    ) -> None:
        encoded, question = space.encoded, surveyed.question
        ledger, sharpening = Ledger.of(space, outcome), space.options.sharpen and not outcome.stop
        if sharpening and question.has_outcome:
            add_singles(ledger)
        self._story = None
        if question.tells_story:
            self._ranking, story = tell(ledger, sharpening)
            self._story = saved_story(story, self._ranking, surveyed, encoded.layout)
        else:
            self._ranking = rank(ledger, sharpening)
        self._lead_parts = lead_parts(ledger, self._ranking.order[: self._ranking.leads].tolist())
        self._arms = overall_arms(ledger.examiner, self._lead_parts)
        self._outcome, self._entries = outcome, ledger.entries
        self._units = [saved_units(own) for own in encoded.units]
        order = self._ranking.order
        self._pairs = HeatMaps(space, outcome.found.cubes[order[order < len(outcome.found.cubes)]])
        self._layout, self._runs, self._options = encoded.layout, space.runs, space.options
        self._measure, self._rule = encoded.measure, encoded.measure.rule_for(space.options)
        self._cubes, self._column_conditions = space.cubes, space.column_conditions
        self._running = encoded.running
        self._skipped, self._notes = skipped, surveyed.notes
        self._unassessed = unassessed(surveyed, encoded.layout, space.options)
        self._rows = [round(own.rows) for own in surveyed.totals]
        sample = surveyed.feed.samples[0]
        names = sample.frame.columns
        # Where names differ in case alone, a filter in SQL needs them all, in their order.
        if len(set(map(str.lower, names))) == len(names):
            names = [name for name in question.to_dict()["required"] if name in sample.dtypes]
        self._dtypes = {name: _type_name(Field.of(sample, name)) for name in names}
        self._built: dict[int, list[Finding]] = {}
        self._conditions = dict(enumerate(ledger.conditions, len(space.runs)))
        self._parents: dict[tuple[int, ...], Subgroup] = {}

    def __len__(self) -> int:
        return len(self._ranking.order)

    def __getitem__(self, index: Any) -> Any:
        places = range(len(self))[index]
        if isinstance(places, range):
            return [self[place] for place in places]
        page, place = divmod(places, _BUILT_AT_ONCE)
        if page not in self._built:
            self._built[page] = list(self._build(page * _BUILT_AT_ONCE))
        return self._built[page][place]

    @cached_property
    def _ends(self) -> np.ndarray:
        return self._entries.found.ends

    def _build(self, first: int) -> Iterator[Finding]:
        found, options, ranking = self._entries.found, self._options, self._ranking
        chosen = ranking.order[first : first + _BUILT_AT_ONCE]
        cubes = [tuple(name for name in cube if name >= 0) for cube in found.cubes[chosen].tolist()]
        subsets = 1 << (found.cubes[chosen] >= 0).sum(axis=1)
        page = Found(found.cubes[chosen], found.sums[spans(self._ends[chosen] - subsets, subsets)])
        measure, entries, sums = self._measure, self._entries, page.own
        signs, log_ps = measure.signs(sums), entries.log_p[chosen]
        if np.isnan(log_ps).any():
            log_ps = np.where(np.isnan(log_ps), worst_on_sums(self._rule, page, signs), log_ps)
        penalties, near = entries.penalties[chosen], np.full(len(chosen), Z95)
        if options.alpha is not None:
            leads = slice(max(ranking.leads - first, 0))
            near[leads] = picked_reach(log_ps[leads], log(options.alpha) - penalties[leads])
        factors, units = entries.factors[chosen], entries.units[chosen].tolist()
        intervals = intervals_of(measure, sums, factors, signs * near)
        scores, start, log_ps = scores_of(measure, page.sums), 0, (log_ps + penalties).tolist()
        parts: list[Any] = (
            measure.parts(sums) if isinstance(measure, Periods) else [None] * len(sums)
        )
        of_leads = self._lead_parts[first : first + len(sums)]
        parts[: len(of_leads)] = of_leads
        for offset, (cube, log_p) in enumerate(zip(cubes, log_ps, strict=True)):
            size, place = len(cube), first + offset
            parents = tuple(
                self._parent(cube, kept, scores[start + kept]) for kept in parent_subsets(size)
            )
            start += 1 << size
            p_adjusted = options.alpha and min(exp(min(log_p, 0.0)), options.alpha)
            is_lead = place < ranking.leads
            explained_by = None if is_lead else int(ranking.explained_by[place])
            numbers = (
                *scores[start - 1],
                intervals[offset],
                p_adjusted,
                tuple(units[offset]),
                parents,
                is_lead,
                explained_by,
                bool(entries.sharpened[chosen[offset]]),
            )
            arm = measure.question.arm_name
            yield Finding(self._named(cube), *numbers, arm=arm, parts=parts[offset])

    def _parent(self, cube: tuple[int, ...], kept: int, score: Score) -> Subgroup:
        names = tuple(name for position, name in enumerate(cube) if kept >> position & 1)
        if names not in self._parents:
            self._parents[names] = Subgroup(self._named(names), *score)
        return self._parents[names]

    def _named(self, cube: tuple[int, ...]) -> tuple[Condition, ...]:
        for name in cube:
            if name not in self._conditions:
                self._conditions[name] = self._layout.condition(*self._runs[name].tolist())
        return tuple(self._conditions[name] for name in cube)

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
            "depth_finished": outcome.depth if outcome.stop else options.depth,
            "question": measure.to_dict(options.min_skew) | {"dtypes": self._dtypes},
            "overall": overall,
            "arms": self._arms,
            "scale": measure.scale,
            "units": self._units,
            "story": self._story,
            "options": asdict(options),
            "search": outcome.route
            | {
                "cubes": sum(self._cubes[1:]),
                "allows_for_picking": True,
                "cubes_by_depth": self._cubes[1:],
                "columns": [own for own in columns if own["conditions"]],
            },
            "skipped": [{"column": name, "reason": reason} for name, reason in skipped.items()],
            "notes": notes,
            "unassessed": self._unassessed,
            "pairs": self._pairs.to_dicts(self._layout, measure, self._rule, self._running),
        }
        return header


def _type_name(field: Field) -> str:
    return type(field.dtype).__name__
