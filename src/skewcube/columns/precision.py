"""Telling that one of two tables holds a column rounded, so that rounding is no drift."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from skewcube.columns.fields import Field
from skewcube.columns.summary import NumberSummary

_MOST_DECIMALS = 6
# A column that has collapsed to fewer values than this has changed, and is not just rounded.
_LEAST_VALUES = 5


def at_coarser_precision(field: Field, summaries: Sequence[Any]) -> tuple[Field, list[str]]:
    """A field of a comparison, with the decimals that only one table is rounded to, and a note."""
    if field.kind != "number" or field.part is not None:
        return field, []
    slack = 2e-7 if field.dtype == pl.Float32 else 1e-14
    sides = [np.append(own.lows, own.highs[own.highs > own.lows]) for own in summaries]
    sides = [own[np.abs(own) < 1e15].astype(np.float64) for own in sides]
    if min(map(len, sides)) < _LEAST_VALUES:
        return field, []
    for decimals in range(_MOST_DECIMALS + 1):
        off = [_off_grid(own, decimals, slack) for own in sides]
        if all(map(len, off)):
            continue
        finer = int(len(off[1]) > 0)
        # A few odd values, or halves among whole numbers, are news.
        halves = len(off[finer]) - len(_off_grid(2 * off[finer], decimals, slack))
        if len(off[finer]) - halves <= len(sides[finer]) / 2:
            break
        coarse, fine = ("baseline", "current table")[:: 1 - 2 * finer]
        places = f"{decimals} decimal{'s' * (decimals > 1)}" if decimals else "whole numbers"
        return replace(field, decimals=decimals), [
            f"Column {field.name!r} is rounded to {places} in the {coarse} but not in the {fine}, "
            "so it is compared at that precision."
        ]
    return field, []


def rounded_summary(summary: NumberSummary, decimals: int) -> NumberSummary:
    """The summary with one bucket for each rounded value."""
    small = np.abs(summary.lows) < 1e15
    lows = np.where(small, np.round(np.where(small, summary.lows, 0), decimals), summary.lows)
    values, firsts = np.unique(lows + 0.0, return_index=True)
    return NumberSummary(values, values, np.add.reduceat(summary.counts, firsts), summary.missing)


def cut_below(value: float, decimals: int) -> float:
    """The least number that rounds to this one."""
    return round(value - 0.5 / 10**decimals, decimals + 1)


def _off_grid(values: np.ndarray, decimals: int, slack: float) -> np.ndarray:
    return values[np.abs(values - values.round(decimals)) > slack * np.abs(values)]
