"""A user's function behind a counter of queries. Points are packed bits."""

from collections.abc import Callable, Iterator
from math import ceil, log

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skewcube.errors import InputError, LimitError
from skewcube.fourier.bits import signs, unpack_rows
from skewcube.runtime.arrays import Floats, Words
from skewcube.runtime.progress import stage

Function = Callable[[NDArray[np.int64]], ArrayLike]

BATCH_POINTS = 1 << 16
"""The points that a search holds at a time."""

# A batch of this many cells stays in cache while f reads it.
_BATCH_CELLS = 1 << 17
_FEWEST_ROWS = 256


class Oracle:
    """Queries f in batches, and keeps the accounts: queries, range, and the chance of error."""

    def __init__(
        self, f: Function, n: int, bound: float, max_queries: int, risk: float, seed: int
    ) -> None:
        self.n = n
        self.words = -(-n // 64)
        self.rng = np.random.default_rng(seed)
        self.rounding = 0.0  # Differences up to this size come from floating point.
        self.bound = bound
        self._f = f
        self._max_queries = max_queries
        self._queries = 0
        self._risk = risk
        self._claims = 0
        self._advance = stage("Querying")

    def __call__(self, points: Words) -> Floats:
        self.afford(len(points))
        self._queries += len(points)
        step = max(_FEWEST_ROWS, _BATCH_CELLS // self.n)
        starts = range(0, len(points), step)
        return np.concatenate([self._ask(points[start : start + step]) for start in starts])

    def _ask(self, points: Words) -> Floats:
        answer = self._f(signs(unpack_rows(points, self.n)).astype(np.int64))
        values = read_values(answer, len(points), "f")
        largest = float(np.abs(values).max())
        self.bound = max(self.bound, largest)
        single = np.asarray(answer).dtype == np.float32
        self.rounding = max(self.rounding, largest * (1e-5 if single else 1e-11))
        self._advance(len(points))
        return values

    def afford(self, queries: float) -> None:
        """Refuse a step before it starts, if it would pass the limit."""
        if self._queries + queries > self._max_queries:
            raise LimitError(
                f"This needs at least {self._queries + queries:,.0f} queries, and max_queries is "
                f"{self._max_queries:,}. Raise threshold or max_queries. If f has few nonzero "
                f"coefficients, pass sparsity; if |f| stays far below 1, pass bound."
            )

    def claim(self) -> float:
        """ln(1/δ) for one more statement that may fail with chance δ. The δ sum to the risk."""
        self._claims += 1
        return log(self._claims * (self._claims + 1) / self._risk)

    def random(self, count: int) -> Words:
        """Independent uniform points. No set holds the spare bits of the last word."""
        return self.rng.integers(0, 1 << 64, (count, self.words), dtype=np.uint64)

    def random_batches(self, count: float) -> Iterator[Words]:
        """`count` such points, rounded up, a batch at a time. Refused if they are too many."""
        self.afford(count)
        for done in range(0, ceil(count), BATCH_POINTS):
            yield self.random(min(BATCH_POINTS, ceil(count) - done))

    def flips(self, variables: NDArray[np.intp]) -> Words:
        """For each of these variables, the mask that flips it."""
        masks = np.zeros((len(variables), self.words), np.uint64)
        masks[np.arange(len(variables)), variables // 64] = 1 << (variables % 64).astype(np.uint64)
        return masks


def read_values(answer: ArrayLike, count: int, name: str) -> Floats:
    """Check what a user's function returned for `count` points. Booleans are bits: True is −1."""
    wanted = f"{name} must map an (m, n) array of ±1 to m finite real numbers"
    try:
        values = np.asarray(answer)
    except ValueError as error:
        raise InputError(f"{wanted}, but it returned rows of unequal length.") from error
    if values.shape not in ((count,), (count, 1)):
        raise InputError(f"{wanted}, but for {count} points it returned shape {values.shape}.")
    if values.dtype.kind not in "biuf":
        raise InputError(f"{wanted}, but it returned values of type {values.dtype}.")
    if not np.isfinite(values).all():
        raise InputError(f"{wanted}, but it returned {values[~np.isfinite(values)][0]}.")
    numbers = values.astype(np.float64).ravel()
    return 1 - 2 * numbers if values.dtype == np.bool_ else numbers
