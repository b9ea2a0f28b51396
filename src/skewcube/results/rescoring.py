"""Scoring given cubes, and their parents, on any rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import combinations
from typing import Any

import numpy as np

from skewcube.columns.conditions import Condition
from skewcube.columns.fields import Field
from skewcube.columns.layout import Layout
from skewcube.columns.masks import layout_for
from skewcube.columns.plan import with_reference
from skewcube.engine.cubes import Cubes
from skewcube.engine.encoded import Encoded, against
from skewcube.engine.feed import Feed, merged
from skewcube.engine.inputs import Resources, open_feed
from skewcube.engine.prepare import Surveyed
from skewcube.errors import InputError, OptionError
from skewcube.kernels.judge.scores import log_p_values
from skewcube.kernels.measures.rule import BINOMIAL, FISHER
from skewcube.measures.labels import (
    Labels,
    check_event,
    check_labels,
    label_columns,
    target_counts,
)
from skewcube.measures.question import ROLES, Question, array_name
from skewcube.results.numbers import Scorer
from skewcube.search.options import Options
from skewcube.search.space import with_thresholds

Cube = tuple[Condition, ...]


def reopen(
    header: Mapping[str, Any], data: Any, wanted: Callable[[str], bool], arguments: dict[str, Any]
) -> tuple[Question, Feed]:
    """The saved question, ready to be asked of these columns of another table."""
    question, arguments = Question.from_dict(header["question"]), dict(arguments)
    baseline = arguments.pop("baseline", None)
    roles = {role: arguments.pop(role) for role in ROLES if role in arguments}
    for role in ROLES:
        saved = getattr(question, role)
        if saved == array_name(role) and role not in roles:
            raise OptionError(
                f"The search took {role} as an array, so give {role}= for these rows too."
            )
        if (
            role in roles
            and role not in ("counts", "weights")
            and (saved is None) != (roles[role] is None)
        ):
            raise OptionError(
                f"{role} does not fit the saved question: {header['question']['text']}"
            )
    if baseline is not None and question.job != "compare":
        raise OptionError("Only the findings of a comparison take a baseline.")
    if unknown := sorted(arguments.keys() - Resources.__dataclass_fields__):
        raise OptionError(f"There is no option {unknown[0]!r} here.")
    tables = [data] if baseline is None else [data, baseline]
    return open_feed(tables, question, roles, wanted, Resources(**arguments))


@dataclass(frozen=True)
class Rescored:
    """The sums of some cubes and all their parents. Place 0 is the whole table."""

    places: dict[Cube, int]
    sums: np.ndarray
    scorer: Scorer
    rows: int
    notes: list[str]

    def log_p(self, cubes: Sequence[Cube], signs: Sequence[int], whole_only: bool) -> np.ndarray:
        """Each cube's largest log p-value inside a parent."""
        tests = [
            (index, self.places[cube], self.places[parent], sign)
            for index, (cube, sign) in enumerate(zip(cubes, signs, strict=True))
            for parent in ([()] if whole_only else _subsets(cube)[:-1])
        ]
        owners, *columns = np.array(tests, np.int64).reshape(-1, 4).T.copy()
        each, worst = np.empty(len(tests)), np.full(len(cubes), -np.inf)
        log_p_values(self.scorer.rule, self.sums, *columns, each)
        np.maximum.at(worst, owners, each)
        return worst


def _subsets(cube: Cube) -> list[Cube]:
    return [own for size in range(len(cube) + 1) for own in combinations(cube, size)]


def rescore(
    header: Mapping[str, Any],
    question: Question,
    feed: Feed,
    cubes: Sequence[Cube],
    saved_shares: Mapping[Cube, float],
) -> Rescored:
    """Count the cubes. `saved_shares` holds expected shares of rows from the search.

    Those stand for a uniform or stated reference, and for a baseline that is not given again.
    """
    places = {
        own: place
        for place, own in enumerate(
            dict.fromkeys([(), *(own for cube in cubes for own in _subsets(cube))])
        )
    }
    numbers = {
        cube[0]: number for number, cube in enumerate(own for own in places if len(own) == 1)
    }
    layout, runs = layout_for(list(numbers), feed.samples[0])
    layout_for(list(numbers), feed.samples[-1])  # A baseline must take the conditions too.
    lone = question.job == "compare" and len(feed.sources) == 1
    if lone and (question.weights is not None or not saved_shares.keys() >= places.keys()):
        raise OptionError("This needs the baseline's rows too: give baseline=, or --baseline.")
    if names := label_columns(question):
        seen = check_labels(question, feed.fold(partial(Labels.of, question), "Reading labels"))
        check_event(question.event, Field.of(feed.samples[0], names[0]), set().union(*seen))
    # A reference that the saved shares do not settle is worked out from these rows.
    unsettled = {
        c.column
        for c in numbers
        if question.reference_of(c.column) is not None and (c,) not in saved_shares
    }
    columns = [own for own in layout.columns if own.field.name in unsettled]
    asked = replace(question, job="find") if lone else question
    surveyed = Surveyed.of(feed, asked, [own.field for own in columns], 0.0)
    if question.target is not None and question.event is not None:
        values = target_counts(surveyed.survey.sides[0].outcome)
        check_event(question.event, Field.of(feed.samples[0], question.target), values)
    shared = {
        id(own): with_reference(
            own, reduce(merged, surveyed.summaries(index)), question.reference_of(own.field.name)
        )
        for index, own in enumerate(columns)
    }
    encoded = Encoded.of(surveyed, Layout([shared.get(id(own), own) for own in layout.columns]))
    listed = np.full((len(places), max(1, *map(len, places))), -1, np.int32)
    for cube, place in places.items():
        listed[place, : len(cube)] = [numbers[condition] for condition in cube]
    rule, measure, notes = encoded.rule, encoded.measure, surveyed.notes
    sums = encoded.store.total(Cubes(runs, listed, rule.measures).count)
    if lone:
        current = sums[:, rule.observed]
        baseline = np.rint(
            np.array([saved_shares[cube] for cube in places]) * header["baseline_rows"]
        )
        sums = np.column_stack([current + baseline, current, current])
        measure = replace(measure, question=question, test=FISHER, names=("base", "observed"))
        rule = against(measure.rule(), sums[0])
        notes = [
            *notes,
            "The baseline's shares are the saved ones, which keep some of the search's bias.",
        ]
    elif rule.test == BINOMIAL:
        shares = encoded.single_sums(runs)[:, -1] / rule.total
        for condition, number in numbers.items():
            if question.reference_of(condition.column) is not None:
                shares[number] = saved_shares.get((condition,), shares[number])
        sums[:, -1] = rule.total * np.append(shares, 1.0)[listed].prod(axis=1)
    if not np.isfinite(sums).all():
        raise InputError("The saved findings are damaged: their shares are out of range.")
    rule = with_thresholds(rule, sums[0], Options(**header["options"]))
    return Rescored(
        places, sums, Scorer(measure, rule, sums[0]), round(surveyed.survey.sides[0].rows), notes
    )
