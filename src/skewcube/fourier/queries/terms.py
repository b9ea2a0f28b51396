"""Sums of parities, and the subspaces that hash them. Points and sets are packed bits."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skewcube.fourier.bits import unpack_rows
from skewcube.fourier.spectrum import Spectrum
from skewcube.runtime.arrays import Floats, Words

_BLOCK_CELLS = 1 << 17


@dataclass(frozen=True)
class ParitySum:
    """A sum of parities: one packed set and one coefficient for each."""

    sets: Words
    values: Floats

    @classmethod
    def empty(cls, words: int) -> ParitySum:
        return cls(np.zeros((0, words), np.uint64), np.zeros(0))

    def __call__(self, points: Words) -> Floats:
        return np.concatenate(
            [characters(block, self.sets) @ self.values for block in blocks(points, self.sets)]
        )

    def __add__(self, other: ParitySum) -> ParitySum:
        sets, places = np.unique(np.vstack([self.sets, other.sets]), axis=0, return_inverse=True)
        values = np.zeros(len(sets))
        np.add.at(values, places.ravel(), np.concatenate([self.values, other.values]))
        return ParitySum(sets, values)

    def reaching(self, size: float) -> ParitySum:
        """The terms of at least this magnitude."""
        kept = np.abs(self.values) >= size
        return ParitySum(self.sets[kept], self.values[kept])

    def bound(self) -> float:
        """A bound on the magnitude of the sum."""
        return float(np.abs(self.values).sum())

    def spectrum(self, n: int) -> Spectrum:
        sets = (tuple(np.flatnonzero(bits).tolist()) for bits in unpack_rows(self.sets, n))
        return Spectrum(zip(sets, self.values.tolist(), strict=True)).largest()


def blocks(points: Words, sets: Words) -> list[Words]:
    """Cut the points so that each block's table of characters stays small."""
    step = max(1, _BLOCK_CELLS // max(1, len(sets)))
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
