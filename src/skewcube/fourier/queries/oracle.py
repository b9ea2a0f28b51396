"""A function behind a counter, and the terms learned of it. Points and sets are packed bits."""

from collections.abc import Callable
from dataclasses import dataclass
from math import log

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skewcube.errors import InputError, LimitError
from skewcube.fourier.bits import signs, unpack_rows
from skewcube.fourier.spectrum import Spectrum
from skewcube.kernels.arrays import Floats, Words
from skewcube.runtime.progress import stage

Function = Callable[[NDArray[np.int64]], ArrayLike]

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

    def flips(self, variables: NDArray[np.intp]) -> Words:
        """For each of these variables, the mask that flips it."""
        masks = np.zeros((len(variables), self.words), np.uint64)
        masks[np.arange(len(variables)), variables // 64] = 1 << (variables % 64).astype(np.uint64)
        return masks


@dataclass(frozen=True)
class Terms:
    """A sum of parities: one packed set and one coefficient for each."""

    sets: Words
    values: Floats

    @classmethod
    def empty(cls, words: int) -> "Terms":
        return cls(np.zeros((0, words), np.uint64), np.zeros(0))

    def __call__(self, points: Words) -> Floats:
        return np.concatenate(
            [characters(block, self.sets) @ self.values for block in blocks(points, self.sets)]
        )

    def __add__(self, other: "Terms") -> "Terms":
        sets, places = np.unique(np.vstack([self.sets, other.sets]), axis=0, return_inverse=True)
        values = np.zeros(len(sets))
        np.add.at(values, places.ravel(), np.concatenate([self.values, other.values]))
        return Terms(sets, values)

    def reaching(self, size: float) -> "Terms":
        """The terms of at least this magnitude."""
        kept = np.abs(self.values) >= size
        return Terms(self.sets[kept], self.values[kept])

    def bound(self) -> float:
        """A bound on the magnitude of the sum."""
        return float(np.abs(self.values).sum())

    def spectrum(self, n: int) -> Spectrum:
        sets = (tuple(np.flatnonzero(bits).tolist()) for bits in unpack_rows(self.sets, n))
        return Spectrum(zip(sets, self.values.tolist(), strict=True)).largest()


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


def blocks(points: Words, sets: Words) -> list[Words]:
    """Cut the points so that each block's table of characters stays small."""
    step = max(1, _BATCH_CELLS // max(1, len(sets)))
    return [points[start : start + step] for start in range(0, len(points), step)]


def characters(points: Words, sets: Words) -> Floats:
    """χ_S(x), with a row for each point and a column for each set."""
    shared = np.zeros((len(points), len(sets)), np.uint64)
    for word in range(points.shape[1]):
        shared ^= points[:, word, None] & sets[:, word]
    return 1.0 - 2.0 * (np.bitwise_count(shared) & 1)


def span(basis: Words) -> Words:
    """Every XOR of basis vectors: row u takes vector j when bit j of u is set."""
    points = np.zeros((1, basis.shape[1]), np.uint64)
    for vector in basis:
        points = np.vstack([points, points ^ vector])
    return points


def buckets_of(sets: Words, basis: Words) -> NDArray[np.int64]:
    """Where each set lands in the transform of a function restricted to a shift of the span."""
    return (1 << np.arange(len(basis))) @ (characters(basis, sets) < 0)
