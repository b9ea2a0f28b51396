"""The ways to ask: find, audit, compare and inspect."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from time import monotonic
from typing import Any

from skewcube.columns.layout import Layout
from skewcube.engine.encoded import Encoded
from skewcube.engine.inputs import Resources, checked_reference, open_feed
from skewcube.engine.inspection import inspection
from skewcube.engine.prepare import Surveyed, plan_search
from skewcube.engine.selection import Selection
from skewcube.errors import OptionError, choices
from skewcube.io.options import ReadOptions
from skewcube.measures.question import Question, metric_named
from skewcube.results.listing import Listing
from skewcube.results.result import Findings
from skewcube.search.options import Options
from skewcube.search.run import search
from skewcube.search.space import Space


def find(
    data: Any,
    target: Any = None,
    event: Any = None,
    reference: str | Mapping[str, Mapping[Any, float]] | None = None,
    *,
    columns: Iterable[str] | None = None,
    exclude: Iterable[str] | None = None,
    categorical: Iterable[str] | None = None,
    bins: int | Mapping[str, int | Sequence[Any]] = 8,
    depth: int = 3,
    min_skew: float = 0.2,
    margin: float = 0.2,
    alpha: float | None = 0.05,
    min_support: float = 0.001,
    minimality: str = "relative",
    direction: str = "both",
    method: str = "auto",
    counts: Any = None,
    weights: Any = None,
    threads: int | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    memory_limit: int | str | None = None,
    client: Any = None,
    read: ReadOptions | None = None,
) -> Findings:
    """List every minimal subgroup that departs from what was expected.

    With a `target`, that is the overall rate of its `event` (by default the rarer value), or
    its overall mean if it is numeric. Without one, it is the rows that the `reference` gives:
    independent columns, "uniform", or stated shares as {column: {value: share}}.

    `data` is a Polars, pandas, Arrow or Dask table, a dict of columns, a 2-D array, or a path.
    `target`, `counts` and `weights` are column names or arrays. docs/reference.md describes
    every option.

    >>> late = [0, 0, 0, 0, 1] * 60 + [1, 0] * 50
    >>> table = {"shift": ["day"] * 300 + ["night"] * 100, "late": late}
    >>> print(find(table, target="late").leads[0])
    shift = night
    """
    options = {name: value for name, value in locals().items() if name in _DEFAULTS}
    reference = checked_reference(reference)
    if target is not None and reference is not None:
        raise OptionError(
            "Give a target or a reference, not both: a target is set against its overall rate."
        )
    if target is None and event is not None:
        raise OptionError("event names a value of the target, so give a target too.")
    return _ask(
        [data], Question("find", event=event, reference=reference), {"target": target}, options
    )


def audit(
    data: Any,
    y_true: Any = None,
    y_pred: Any = None,
    metric: str = "error",
    *,
    event: Any = None,
    **options: Any,
) -> Findings:
    """List every minimal subgroup in which a model's `metric` departs from its overall value.

    `y_true` and `y_pred` are column names or arrays, and are never searched. `event` is the
    positive class. For "calibration" and "log_loss", `y_pred` holds its probability. The other
    options are those of `find`.

    >>> table = {"group": ["a"] * 300 + ["b"] * 100}
    >>> print(audit(table, y_true=[0] * 400, y_pred=[1] * 15 + [0] * 345 + [1] * 40).leads[0])
    group = b
    """
    metric = metric_named(metric)
    if y_pred is None or (y_true is None and metric != "selection_rate"):
        raise OptionError(f"Metric {metric!r} needs y_true and y_pred: column names or arrays.")
    if metric == "selection_rate":
        # The truth plays no part, so a row without it still counts. It is still no feature.
        named = [y_true] if isinstance(y_true, str) else []
        excluded = Selection.of(None, options.get("exclude"), None, 8).exclude
        options, y_true = options | {"exclude": [*excluded, *named]}, None
    question = Question("audit", event=event, metric=metric)
    return _ask([data], question, {"y_true": y_true, "y_pred": y_pred}, options)


def compare(current: Any, baseline: Any, **options: Any) -> Findings:
    """List every minimal subgroup that is more or less common in `current` than in `baseline`.

    Both tables share one set of bins. The options are those of `find`. `counts` and `weights`
    name a column of both tables, or are a pair with a name, an array or None for each.

    >>> print(compare({"x": [1] * 50 + [None] * 50}, {"x": [1] * 100}).leads[0])
    x is missing
    """
    return _ask([current, baseline], Question("compare"), {}, options)


def inspect(data: Any, **options: Any) -> dict[str, Any]:
    """How `find` would take each column: its kind, missing share and bins, or why it is skipped.

    >>> inspect({"age": [20, 30, 40], "year": [2013] * 3}, bins=2)["columns"][1]["skipped"]
    'it holds one value only'
    """
    with _plan([data], Question("find"), {}, options) as plan:
        return inspection(*plan[1:])


_DEFAULTS: dict[str, Any] = dict(find.__kwdefaults__ or {})


@contextmanager
def _plan(
    tables: list[Any], question: Question, roles: dict[str, Any], given: dict[str, Any]
) -> Iterator[tuple[Options, Surveyed, Layout, dict[str, str]]]:
    for name in given.keys() - _DEFAULTS.keys():
        raise OptionError(f"{question.job} has no option {name!r}. {choices(name, _DEFAULTS, 25)}")
    given = _DEFAULTS | given

    def build(kind: Any) -> Any:
        return kind(**{field.name: given[field.name] for field in fields(kind)})

    options = build(Options)
    selection = Selection.of(
        given["columns"], given["exclude"], given["categorical"], given["bins"]
    )
    roles = roles | {"counts": given["counts"], "weights": given["weights"]}
    question, feed = open_feed(tables, question, roles, selection.includes, build(Resources))
    with feed:
        yield options, *plan_search(feed, question, selection, options.min_support)


def _ask(
    tables: list[Any], question: Question, roles: dict[str, Any], given: dict[str, Any]
) -> Findings:
    started = monotonic()
    with _plan(tables, question, roles, given) as (options, surveyed, layout, skipped):
        space = Space.of(Encoded.of(surveyed, layout), options)
        listing = Listing(surveyed, space, search(space, started), skipped)
    return Findings(listing.header, listing)
