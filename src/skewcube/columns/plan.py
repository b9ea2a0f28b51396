"""From summaries to columns: bins, the values worth a code, reference shares, and what to skip."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import ROUND_FLOOR, Context, Decimal
from functools import reduce
from math import isfinite
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from skewcube.columns.cuts import quantile_cuts
from skewcube.columns.fields import Field
from skewcube.columns.layout import CategoryColumn, Column, OrderedColumn
from skewcube.columns.references import category_shares, uniform_bin_shares
from skewcube.columns.resolution import sameness, without_last_digits
from skewcube.columns.summary import NumberSummary, ValueSummary
from skewcube.columns.values import as_category_value
from skewcube.errors import LimitError, OptionError

MAX_BINS = 250
MAX_VALUES = 20_000
# A text column with more rows than this, and no value twice, is an identifier.
_IDENTIFIER_ROWS = 100

# None leaves a column its observed shares; a mapping states them.
Reference = str | Mapping[Any, float] | None


def plan_column(
    field: Field,
    summaries: Sequence[Any],
    counted: int,
    bins: int | Sequence[Any],
    min_support: float,
    reference: Reference,
) -> Column | str:
    """The column to search, or the reason to skip it.

    There is one summary for each side of the question. All sides shape the bins, and support
    is measured on the first `counted`.
    """
    pooled = reduce(lambda one, other: one.merge(other), summaries)
    if not pooled.present:
        return "every value is missing"
    if counted == 2:
        pooled = without_last_digits(pooled)
    if not isinstance(pooled, NumberSummary):
        return _category(field, pooled, summaries[:counted], min_support, reference)
    try:
        return _ordered(field, pooled, bins, reference)
    except OverflowError:
        return "its dates lie outside the years 1 to 9999"


def _ordered(
    field: Field, summary: NumberSummary, bins: int | Sequence[Any], reference: Reference
) -> OrderedColumn | str:
    declared = field.kind == "ordered" and reference is not None
    if len(summary.lows) == 1 and not summary.missing and not (declared and field.declared[1:]):
        return sameness(field.dtype, summary)
    flags = None
    if not isinstance(bins, int):
        cuts = _own_cuts(field, bins, summary, declared)
    elif declared and len(field.declared) <= bins:
        cuts = list(range(1, len(field.declared)))
    else:
        places = quantile_cuts(summary.counts, bins)
        cuts = summary.lows[places].tolist()
        if summary.lows.dtype.kind == "f":
            below = summary.highs[[place - 1 for place in places]].tolist()
            cuts = [_short_cut(*pair, field.dtype) for pair in zip(cuts, below, strict=True)]
        if field.kind == "number" and cuts == [1] and summary.lows.tolist() in ([0, 1], [-1, 1]):
            flags = (int(summary.lows[0]), 1)
    shares = None if reference is None else uniform_bin_shares(field, summary, cuts)
    for cut in cuts[:1] + cuts[-1:]:
        field.value_at(cut)  # A date with no name overflows now, and not when it is printed.
    return OrderedColumn(field, cuts, summary.missing > 0, shares, flags)


def _own_cuts(field: Field, bounds: Sequence[Any], summary: NumberSummary, keep: bool) -> list[Any]:
    cuts = sorted({field.number_for(bound) for bound in bounds})
    # A cut outside the values would only give second names to the same rows.
    low, high = summary.lows[0].item(), summary.highs[-1].item()
    cuts = [cut for cut in cuts if low < cut <= high or (keep and cut > 0)]
    if not cuts:
        raise OptionError(
            f"No cut in bins falls inside column {field.name!r}, which runs from "
            f"{field.value_at(low)} to {field.value_at(high)}."
        )
    return cuts


def _short_cut(value: float, below: float, dtype: Any) -> float:
    """A number with few digits that parts the rows just as `value` does."""
    if not isfinite(value) or float(f"{value:.6g}") == value or value.is_integer():
        return value
    for digits in range(3, 17):
        cut = float(Context(digits, ROUND_FLOOR).plus(Decimal(value)))
        # Libraries compare a 32-bit column in either precision, so the cut must serve both.
        if cut > below and (dtype != pl.Float32 or float(np.float32(cut)) > below):
            return cut
    return value


def _category(
    field: Field,
    pooled: ValueSummary,
    sides: Sequence[ValueSummary],
    min_support: float,
    reference: Reference,
) -> CategoryColumn | str:
    stated = category_shares(field, pooled, reference)
    if len(stated or pooled.counts) == 1 and not pooled.others:
        return "it holds one value only"
    large = {value for value, share in (stated or {}).items() if share >= min_support * (1 - 1e-6)}
    for side in sides:
        least = min_support * (side.present + side.missing) * (1 - 1e-6) - side.doubt
        large.update(value for value, count in side.counts.items() if count >= least)
    if min_support == 0:
        large.update(field.declared, pooled.counts)
    if len(pooled.counts) > _IDENTIFIER_ROWS and field.holds == "text":
        present = [count for value, count in pooled.counts.items() if value is not None]
        if len(present) > _IDENTIFIER_ROWS and set(present) == {1}:
            large &= {None}
    if not large:
        return "no value is common enough to search, as in a column of ids"
    if len(large) > MAX_VALUES:
        raise LimitError(
            f"Column {field.name!r} has {len(large):,} values to search, and the limit is "
            f"{MAX_VALUES:,}. Raise min_support, or exclude the column."
        )
    values = sorted(
        large, key=None if set(map(type, large)) <= {str} or large <= {False, True} else _place
    )
    has_rest = bool(pooled.others) or not large.issuperset(stated or pooled.counts)
    shares = None if stated is None else [stated.get(value, 0.0) for value in values]
    return CategoryColumn(field, values, has_rest, shares)


def with_reference(column: Column, summary: Any, reference: Reference) -> Column:
    """A column whose values or cuts are already fixed, with their shares under a reference."""
    if isinstance(column, OrderedColumn):
        if isinstance(reference, Mapping):
            raise OptionError(
                f"The reference states single values of {column.field.name!r}, "
                "so it takes no range."
            )
        shares = uniform_bin_shares(column.field, summary, column.cuts)
        return replace(column, shares=shares + [0.0] * (not summary.missing))
    if isinstance(summary, NumberSummary):
        field = column.field
        values = [
            as_category_value(field.value_at(low), field.dtype) for low in summary.lows.tolist()
        ]
        counts = dict(zip(values, summary.counts.tolist(), strict=True))
        summary = ValueSummary(counts | {None: summary.missing})
    stated = category_shares(column.field, summary, reference) or {}
    return replace(column, shares=[stated.get(value, 0.0) for value in column.values])


def _place(value: Any) -> tuple[Any, ...]:
    """Missing comes last. A declared category may mix types, which have no order between them."""
    kind = "" if isinstance(value, Real) else type(value).__name__
    return value is None, kind, getattr(value, "tzinfo", None) is None, value
