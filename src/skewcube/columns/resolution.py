"""Values that differ by less than a cut can, or should, tell apart."""

from typing import Any

import polars as pl

from skewcube.columns.summary import NumberSummary


def sameness(dtype: Any, summary: NumberSummary) -> str:
    """Why a column with one bucket is skipped."""
    if dtype == pl.Time or getattr(dtype, "time_unit", None) == "ns":
        return "its values are the same to the microsecond, and no bound is finer"
    if summary.lows.dtype.kind == "f" and 2**53 <= abs(summary.lows[0]) < float("inf"):
        return "its values are the same to 15 digits, and no bound is finer"
    return "it holds one value only"
