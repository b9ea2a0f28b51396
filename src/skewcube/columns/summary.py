"""What one pass learns about a column. Summaries merge, and how rows were split leaves no trace."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skewcube.io.arrow import tallied
from skewcube.kernels.columns.buckets import merge_buckets
from skewcube.runtime.arrays import read_only
from skewcube.runtime.scratch import scratch

# Past this many distinct numbers, neighbours share a bucket.
MAX_BUCKETS = 1 << 16


@dataclass(frozen=True)
class ValueSummary:
    """The weight of each value of a categorical column, with None for missing."""

    counts: dict[Any, float]
    others: float = 0.0  # The weight of the values that were too rare to keep.
    doubt: float = 0.0  # The most that any one value can have lost that way.

    @property
    def missing(self) -> float:
        return self.counts.get(None, 0.0)

    @property
    def present(self) -> float:
        return sum(self.counts.values()) + self.others - self.missing

    def merge(self, other: ValueSummary) -> ValueSummary:
        counts = dict(self.counts)
        for value, count in other.counts.items():
            counts[value] = counts.get(value, 0.0) + count
        return ValueSummary(counts, self.others + other.others, self.doubt + other.doubt)

    def without_rare(self, least: float) -> ValueSummary:
        rare = {own for own, count in self.counts.items() if count < least and own is not None}
        counts = {own: count for own, count in self.counts.items() if own not in rare}
        return ValueSummary(counts, self.others + sum(self.counts[own] for own in rare), self.doubt)


@dataclass(frozen=True)
class NumberSummary:
    """An ordered column as rising buckets: the least and greatest value, and the weight, of each.

    A bucket is one value where that fits. Otherwise it holds the values that agree once the
    last `shift` bits of their floating-point form are dropped, for the least shift that fits.
    """

    lows: np.ndarray
    highs: np.ndarray
    counts: np.ndarray
    missing: float
    shift: int = -1

    @property
    def present(self) -> float:
        return float(self.counts.sum())

    def merge(self, other: NumberSummary) -> NumberSummary:
        parts = [part for part in (self, other) if len(part.lows)] or [self]
        lows = np.concatenate([part.lows for part in parts])
        order = np.argsort(lows, kind="stable")
        highs = np.concatenate([part.highs for part in parts])[order]
        counts = np.concatenate([part.counts for part in parts])[order]
        shift = max(self.shift, other.shift)
        return _bucketed(lows[order], highs, counts, self.missing + other.missing, shift)


def value_weights(summary: Any) -> np.ndarray:
    """The weight of each value or bucket, leaving out the missing rows."""
    if isinstance(summary, NumberSummary):
        return summary.counts
    return np.array([weight for value, weight in summary.counts.items() if value is not None])


def summarise_numbers(
    values: np.ndarray, missing: np.ndarray | None, weights: np.ndarray | None
) -> NumberSummary:
    absent = 0.0
    if missing is not None:
        absent = float(np.count_nonzero(missing) if weights is None else weights[missing].sum())
        values, weights = values[~missing], None if weights is None else weights[~missing]
    if values.dtype.kind == "i" or (values.dtype.kind == "u" and values.itemsize < 8):
        if (tallied := _tallied(values, weights)) is not None:
            seen, counts = tallied
            return _bucketed(seen, seen, counts, absent, -1)
        values = values.astype(np.int64, copy=False)
    if weights is None:
        rising = scratch("rising", values.shape, values.dtype) if missing is None else values
        rising[:] = values
        rising.sort()
        values, weights = rising, np.empty(0)
    else:
        order = values.argsort()
        values, weights = values[order], weights[order]
    return _bucketed(values, values, weights, absent, -1)


def _tallied(
    values: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray] | None:
    """The distinct whole numbers and their weights, if they lie close enough to need no sort."""
    low, high = (int(values.min()), int(values.max())) if len(values) else (0, 0)
    if high - low == 1 and weights is None:
        upper = np.count_nonzero(values == high)
        return np.array([low, high]), np.array([len(values) - upper, upper], np.float64)
    if high - low >= 2 * len(values):
        return None
    offsets = scratch("offsets", values.shape, np.uint32)
    np.subtract(values, low, out=offsets, dtype=np.int64, casting="unsafe")
    counts = tallied(read_only(offsets), high - low, weights)
    seen = counts.nonzero()[0]
    return seen + low, counts[seen].astype(np.float64)


def _bucketed(
    lows: np.ndarray, highs: np.ndarray, counts: np.ndarray, missing: float, shift: int
) -> NumberSummary:
    room = min(len(lows), MAX_BUCKETS)
    merged = np.empty(room, lows.dtype), np.empty(room, lows.dtype), np.empty(room)
    buckets, shift = merge_buckets(lows, highs, counts, shift, *merged, np.zeros(66, np.int64))
    lows, highs, counts = (own[:buckets] + 0 for own in merged)  # Adding 0 clears -0.0.
    return NumberSummary(lows, highs, counts, missing, shift)
