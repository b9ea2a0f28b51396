"""Columns at full resolution, for conditions that the grid of the search cannot state."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from skewcube.columns.conditions import (
    Condition,
    Except,
    Interval,
    in_order,
    one_of_values,
)
from skewcube.columns.cuts import quantile_cuts, tail_cuts
from skewcube.columns.fields import Field
from skewcube.columns.layout import AXIS_VALUES, CategoryColumn, OrderedColumn, tidied
from skewcube.columns.plan import by_value, cuts_at, first_reaching, ordered_column, pool, steps_of
from skewcube.columns.repeats import LEAST_ROWS, MOST_REPEATED, least_repeats
from skewcube.columns.summary import NumberSummary

FINE_BINS = 240
_TAIL_CUTS = 24


def fine_column(
    field: Field, summaries: Sequence[Any], grid_cuts: Sequence[Any] = (), row_weight: float = 1.0
) -> OrderedColumn | None:
    """An ordered field on one axis, cut finely and at all of `grid_cuts`.

    Each value has a bin where they fit. Otherwise the cuts follow quantiles, and close in on both
    ends down to about ten rows, of mean weight `row_weight`. None if there is nothing to cut.
    """
    if not field.is_cut or len((pooled := pool(summaries)).lows) < 2:
        return None
    steps, given = steps_of(field, pooled), list(grid_cuts)
    taken = set(first_reaching(field, steps.lows, given))
    places = set(range(1, len(steps.lows))) - taken
    if len(places) + len(given) > AXIS_VALUES - 2:
        room = max(0, FINE_BINS - len(given))
        tail = min(_TAIL_CUTS, room // 8)
        bins = max(1, room - 2 * tail)
        tails = tail_cuts(steps.counts, LEAST_ROWS * row_weight, pooled.present / bins, tail)
        places = {*quantile_cuts(steps.counts, bins), *tails} - taken
    try:
        cuts = sorted({*given, *cuts_at(field, steps, sorted(places))})
        return ordered_column(field, pooled, cuts)
    except OverflowError:
        return None


def repeated_values(field: Field, summaries: Sequence[Any]) -> CategoryColumn | None:
    """The values that occur ten times or more, commonest first, and last missing if it occurs.

    The summaries must count rows, and hold each such value exactly: `engine.repeats` sees to
    that. None if no value repeats, or if only one table of a comparison is rounded.
    """
    if field.kind == "list" or field.decimals is not None:
        return None
    pooled = pool(summaries)
    if isinstance(pooled, NumberSummary):
        try:
            pooled = by_value(field, pooled, _least_kept(pooled.counts))
        except OverflowError:
            return None
    counts = pooled.counts
    # A summary that forgot values has applied the higher bar for crowded columns itself.
    least = least_repeats(len(counts) - (None in counts), pooled.present)
    # The grid has the words among numbers that are cut.
    unlisted = {None, *field.words * field.is_cut}
    common = in_order(
        own for own, count in counts.items() if count >= least and own not in unlisted
    )
    values = sorted(common, key=lambda own: -counts[own])[:MOST_REPEATED]
    if not values:
        return None
    has_rest = bool(pooled.others) or len(values) < len(counts) - (None in counts)
    return CategoryColumn(field.as_category(), values + [None] * (pooled.missing > 0), has_rest)


def _least_kept(counts: np.ndarray) -> float:
    """A count that spares naming the values that are too rare to be listed."""
    return max(LEAST_ROWS, float(np.sort(counts)[-MOST_REPEATED:].min(initial=np.inf)))


def subset_condition(column: CategoryColumn, chosen: Collection[int]) -> Condition | None:
    """The shortest condition that holds the rows of these places in `column.values`, and no others.

    The place after the last stands for the rows that hold none of the values. None if there is no
    such condition, as for missing rows together with others.
    """
    field, rest, chosen = column.field, len(column.values), set(chosen)
    takes_rest = rest in chosen and column.has_rest
    inside = sorted(chosen - {rest})
    if len(inside) == 1 and not takes_rest:
        return column.condition(0, inside[0], inside[0] + 1)
    values = [tidied(column.values[place]) for place in inside]
    if None in values or not (values or takes_rest) or field.item is not None:
        return None
    if takes_rest and column.rest_has_missing:
        return None
    others = [tidied(own) for place, own in enumerate(column.values) if place not in chosen]
    others = [own for own in others if own is not None]
    may_except = takes_rest or not column.has_rest
    if may_except and not others:
        return Interval(field.name, None, None)
    if takes_rest or (may_except and len(others) < len(values)):
        return Except(field.name, tuple(others), field.part)
    return one_of_values(field.name, values, field.part)
