"""From summaries to columns: bins, the values worth a code, reference shares, and what to skip."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import ROUND_FLOOR, Context, Decimal
from functools import reduce
from math import isfinite
from typing import Any

import numpy as np
import polars as pl

from skewcube.columns.conditions import in_order
from skewcube.columns.cuts import quantile_cuts
from skewcube.columns.fields import Field
from skewcube.columns.items import ItemSummary
from skewcube.columns.layout import CategoryColumn, Column, OrderedColumn, SetColumn
from skewcube.columns.parts import comes_twice
from skewcube.columns.precision import cut_below, rounded_summary
from skewcube.columns.references import category_shares, uniform_bin_shares
from skewcube.columns.resolution import sameness, without_last_digits
from skewcube.columns.summary import NumberSummary, ValueSummary
from skewcube.columns.values import as_category_value, stored_cuts
from skewcube.errors import LimitError, OptionError

MAX_BINS = 250
MAX_VALUES = 20_000
MAX_ITEMS = 250
# A text column with more rows than this, and no value twice, is an identifier.
IDENTIFIER_ROWS = 100
# Where no value holds this share of the rows, the values are as many as ids.
_RARE = 1 / IDENTIFIER_ROWS
_ALL_MISSING = "every value is missing"

# None leaves a column its observed shares; a mapping states them.
Reference = str | Mapping[Any, float] | None


def pool(summaries: Sequence[Any]) -> Any:
    """One summary for all sides."""
    pooled = reduce(lambda one, other: one.merge(other), summaries)
    return without_last_digits(pooled) if len(summaries) == 2 else pooled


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
    pooled = pool(summaries)
    if not pooled.present:
        return _ALL_MISSING
    if not isinstance(pooled, NumberSummary):
        return _category(field, pooled, summaries[:counted], min_support, reference)
    try:
        return _ordered(field, pooled, bins, reference)
    except OverflowError:
        return "its dates lie outside the years 1 to 9999"


def plan_part(
    field: Field, summaries: Sequence[Any], timestamps: Sequence[Any], bins: int
) -> list[Column]:
    """The column of a timestamp's part, if it varies and the timestamps go through it twice.

    No reference fixes its shares.
    """
    pooled, moments = pool(summaries), pool(timestamps)
    if len(pooled.lows) < 2:
        return []
    if not comes_twice(str(field.part), int(moments.highs[-1]) - int(moments.lows[0]), field.dtype):
        return []
    cuts = cuts_at(field, pooled, quantile_cuts(pooled.counts, bins))
    return [ordered_column(field, pooled, cuts)]


def plan_items(
    field: Field, summaries: Sequence[ItemSummary], counted: int, min_support: float
) -> tuple[list[Column] | str, list[str]]:
    """A column for each common item of a list, or the reason to skip it. Also returns notes."""
    pooled = pool(summaries)
    if not pooled.present:
        return _ALL_MISSING, []
    large: set[Any] = set()
    for side in summaries[:counted]:
        large |= _common(side.items, min_support * (side.present + side.missing))
    weights, everything = pooled.items.counts, pooled.present + pooled.missing
    varying = [item for item in in_order(large) if weights[item] < everything]
    if not varying:
        reason = f"no item reaches min_support ({min_support:g})"
        return "every row holds its common items" if large else reason, []
    kept = tuple(in_order(sorted(varying, key=lambda item: -weights[item])[:MAX_ITEMS]))
    note = f"Only the {MAX_ITEMS} commonest items of column {field.name!r} were searched."
    columns: list[Column] = [CategoryColumn(own, [True], True) for own in field.with_items(kept)]
    return columns, [note] * (len(varying) > MAX_ITEMS)


def _ordered(
    field: Field, summary: NumberSummary, bins: int | Sequence[Any], reference: Reference
) -> OrderedColumn | str:
    declared = field.kind == "ordered" and reference is not None
    if len(summary.lows) == 1 and not summary.missing and not (declared and field.declared[1:]):
        return sameness(field.dtype, summary)
    if not isinstance(bins, int):
        cuts = _own_cuts(field, bins, summary, declared)
    elif declared and len(field.declared) <= bins:
        cuts = list(range(1, len(field.declared)))
    else:
        steps = steps_of(field, summary)
        cuts = cuts_at(field, steps, quantile_cuts(steps.counts, bins))
    column = ordered_column(field, summary, cuts)
    if reference is None:
        return column
    return replace(column, shares=uniform_bin_shares(field, summary, cuts))


def steps_of(field: Field, summary: NumberSummary) -> NumberSummary:
    """The buckets that a cut may fall between."""
    return summary if field.decimals is None else rounded_summary(summary, field.decimals)


def cuts_at(field: Field, steps: NumberSummary, places: list[int]) -> list[Any]:
    """The cut just before each of these buckets."""
    cuts = steps.lows[places].tolist()
    if field.decimals is not None:
        return [cut_below(cut, field.decimals) for cut in cuts]
    if steps.lows.dtype.kind != "f":
        return cuts
    below = steps.highs[[place - 1 for place in places]].tolist()
    return [_short_cut(*pair, field.dtype) for pair in zip(cuts, below, strict=True)]


def ordered_column(field: Field, summary: NumberSummary, cuts: list[Any]) -> OrderedColumn:
    """A column with these cuts, which knows what its bins hold. A date with no name overflows."""
    for cut in cuts[:1] + cuts[-1:]:
        field.value_at(cut)
    lows, highs = summary.lows, summary.highs
    is_number = field.kind == "number" and field.part is None
    is_flag = is_number and cuts == [1] and len(lows) == 2 and lows.tolist() in ([0, 1], [-1, 1])
    is_whole = is_number and (lows.dtype.kind != "f" or np.array_equal(np.floor(lows), highs))
    # A bucket that a cut falls inside lies in the bins on both sides.
    firsts, ends = ([0, *first_reaching(field, own, cuts), len(own)] for own in (highs, lows))
    starts, stops = np.array(firsts[:-1]), np.array(ends[1:])
    seen = lows.take(starts, mode="clip").tolist(), highs.take(stops - 1, mode="clip").tolist()
    extents = [
        (low, high) if held else None for low, high, held in zip(*seen, starts < stops, strict=True)
    ]
    flags = (int(lows[0]), 1) if is_flag else None
    return OrderedColumn(field, cuts, summary.missing > 0, None, flags, extents, is_whole)


def first_reaching(field: Field, rising: np.ndarray, cuts: list[Any]) -> list[int]:
    """For each cut, the place of the first number that reaches it."""
    stored = list(stored_cuts(cuts, field.dtype))
    if (array := np.array(stored)).dtype.kind == rising.dtype.kind and array.tolist() == stored:
        return rising.searchsorted(array).tolist()
    # NumPy would round a long whole number to compare it with a float.
    return [bisect_left(rising, cut, key=np.generic.item) for cut in stored]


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
        large |= _common(side, min_support * (side.present + side.missing))
    if min_support == 0:
        large.update(field.declared, pooled.counts)
    if len(pooled.counts) > IDENTIFIER_ROWS and field.holds == "text":
        present = [count for value, count in pooled.counts.items() if value is not None]
        if len(present) > IDENTIFIER_ROWS and set(present) == {1}:
            large &= {None}
    if not large:
        if min_support > _RARE:
            return f"no value reaches min_support ({min_support:g})"
        return "no value is common enough to search, as in a column of ids"
    if len(large) > MAX_VALUES:
        raise LimitError(
            f"Column {field.name!r} has {len(large):,} values to search, and the limit is "
            f"{MAX_VALUES:,}. Raise min_support, or exclude the column."
        )
    values = in_order(large)
    has_rest = bool(pooled.others) or not large.issuperset(stated or pooled.counts)
    shares = None if stated is None else [stated.get(value, 0.0) for value in values]
    return CategoryColumn(field, values, has_rest, shares, pooled.missing > 0 and None not in large)


def _common(summary: ValueSummary, least: float) -> set[Any]:
    """The values that may have this weight."""
    least = least * (1 - 1e-6) - summary.doubt
    return {value for value, count in summary.counts.items() if count >= least}


def with_reference(column: Any, summary: Any, reference: Reference) -> Any:
    """A column whose values or cuts are already fixed, with their shares under a reference."""
    if column.field.is_derived or column.field.kind == "list":
        return column
    if isinstance(column, OrderedColumn):
        if isinstance(reference, Mapping):
            raise OptionError(
                f"The reference states single values of {column.field.name!r}, "
                "so it takes no range."
            )
        shares = uniform_bin_shares(column.field, summary, column.cuts)
        return replace(column, shares=shares + [0.0] * (not summary.missing))
    if isinstance(summary, NumberSummary):
        summary = by_value(column.field, summary)
    stated = category_shares(column.field, summary, reference) or {}
    shares = [stated.get(value, 0.0) for value in column.values]
    if isinstance(column, SetColumn):
        missing = stated.get(None, 0.0)
        shares = [sum(shares), max(0.0, 1 - sum(shares) - missing), missing]
    return replace(column, shares=shares)


def by_value(field: Field, summary: NumberSummary, least: float = 0.0) -> ValueSummary:
    """The values of at least this weight, with each bucket taken for its lowest."""
    kept = summary.counts >= least
    values = [
        as_category_value(field.value_at(low), field.dtype) for low in summary.lows[kept].tolist()
    ]
    counts: dict[Any, float] = dict(zip(values, summary.counts[kept].tolist(), strict=True))
    return ValueSummary(counts | {None: summary.missing}, float(summary.counts[~kept].sum()))
