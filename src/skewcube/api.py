"""The ways to ask: find, audit, compare and inspect."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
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
from skewcube.options import (
    ColumnOptions,
    Options,
    Resources,
    RowOptions,
    require_known,
    with_options,
)
from skewcube.results.listing import Listing
from skewcube.results.result import Findings
from skewcube.search.run import search
from skewcube.search.space import Space


@with_options
def find(
    data: Any,
    target: Any = None,
    event: Any = None,
    reference: str | Mapping[str, Mapping[Any, float]] | None = None,
    *,
    per: Any = None,
    expected: Any = None,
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
    """
    sums = {
        role: own for role, own in {"per": per, "expected": expected}.items() if own is not None
    }
    if target is None:
        if event is not None:
            raise OptionError("event names a value of the target, so give a target too.")
        for role in sums:
            raise OptionError(f"{role} goes with a target, so give one too.")
        return _ask("find", [data], partial(Census, reference=reference), {}, options)
    if Census(reference=reference).reference != "independent":
        raise OptionError(
            "Give a target or a reference, not both: a target is set against its overall rate."
        )
    if len(sums) == 2:
        raise OptionError("Give per or expected, not both. A forecast is of the target's sum.")
    kind: Any = Ratio if "per" in sums else Forecast if sums else Target
    question = partial(kind, event=as_event(event))
    return _ask("find", [data], question, {"target": target, **sums}, options)


@with_options
def audit(
    data: Any,
    y_true: Any = None,
    y_pred: Any = None,
    metric: str | None = None,
    *,
    event: Any = None,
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
    """
    name = metric_named("error" if metric is None else metric)
    if METRICS[name].predictions == CHANCES:
        y_pred = Columns.among(y_pred)
    if name == "selection_rate" and not isinstance(y_true, str):
        y_true = None
    question = partial(Audit, metric=name, event=as_event(event), by_default=metric is None)
    return _ask("audit", [data], question, {"y_true": y_true, "y_pred": y_pred}, options)


@with_options
def compare(current: Any, baseline: Any, **options: Any) -> Findings:
    """List every minimal subgroup that is more or less common in `current` than in `baseline`.

    Both tables share one set of bins. `counts` and `weights` name a column of both tables, or are
    a pair with a name, an array or None for each.

    >>> print(compare({"x": [1] * 50 + [None] * 50}, {"x": [1] * 100}).leads[0])
    x is missing
    """
    return _ask("compare", [current, baseline], Comparison, {}, options)


@with_options
def inspect(data: Any, **options: Any) -> dict[str, Any]:
    """How `find` would take each column: its kind, missing share and bins, or why it is skipped.

    >>> inspect({"age": [20, 30, 40], "year": [2013] * 3}, bins=2)["columns"][1]["skipped"]
    'it holds one value only'
    """
    with _plan("inspect", [data], Census, {}, options) as plan:
        return inspection(*plan[1:])


@contextmanager
def _plan(
    call: str,
    tables: list[Any],
    ask: Callable[..., Question],
    roles: dict[str, Any],
    given: dict[str, Any],
) -> Iterator[tuple[Options, Surveyed, Layout, dict[str, str]]]:
    require_known(call, given)
    options = Options.among(given)
    names, arrays = named_roles(roles | vars(RowOptions.among(given)), len(tables))
    question = ask(**names)
    # With no outcome, a timestamp and its parts would only be found to depend on each other.
    parts = options.sharpen and question.has_outcome
    selection = Selection.of(**vars(ColumnOptions.among(given)), parts=parts)
    inputs = (tables, question, arrays, selection.includes, Resources.among(given))
    narrowed = bool(selection.exclude) or selection.columns is not None
    with opened(*inputs, narrowed) as (question, feed):
        yield options, *plan_search(feed, question, selection, options.min_support)


def _ask(
    call: str,
    tables: list[Any],
    ask: Callable[..., Question],
    roles: dict[str, Any],
    given: dict[str, Any],
) -> Findings:
    started = monotonic()
    with _plan(call, tables, ask, roles, given) as (options, surveyed, layout, skipped):
        question = surveyed.question
        sharpens = options.sharpen and (question.has_outcome or question.tells_story)
        encoded = Encoded.of(surveyed, with_detail(surveyed, layout) if sharpens else layout)
        require_several(encoded.units)
        space = Space.of(encoded, options, "min_support" in given)
        listing = Listing(surveyed, space, search(space, started), skipped)
    expressions = {role: own for role, own in roles.items() if isinstance(own, pl.Expr)}
    return Findings(listing.header, listing, expressions)
