"""Scoring given cubes, and their parents, on any rows."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from skewcube.columns.conditions import Condition
from skewcube.columns.layout import Layout
from skewcube.columns.masks import layout_for
from skewcube.columns.plan import with_reference
from skewcube.engine.cubes import Cubes
from skewcube.engine.encoded import Encoded
from skewcube.engine.feed import Feed, merged
from skewcube.engine.inputs import named_roles, opened
from skewcube.engine.prepare import Surveyed, own_columns
from skewcube.errors import InputError, OptionError
from skewcube.kernels.measures.rule import Rule
from skewcube.measures.catalogue import saved_question
from skewcube.measures.measure import Measure, Recalled
from skewcube.measures.names import Columns, is_array
from skewcube.measures.question import Question
from skewcube.options import Options, Resources, RowOptions, declared
from skewcube.results.schema import Header
from skewcube.results.units import saved_groupings, saved_guesses
from skewcube.search.examiner import Examiner
from skewcube.search.found import Found

Cube = tuple[Condition, ...]
_OUTCOMES = ("target", "y_true", "y_pred", "per", "expected", "treatment", "baseline")


def reopened(
    header: Header, data: Any, wanted: Callable[[str], bool], arguments: dict[str, Any]
) -> AbstractContextManager[tuple[Question, Feed]]:
    """The saved question, ready to be asked of these columns of another table."""
    question, arguments = saved_question(header["question"]), dict(arguments)
    baseline = None if "baseline" in question.roles else arguments.pop("baseline", None)
    optional = [own.name for own in declared(RowOptions)]
    roles = {role: arguments.pop(role) for role in (*_OUTCOMES, *optional) if role in arguments}
    for role, saved in question.roles.items():
        if isinstance(saved, tuple) and role in roles:
            roles[role] = Columns.among(roles[role])
        if is_array(saved[0] if isinstance(saved, tuple) else saved or "") and role not in roles:
            raise OptionError(
                f"The search took {role} as an array or an expression, so give {role}= for these "
                "rows too."
            )
    for role in roles.keys() - optional:
        if (question.roles.get(role) is None) != (roles[role] is None):
            raise OptionError(
                f"{role} does not fit the saved question: {header['question']['text']}"
            )
    if baseline is not None and len(question.table_names) == 1:
        raise OptionError("Only the findings of a comparison take a baseline.")
    if unknown := sorted(arguments.keys() - Resources.__dataclass_fields__):
        raise OptionError(f"There is no option {unknown[0]!r} here.")
    tables = [data] if baseline is None else [data, baseline]
    names, arrays = named_roles(
        {role: roles[role] for role in roles.keys() & {*question.roles, "unit"}}, len(tables)
    )
    if names.get("groupings") is None:
        names["groupings"] = saved_groupings(header)
    return opened(tables, question.asked_of(names), arrays, wanted, Resources(**arguments))


@dataclass(frozen=True)
class Rescored:
    """Some cubes with the sums of all their parents, on rows that are still open."""

    found: Found
    examiner: Examiner
    rows: int
    notes: list[str]

    @property
    def measure(self) -> Measure:
        return self.examiner.measure

    def without_units(self) -> Rescored:
        return replace(self, examiner=replace(self.examiner, units=()))

    def support(self, header: Header) -> tuple[list[tuple[int, ...]], np.ndarray]:
        """Each cube's units, if they are the search's groupings, and the factor on its variance."""
        units, factors = self.examiner.support(self.found)
        alike = units.shape[1] == len(header["units"])
        return [tuple(own) * alike for own in units.tolist()], factors

    @property
    def rule(self) -> Rule:
        return self.examiner.rule

    def log_p(self, signs: np.ndarray, level: float) -> np.ndarray:
        """Each cube's largest log p-value inside a parent, where its -log p must reach `level`."""
        return self.examiner.worst(self.found, signs, np.full(len(signs), level), exact=True)


def _subsets(cube: Cube) -> list[Cube]:
    """By binary counting, as `Found` holds their sums."""
    return [
        tuple(own for bit, own in enumerate(cube) if kept >> bit & 1)
        for kept in range(1 << len(cube))
    ]


def _with_present_units(
    header: Header, question: Question, feed: Feed
) -> tuple[Question, list[str]]:
    """Units that the search found by itself cannot be asked of rows that lack their columns."""
    found = {tuple(own["columns"]) for own in header["units"] if own["chosen"]}
    absent = [
        own
        for own in question.groupings or ()
        if own.columns in found
        and any(name not in table.dtypes for name in own.columns for table in feed.samples)
    ]
    notes = [
        f"These rows lack {', '.join(own.columns)}, so they were taken as independent in that."
        for own in absent
    ]
    kept = tuple(own for own in question.groupings or () if own not in absent)
    return replace(question, groupings=kept), notes


def rescore(
    header: Header,
    question: Question,
    feed: Feed,
    cubes: Sequence[Cube],
    expected_values: Mapping[Cube, float],
) -> Rescored:
    """Count the cubes. `expected_values` holds those that the search gave.

    They stand for a uniform or stated reference, and for a baseline that is not given again.
    """
    subsets = [own for cube in cubes for own in _subsets(cube)]
    places = {own: place for place, own in enumerate(dict.fromkeys([(), *subsets]))}
    numbers = {own: at for at, own in enumerate(cube[0] for cube in places if len(cube) == 1)}
    question, absent = _with_present_units(header, question, feed)
    sample = own_columns(feed, question)
    layout, runs = layout_for(list(numbers), feed.samples[0])
    layout_for(list(numbers), feed.samples[-1])  # A baseline must take the conditions too.
    question.verify(feed.fold, sample)
    # A reference that the saved shares do not settle is worked out from these rows.
    unsettled = {
        own.column
        for own in numbers
        if question.reference_of(own.column) is not None and (own,) not in expected_values
    }
    columns = [own for own in layout.columns if own.field.name in unsettled]
    surveyed = Surveyed.of(feed, question, [own.field for own in columns], 0.0)
    question.verify_totals(surveyed.pooled, sample)
    shared = {
        id(own): with_reference(
            own, reduce(merged, surveyed.summaries(index)), question.reference_of(own.field.name)
        )
        for index, own in enumerate(columns)
    }
    groupings = question.groupings or ()
    layout = Layout([shared.get(id(own), own) for own in layout.columns], groupings)
    encoded = Encoded.of(replace(surveyed, guesses=saved_guesses(header, groupings)), layout)
    listed = np.full((len(places), max(1, *map(len, places))), -1, np.int32)
    for cube, place in places.items():
        listed[place, : len(cube)] = [numbers[condition] for condition in cube]
    measure = encoded.measure
    sums = encoded.store.total(Cubes(runs, listed, measure.measures).count)
    singles = encoded.single_sums(runs)[:, -1] / max(measure.rule.total, 1e-300)
    shares = dict(zip(numbers, singles.tolist(), strict=True))
    recalled = Recalled(list(places), shares, expected_values, header.get("baseline_rows"))
    notes = surveyed.notes + absent + measure.recall(sums, recalled)
    if not np.isfinite(sums).all():
        raise InputError("The saved findings are damaged: their shares are out of range.")
    encoded = replace(encoded, measure=measure.fitted(sums[0]))
    rule = encoded.measure.rule_for(Options(**header["options"]))
    found = Found(listed[[places[own] for own in cubes]], sums[[places[own] for own in subsets]])
    return Rescored(found, Examiner.of(encoded, runs, rule), round(surveyed.totals[0].rows), notes)
