"""The fairness audit's one call."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations
from math import inf
from numbers import Integral
from time import monotonic
from typing import Any

import numpy as np

from skewcube.columns.fields import Field
from skewcube.disparity.contexts import ContextSearch
from skewcube.disparity.criteria import Criterion, criteria
from skewcube.disparity.families import Family, Level, Standing
from skewcube.disparity.parting import partings
from skewcube.disparity.tally import CASE, ROWS, Tallier, Tally
from skewcube.engine.encoded import Encoded
from skewcube.engine.inputs import named_roles, opened
from skewcube.engine.prepare import plan_search
from skewcube.engine.selection import Selection
from skewcube.engine.units import require_several
from skewcube.errors import OptionError, choices
from skewcube.measures.decisions import Decisions
from skewcube.measures.events import as_event, event_words
from skewcube.measures.four_fifths import TABLE_SHARE
from skewcube.measures.metrics import METRICS
from skewcube.measures.names import spoken_name
from skewcube.options import (
    ColumnOptions,
    Options,
    Resources,
    RowOptions,
    require_known,
    with_options,
    yes_or_no,
)
from skewcube.results.fairness import Fairness
from skewcube.results.schema import FORMAT
from skewcube.results.units import saved_units
from skewcube.runtime.arguments import real
from skewcube.runtime.arrays import is_many
from skewcube.runtime.deadline import deadline_after

_MOST_GROUPS = 6
# A longer list is taken for a column's values.
_MOST_NAMES = 64


@with_options
def fairness(
    data: Any,
    y_pred: Any = None,
    y_true: Any = None,
    groups: Any = None,
    against: Mapping[str, Any] | None = None,
    control: Any = None,
    metrics: Any = None,
    event: Any = None,
    *,
    adverse: bool | None = None,
    threshold: float | None = None,
    contexts: bool = True,
    **options: Any,
) -> Fairness:
    """Set every protected group, and every intersection, against a reference group.

    >>> hired = [1] * 300 + [0] * 200 + [1] * 210 + [0] * 290
    >>> table = {"sex": ["Male"] * 500 + ["Female"] * 500, "hired": hired}
    >>> result = fairness(table, y_pred="hired", groups="sex")
    >>> result.table.filter("flagged").select("group", "ratio").rows()
    [('sex = Female', 0.7)]

    Args:
        data: A table, as in `find`.
        y_pred: The decisions, or scores: a column's name or an array.
        y_true: Likewise the truth, which the error rates need.
        groups: The protected columns. Numbers are cut into bins.
        against: The reference of some columns, as {"race": "White"}. By default it is the
            best-off group that is large enough.
        control: Columns in which rows must be alike to be compared.
        metrics: By default the selection rate, and with a truth the false positive and false
            negative rates too. Any of `audit`'s rates may be named.
        event: The positive class, or a list of them. By default 1, true, yes or approved.
        adverse: Whether being selected is a harm, as with a high risk. By default it is a benefit,
            unless the column has a name such as deny or risk.
        threshold: A score above this counts as selected. By default, the median.
        contexts: Whether to search the other columns for where a gap is wider.
    """
    started = monotonic()
    require_known("fairness", options)
    adverse = adverse if adverse is None else yes_or_no("adverse", adverse)
    contexts, settings = yes_or_no("contexts", contexts), Options.among(options)
    protected, controlled = _names("groups", groups), _names("control", control)
    if y_pred is None or not protected:
        raise OptionError("fairness needs y_pred, and the protected columns as groups.")
    if settings.direction != "both":
        raise OptionError("fairness knows each metric's harmful side, so it takes no direction.")
    roles = {"y_true": y_true, "y_pred": y_pred} | vars(RowOptions.among(options))
    names, arrays = named_roles(roles, 1)
    if threshold is not None:
        threshold = real("threshold", threshold, least=-inf)
    asked = Decisions(**names, event=as_event(event), threshold=threshold)
    _check_roles(asked, protected, controlled, against)
    selection = Selection.of(**vars(ColumnOptions.among(options)), parts=settings.sharpen)
    wider = _including(selection, protected + controlled)
    inputs = (asked, arrays, wider.includes, Resources.among(options))
    with opened([data], *inputs, bool(wider.exclude) or wider.columns is not None) as (bound, feed):
        for name in protected + controlled:
            Field.of(feed.samples[0], name)
        surveyed, layout, _ = plan_search(feed, bound, wider, settings.min_support)
        units = Encoded.of(surveyed, layout).units if surveyed.guesses else []
        require_several(units)
        question: Any = surveyed.question
        adverse = question.sounds_adverse if adverse is None else adverse
        chosen = criteria(metrics, y_true is not None, adverse)
        parts = partings(surveyed, selection, protected, controlled)
        tallier = Tallier(question, *parts, [(own.grouping, own.slots) for own in units])
        named = {
            own.name: own.code_of(value)
            for own in tallier.groups
            for name, value in (against or {}).items()
            if str(name) == own.name
        }
        (tallies,) = feed.fold(partial(tallier.count, [()]), "Counting groups").contexts
        standings = [
            Standing(Family(tallier, tallies, places, criterion), named)
            for criterion in chosen
            for size in range(len(protected))
            for places in combinations(range(len(protected)), size + 1)
        ]
        tested = sum(bool(own.gaps) for own in standings)
        level = Level(settings.alpha, TABLE_SHARE / max(tested, 1))
        others = [
            own
            for own in layout.columns
            if contexts and own.field.name not in protected and selection.includes(own.field.name)
        ]
        search = ContextSearch(surveyed, tallier, others, settings, options.keys())
        found, stops = search.run(standings, deadline_after(started, settings.time_limit))
    saved: Any = {
        "format": FORMAT,
        "job": "fairness",
        "rows": round(surveyed.totals[0].rows),
        **_described(question, chosen),
        "adverse": adverse,
        "groups": protected,
        "against": list(named),
        "control": controlled,
        "alpha": settings.alpha,
        "units": [saved_units(own) for own in units],
        "searched": list(dict.fromkeys(own.field.name for own in others)),
        "complete": not stops,
        "notes": [*surveyed.notes, *_notes(question, tallies[0]), *stops],
        "table": [row for own in standings for row in own.table(level)],
        "findings": found,
    }
    return Fairness(saved)


def _names(role: str, given: Any) -> list[str]:
    listed = list(given) if is_many(given) else [] if given is None else [given]
    if len(listed) > _MOST_NAMES or not all(isinstance(own, str | Integral) for own in listed):
        raise OptionError(f"{role} is a column's name, or a list of names. It takes no values.")
    return list(dict.fromkeys(map(str, listed)))


def _check_roles(question: Decisions, groups: list[str], control: list[str], against: Any) -> None:
    if len(groups) > _MOST_GROUPS:
        raise OptionError(
            f"groups names {len(groups):,} columns. Every intersection is listed, so the limit is "
            f"{_MOST_GROUPS}. To search many columns, use audit."
        )
    roles = {own: role for role, own in question.roles.items()}
    for role, names in (("a group", groups), ("a control", control)):
        for name in names:
            if name in roles:
                raise OptionError(f"Column {name!r} cannot be both {roles[name]} and {role}.")
            roles[name] = role
    if not isinstance(against, Mapping | None):
        raise OptionError(f"against maps a column to a value, as {{{groups[0]!r}: {against!r}}}.")
    for name in against or ():
        if str(name) not in groups:
            raise OptionError(f"against names {name!r}, which is no group. {choices(name, groups)}")


def _including(selection: Selection, names: list[str]) -> Selection:
    return replace(
        selection,
        columns=None if selection.columns is None else (*selection.columns, *names),
        exclude=tuple(own for own in selection.exclude if own not in names),
    )


def _described(question: Decisions, chosen: list[Criterion]) -> dict[str, Any]:
    """What counts as selected and as positive, and the metrics, in the words that reports use."""
    name, threshold = spoken_name(question.y_pred), question.threshold
    if threshold is None:
        selected = event_words(name, question.event)
    else:
        selected = f"{name} > {threshold:.12g}" + " (the median)" * question.is_median
    words = {"selection_rate": "scoring rate"} if question.is_median else {}
    return {
        "selected": selected,
        "positive": question.y_true and event_words(spoken_name(question.y_true), question.event),
        "threshold": threshold,
        "weights": question.weights and spoken_name(question.weights),
        "metrics": [
            {"name": name, "words": words.get(name, METRICS[name].words), "harm": sign < 0}
            for name, sign in chosen
        ],
    }


def _notes(question: Decisions, tally: Tally) -> Iterator[str]:
    if rows := tally.sums[ROWS, tally.keys[CASE] >= 4].sum():
        name = spoken_name(str(question.y_true))
        yield f"{name} is missing in {rows:,.0f} of the rows, which only the selection rate counts."
    if len(np.unique(tally.keys[CASE] % 2)) == 1:
        advice = " To cut the scores elsewhere, set threshold." * (question.threshold is not None)
        yield f"Every row has the same decision, so no group can differ.{advice}"
