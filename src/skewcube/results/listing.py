"""A search's findings as arrays, turned into objects only when they are looked at."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from math import exp
from typing import Any

import numpy as np

from skewcube.columns.conditions import Condition
from skewcube.columns.fields import Field
from skewcube.engine.prepare import Surveyed
from skewcube.engine.unassessed import unassessed
from skewcube.kernels.measures.rule import BINOMIAL, CALIBRATION
from skewcube.report.phrases import ratio_text
from skewcube.results.finding import Finding, Score, Subgroup, parent_subsets
from skewcube.results.numbers import Scorer
from skewcube.results.pairs import HeatMaps
from skewcube.search.found import Found
from skewcube.search.leads import rank
from skewcube.search.run import Outcome
from skewcube.search.space import Space, log_multiplier, with_thresholds

FORMAT = 1
_BUILT_AT_ONCE = 64


class Listing(Sequence[Finding]):
    """The findings of a search in their order. It keeps no rows."""

    def __init__(
        self, surveyed: Surveyed, space: Space, outcome: Outcome, skipped: dict[str, str]
    ) -> None:
        encoded = space.encoded
        self._outcome, self._ranking = outcome, rank(space, outcome.found)
        self._pairs = HeatMaps(space, outcome.found.cubes[self._ranking.order])
        self._layout, self._runs, self._options = encoded.layout, space.runs, space.options
        self._scorer = Scorer(
            encoded.measure,
            with_thresholds(encoded.rule, encoded.whole, space.options),
            encoded.whole,
        )
        self._cubes, self._column_conditions = space.cubes, space.column_conditions
        self._running = encoded.running
        self._skipped, self._notes = skipped, surveyed.notes
        self._unassessed = unassessed(surveyed, encoded.layout, space.options.min_support)
        self._rows = [round(side.rows) for _, side in sorted(surveyed.survey.sides.items())]
        sample = surveyed.feed.samples[0]
        names = sample.frame.columns
        # Where names differ in case alone, a filter in SQL needs them all, in their order.
        named = (
            names if len(set(map(str.lower, names))) < len(names) else surveyed.question.outcomes
        )
        self._dtypes = {name: _type_name(Field.of(sample, name)) for name in named}
        self._built: dict[int, list[Finding]] = {}
        self._conditions: dict[int, Condition] = {}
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
        return np.cumsum(1 << self._outcome.found.sizes)

    def _build(self, first: int) -> Iterator[Finding]:
        found, options, ranking = self._outcome.found, self._options, self._ranking
        chosen = ranking.order[first : first + _BUILT_AT_ONCE]
        cubes = [tuple(name for name in cube if name >= 0) for cube in found.cubes[chosen].tolist()]
        ends = self._ends[chosen].tolist()
        sums = np.concatenate(
            [
                found.sums[end - (1 << len(cube)) : end]
                for cube, end in zip(cubes, ends, strict=True)
            ]
        )
        scores, start = self._scorer.scores(sums), 0
        intervals = self._scorer.intervals(found.sums[self._ends[chosen] - 1])
        log_ps = Found(found.cubes[chosen], sums).log_p(self._scorer.rule).tolist()
        for offset, (cube, log_p) in enumerate(zip(cubes, log_ps, strict=True)):
            size, place = len(cube), first + offset
            parents = tuple(
                self._parent(cube, kept, scores[start + kept]) for kept in parent_subsets(size)
            )
            start += 1 << size
            p_adjusted = None
            if options.alpha is not None:
                p_adjusted = min(
                    exp(log_p + log_multiplier(options.depth, self._cubes[size])), options.alpha
                )
            is_lead = place < ranking.leads
            explained_by = None if is_lead else int(ranking.explained_by[place])
            numbers = (
                *scores[start - 1],
                intervals[offset],
                p_adjusted,
                parents,
                is_lead,
                explained_by,
            )
            yield Finding(self._named(cube), *numbers)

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

    def header(self) -> dict[str, Any]:
        """All that is saved but the findings themselves."""
        outcome, options, scorer = self._outcome, self._options, self._scorer
        question = scorer.measure.question
        overall = Subgroup((), *scorer.scores(scorer.whole[None])[0]).score()
        notes = list(self._notes)
        if scorer.rule.test == CALIBRATION and abs(overall["skew"] or 0) >= options.min_skew:
            notes.append(
                f"Over all rows there are {ratio_text(overall)} times the predicted events. "
                "A subgroup is listed only where this does not explain it."
            )
        if scorer.rule.test != BINOMIAL and not overall["observed"]:
            notes.append(
                f"The {question.words()['measure']} is 0 over all rows, so no subgroup can differ."
            )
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
        return {
            "format": FORMAT,
            "rows": self._rows[0],
            **({"baseline_rows": self._rows[1]} if question.job == "compare" else {}),
            "complete": outcome.stop is None,
            "depth_finished": outcome.depth if outcome.stop else options.depth,
            "question": question.to_dict() | {"dtypes": self._dtypes},
            "overall": overall,
            "options": asdict(options),
            "search": outcome.route
            | {
                "cubes": sum(self._cubes[1:]),
                "cubes_by_depth": self._cubes[1:],
                "columns": [own for own in columns if own["conditions"]],
            },
            "skipped": [{"column": name, "reason": reason} for name, reason in skipped.items()],
            "notes": notes,
            "unassessed": self._unassessed,
            "pairs": self._pairs.to_dicts(self._layout, scorer, self._running),
        }


def _type_name(field: Field) -> str:
    return type(field.dtype).__name__
