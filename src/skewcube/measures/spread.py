"""What the first pass's summary tells of an outcome that is an amount."""

from functools import cached_property
from math import sqrt

import numpy as np

from skewcube.columns.summary import NumberSummary

# A few values are wild if they are this many times all the others, and blur those by this much.
_WILD_GAP, _WILD_BLUR, _FEW_WILD = 1e5, 1e-5, 10
# Up to this many values each have a bucket. Past it, buckets hold a small share of the rows, and
# are narrow beside their distance from the median: this many to a doubling of it.
_EXACT_VALUES, _QUANTILES, _PER_DOUBLING = 768, 256, 16


class Spread:
    """Past 65,536 distinct values, neighbours are pooled, which moves these by about 1e-6."""

    def __init__(self, summary: NumberSummary) -> None:
        self._lows, self._highs = (own.astype(np.float64) for own in (summary.lows, summary.highs))
        self._values = self._lows / 2 + self._highs / 2
        self._shares = summary.counts / summary.counts.sum()
        self.low, self.high = float(self._lows[0]), float(self._highs[-1])
        self.mean = float(np.sum(self._shares * self._values))

    @cached_property
    def deviation(self) -> float:
        gaps = self._values - self.mean
        largest = float(np.abs(gaps).max())
        if self.low == self.high or not largest:
            return 0.0
        return largest * sqrt(np.sum(self._shares * (gaps / largest) ** 2))

    def reach(self, centre: float = 0.0) -> float:
        """The furthest that a value lies from `centre`."""
        return max(self.high - centre, centre - self.low)

    def norms(self, centre: float = 0.0) -> list[float]:
        """Bounds on the power means of the distance from `centre`, for the powers 1, 2 and 3."""
        reach = self.reach(centre) or 1.0
        sizes = np.maximum(self._highs - centre, centre - self._lows) / reach
        terms, norms = self._shares, []
        for power in (1, 2, 3):
            terms = terms * sizes
            norms.append(reach * float(terms.sum()) ** (1 / power))
        return norms

    def buckets(self) -> np.ndarray:
        """Runs of values: the least, the greatest, and how far between them the mean lies."""
        starts = np.arange(len(self._values))
        if len(starts) > _EXACT_VALUES:
            below = self._shares.cumsum() - self._shares / 2
            gaps = 4 * (self._values - self._values[below.searchsorted(0.5)]) / self.deviation
            rungs = np.floor(_PER_DOUBLING * np.sign(gaps) * np.log2(1 + np.abs(gaps)))
            starts = np.flatnonzero(np.diff(rungs + np.floor(_QUANTILES * below), prepend=-np.inf))
        lows, highs = self._lows[starts], self._highs[np.append(starts[1:], 0) - 1]
        above = self._values - np.repeat(lows, np.diff(starts, append=len(self._values)))
        means = np.add.reduceat(self._shares * above, starts) / np.add.reduceat(
            self._shares, starts
        )
        return np.column_stack([lows, highs, means / np.where(highs > lows, highs - lows, 1.0)])

    def wild(self, step: float) -> float | None:
        """A value, such as a code for missing, beside which a grid of `step` blurs most rows."""
        sizes = np.abs(self._values)
        ends = np.unique(np.concatenate([sizes[: _FEW_WILD + 1], sizes[-_FEW_WILD - 1 :]]))
        ends = ends[-_FEW_WILD - 1 :]
        for least in ends[1:][ends[1:] > _WILD_GAP * ends[:-1]]:
            others = self._shares * ((sizes > 0) & (sizes < least))
            blurred = step * others.sum() > _WILD_BLUR * np.sum(others * sizes)
            if blurred and others.sum() > self._shares[sizes >= least].sum():
                return float(self._values[sizes.argmax()])
        return None
