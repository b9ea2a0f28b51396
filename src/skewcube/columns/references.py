"""The shares that a uniform or stated reference gives to one column's values.

Unless a share is stated for it, `is missing` keeps the share that it has in the table.
"""

from collections.abc import Mapping
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from skewcube.columns.fields import Field
from skewcube.columns.summary import NumberSummary, ValueSummary
from skewcube.columns.values import as_category_value
from skewcube.errors import InputError, OptionError


def category_shares(field: Field, summary: ValueSummary, reference: Any) -> dict[Any, float] | None:
    """The share of each value, or None if the reference leaves them as observed."""
    if reference is None:
        return None
    if isinstance(reference, Mapping):
        shares = _stated(field, summary, reference)
    else:
        domain = {*field.declared, *summary.counts} - {None}
        shares = dict.fromkeys(domain, 1 / len(domain))
    if None in shares or not summary.missing:
        return shares
    missing = summary.missing / (summary.missing + summary.present)
    return {value: share * (1 - missing) for value, share in shares.items()} | {None: missing}


def stated_shares(field: Field, stated: Mapping[Any, Any]) -> dict[Any, float]:
    """Shares as a user wrote them, with each value in the column's own type."""
    if not all(isinstance(share, Real) and 0 <= share <= 1 for share in stated.values()):  # type: ignore[operator]
        raise OptionError(
            f"The reference for column {field.name!r} must give each value a share from 0 to 1."
        )
    return {
        as_category_value(field.parse(value), field.dtype): float(share)
        for value, share in stated.items()
    }


def _stated(field: Field, summary: ValueSummary, stated: Mapping[Any, Any]) -> dict[Any, float]:
    about, shares = f"The reference for column {field.name!r}", stated_shares(field, stated)
    total = sum(shares.values())
    unlisted = sorted(set(summary.counts) - set(shares) - {None}, key=str)
    if unlisted:
        raise OptionError(
            f"{about} gives no share to {', '.join(map(repr, unlisted[:10]))}. "
            "State one for every value that occurs, 0 if none is expected."
        )
    if abs(total - 1) > 0.01:
        raise OptionError(f"{about} has shares that add up to {total:g}. They must add up to 1.")
    return {value: share / total for value, share in shares.items()}


def uniform_bin_shares(field: Field, summary: NumberSummary, cuts: list[Any]) -> list[float]:
    """The share of each bin, then that of missing values if there are any.

    Bins go by width, with the top value as wide as the smallest gap between two values. Where
    each bin is one value, they are equally likely.
    """
    if field.kind == "ordered":
        widths = np.diff([0, *cuts, len(field.declared)]).astype(np.float64)
    elif len(summary.lows) == len(cuts) + 1 and np.all(
        (summary.highs[:-1] < cuts) & (summary.lows[1:] >= cuts)
    ):
        widths = np.ones(len(cuts) + 1)
    else:
        start, end = summary.lows[0].item(), summary.highs[-1].item()
        if not np.isfinite(2.0 * (end - start)):
            raise InputError(
                f"Column {field.name!r} holds an infinity, so it has no uniform distribution. "
                "Exclude the column, or use another reference."
            )
        # Unsigned, since the gap between two 64-bit integers can pass the greatest of them.
        exact = np.float64 if summary.lows.dtype.kind == "f" else np.uint64
        gaps = summary.lows[1:].astype(exact) - summary.highs[:-1].astype(exact)
        edges = [start, *(min(max(cut, start), end) for cut in cuts), end]
        widths = np.array([float(high - low) for low, high in pairwise(edges)])
        widths[sum(cut <= end for cut in cuts)] += gaps.min() if len(gaps) else 1
    missing = summary.missing / (summary.missing + summary.present)
    return (widths / widths.sum() * (1 - missing)).tolist() + [missing] * (missing > 0)
