"""Values that differ by less than a cut can, or should, tell apart."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from skewcube.columns.summary import NumberSummary


def sameness(dtype: Any, summary: NumberSummary) -> str:
    """Why a column with one bucket is skipped."""
    if dtype == pl.Time or getattr(dtype, "time_unit", None) == "ns":
        return "its values are the same to the microsecond, and no bound is finer"
    if summary.lows.dtype.kind == "f" and 2**53 <= abs(summary.lows[0]) < float("inf"):
        return "its values are the same to 15 digits, and no bound is finer"
    return "it holds one value only"


def without_last_digits(summary: Any) -> Any:
    """Both sides of a comparison, with one bucket for a fraction and its copies.

    A copy has been through arithmetic, through text of 15 digits, or through a 32-bit float.
    """
    if not isinstance(summary, NumberSummary) or summary.lows.dtype.kind != "f":
        return summary
    firsts = np.flatnonzero(np.append(True, ~_are_copies(summary.highs[:-1], summary.lows[1:])))
    return replace(
        summary,
        lows=summary.lows[firsts],
        highs=np.maximum.reduceat(summary.highs, firsts),
        counts=np.add.reduceat(summary.counts, firsts),
    )


def copied_fractions(values: Iterable[Any]) -> set[float]:
    """Those of some values that another differs from in its last digits alone."""
    numbers = np.sort([float(own) for own in values if isinstance(own, int | float)])
    pairs = np.flatnonzero(_are_copies(numbers[:-1], numbers[1:]))
    return {*numbers[pairs].tolist(), *numbers[pairs + 1].tolist()}


def _are_copies(below: np.ndarray, above: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        narrow = below.astype(np.float32)
        is_cast = (narrow == above.astype(np.float32)) & ((narrow == below) | (narrow == above))
        is_near = above - below <= 1e-14 * np.abs(below)
        return (is_cast | is_near) & (below % 1 + above % 1 > 0)
