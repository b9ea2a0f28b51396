"""The ways to ask: find, audit, compare and inspect."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from time import monotonic
from typing import Any

import polars as pl

from skewcube.columns.layout import Layout
from skewcube.engine.detail import with_detail
from skewcube.engine.encoded import Encoded
from skewcube.engine.inputs import named_roles, opened
from skewcube.engine.inspection import inspection
from skewcube.engine.prepare import Surveyed, plan_search
from skewcube.engine.selection import Selection
from skewcube.engine.units import require_several
from skewcube.errors import OptionError
from skewcube.kernels.ahead import compiling_ahead
from skewcube.measures.audits import Audit
from skewcube.measures.drift import Comparison
from skewcube.measures.events import as_event
from skewcube.measures.forecasts import Forecast
from skewcube.measures.metrics import CHANCES, METRICS, metric_named
from skewcube.measures.names import Columns
from skewcube.measures.question import Question
from skewcube.measures.ratios import Ratio
from skewcube.measures.shares import Census
from skewcube.measures.targets import Target
from skewcube.measures.two_arms import (
    RatioChange,
    RatioExperiment,
    Rivals,
    TargetChange,
    TargetExperiment,
)
from skewcube.options import (
    ColumnOptions,
    Options,
    Resources,
    RowOptions,
    require_known,
    with_options,
)
from skewcube.results.arms import joined
from skewcube.results.listing import Listing
from skewcube.results.result import Findings
from skewcube.runtime.deadline import deadline_after
from skewcube.search.run import search
from skewcube.search.space import Space

Plan = tuple[Surveyed, Layout, dict[str, str]]


@with_options
def find(
    data: Any,
    target: Any = None,
    event: Any = None,
    reference: str | Mapping[str, Mapping[Any, float]] | None = None,
    *,
    per: Any = None,
    expected: Any = None,
    treatment: Any = None,
    control: Any = None,
    **options: Any,
) -> Findings:
    """List every minimal subgroup that departs from what was expected.

    >>> late = [0, 0, 0, 0, 1] * 60 + [1, 0] * 50
    >>> table = {"shift": ["day"] * 300 + ["night"] * 100, "late": late}
    >>> print(find(table, target="late").leads[0])
    shift = night

    Args:
        data: A Polars, pandas, Arrow or Dask table, a dict of columns, a 2-D array, or a path.
        target: The outcome: a column's name, an array, a Polars expression, or conditions such
            as "status >= 500". Its event's rate, or else its mean, is set against all rows'.
        event: The target's value to look for, or a list of them. Two values need none.
        reference: With no target, what gives the expected rows: "independent" columns (the
            default), "uniform", or stated shares as {column: {value: share}}.
        per: A column or array. The target's sum is divided by its sum.
        expected: A column or array of forecasts. The target's sum is set against theirs.
        treatment: A column or array of arms. It lists for whom an arm's effect differs.
        control: The arm that the others are set against, unless its name says so.
    """
    roles = {"per": per, "expected": expected, "treatment": treatment}
    roles = {role: own for role, own in roles.items() if own is not None}
    if control is not None and treatment is None:
        raise OptionError("control names an arm of the treatment, so give a treatment too.")
    if target is None:
        _require_target(event=event, **roles)
        return _ask("find", [data], partial(Census, reference=reference), {}, options)
    if Census(reference=reference).reference != "independent":
        raise OptionError(
            "Give a target or a reference, not both: a target is set against its overall rate."
        )
    for other in sorted(roles.keys() - {"expected"}) if expected is not None else ():
        raise OptionError(f"Give {other} or expected, not both. A forecast is of the target's sum.")
    kind: Any = Forecast if "expected" in roles else Target if per is None else Ratio
    if treatment is not None:
        kind = partial(TargetExperiment if per is None else RatioExperiment, control=control)
    question = partial(kind, event=as_event(event))
    return _ask("find", [data], question, {"target": target, **roles}, options)


def _require_target(**given: Any) -> None:
    for role in (role for role, own in given.items() if own is not None):
        raise OptionError(f"{role} goes with a target, so give a target too.")


@with_options
def audit(
    data: Any,
    y_true: Any = None,
    y_pred: Any = None,
    metric: str | None = None,
    *,
    event: Any = None,
    baseline: Any = None,
    **options: Any,
) -> Findings:
    """List every minimal subgroup in which a model's `metric` departs from its overall value.

    >>> table = {"group": ["a"] * 300 + ["b"] * 100}
    >>> print(audit(table, y_true=[0] * 400, y_pred=[1] * 15 + [0] * 345 + [1] * 40).leads[0])
    group = b

    Args:
        data: A table, as in `find`.
        y_true: The truth: a column's name or an array. It is never searched.
        y_pred: Likewise the predicted classes, probabilities or amounts. For "log_loss" and
            "brier" it may be a matrix, or a list of columns, with a probability for each class.
        metric: By default "error". docs/reference.md lists them all.
        event: The positive class, or a list of them.
        baseline: An older model's predictions for the same rows, given as `y_pred` is. It lists
            where the difference between the two stands out.
    """
    name = metric_named("error" if metric is None else metric)
    if METRICS[name].predictions == CHANCES:
        y_pred, baseline = Columns.among(y_pred), Columns.among(baseline)
    if name == "selection_rate" and not isinstance(y_true, str):
        y_true = None
    kind, older = (Audit, {}) if baseline is None else (Rivals, {"baseline": baseline})
    question = partial(kind, metric=name, event=as_event(event), by_default=metric is None)
    return _ask("audit", [data], question, {"y_true": y_true, "y_pred": y_pred, **older}, options)


@with_options
def compare(
    current: Any,
    baseline: Any,
    *,
    target: Any = None,
    event: Any = None,
    per: Any = None,
    **options: Any,
) -> Findings:
    """List every minimal subgroup that is more or less common in `current` than in `baseline`.

    With a `target`, and `event` and `per` as in `find`, list instead those that moved its rate or
    mean. Both tables share one set of bins. `target`, `per`, `counts` and `weights` name a column
    of both tables, or are a pair with a name or an array for each.

    >>> print(compare({"x": [1] * 50 + [None] * 50}, {"x": [1] * 100}).leads[0])
    x is missing
    """
    if target is None:
        _require_target(event=event, per=per)
        return _ask("compare", [current, baseline], Comparison, {}, options)
    kind, base = (TargetChange, {}) if per is None else (RatioChange, {"per": per})
    question = partial(kind, event=as_event(event))
    return _ask("compare", [current, baseline], question, {"target": target, **base}, options)


@with_options
def inspect(data: Any, **options: Any) -> dict[str, Any]:
    """How `find` would take each column: its kind, missing share and bins, or why it is skipped.

    >>> inspect({"age": [20, 30, 40], "year": [2013] * 3}, bins=2)["columns"][1]["skipped"]
    'it holds one value only'
    """
    with _plan("inspect", [data], Census, {}, options) as (_, question, plan):
        return inspection(*plan(question))


@contextmanager
def _plan(
    call: str,
    tables: list[Any],
    ask: Callable[..., Question],
    roles: dict[str, Any],
    given: dict[str, Any],
) -> Iterator[tuple[Options, Question, Callable[[Question], Plan]]]:
    require_known(call, given)
    options = Options.among(given)
    names, arrays = named_roles(roles | vars(RowOptions.among(given)), len(tables))
    question = ask(**names)
    options = replace(options, direction=question.direction_for(options.direction))
    # With no outcome, a timestamp and its parts would only be found to depend on each other.
    parts = options.sharpen and question.has_outcome
    selection = Selection.of(**vars(ColumnOptions.among(given)), parts=parts)
    inputs = (tables, question, arrays, selection.includes, Resources.among(given))
    narrowed = bool(selection.exclude) or selection.columns is not None
    with opened(*inputs, narrowed) as (question, feed):
        yield options, question, lambda own: plan_search(feed, own, selection, options.min_support)


def _ask(
    call: str,
    tables: list[Any],
    ask: Callable[..., Question],
    roles: dict[str, Any],
    given: dict[str, Any],
) -> Findings:
    started = monotonic()
    planning = _plan(call, tables, ask, roles, given)
    with planning as (options, question, plan), compiling_ahead(given.get("threads")):
        first, listings = plan(question), []
        deadline = deadline_after(started, options.time_limit)
        searches = first[0].question.searches()
        options = replace(options, alpha=options.alpha and options.alpha / len(searches))
        for surveyed, layout, skipped in chain([first], map(plan, searches[1:])):
            sharpens = options.sharpen and question.can_be_sharpened
            encoded = Encoded.of(surveyed, with_detail(surveyed, layout) if sharpens else layout)
            require_several(encoded.units)
            space = Space.of(encoded, options, "min_support" in given)
            outcome = search(space, deadline, "depth" in given)
            listings.append(Listing(surveyed, space, outcome, skipped, deadline))
    expressions = {role: own for role, own in roles.items() if isinstance(own, pl.Expr)}
    if len(listings) == 1:
        return Findings(listings[0].header, listings[0], expressions)
    header, findings = joined([(own.header(), own) for own in listings])
    return Findings(header.copy, findings, expressions)
