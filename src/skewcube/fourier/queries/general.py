"""Heavy coefficients of any bounded function, noisy or dense (Theorem 14).

The search works on the residual, f minus the terms found so far, at levels that halve down to the
threshold. At each level a survey either proves that no coefficient that large is left, or tells
how large the missing ones are. Only the survey and the last estimate carry the guarantee.
Reading the sets costs n times as much and need not be sure, so it runs on few buckets.
"""

from math import ceil, ldexp, log, log2, sqrt

import numpy as np

from skewcube.fourier.bits import pack_rows
from skewcube.fourier.queries.oracle import BATCH_POINTS, Oracle
from skewcube.fourier.queries.terms import ParitySum, blocks, buckets_of, characters, span
from skewcube.fourier.transform import walsh_hadamard
from skewcube.runtime.arrays import Floats, Words
from skewcube.runtime.memory import require_memory

_SHIFTS = 16  # Shifts of one subspace, over which a bucket's magnitude is averaged.
_LOUD = 2 / 3  # The share of the level from which a bucket counts as occupied.
_ODDS = 64  # A trial hears a given heavy set with at least these odds.
_CLARITY = 16  # A term's power over the noise in its bucket, when its set is read.


def heavy_terms(oracle: Oracle, threshold: float, tolerance: float) -> ParitySum:
    """Every term that reaches the threshold, each estimated to within the tolerance."""
    terms = ParitySum.empty(oracle.words)
    level = ldexp(threshold, max(0, int(log2(oracle.bound) - log2(threshold))))
    effort = 1
    while True:
        energy, most_energy = _energy(oracle, terms, level)
        faintest = _survey(oracle, terms, level, most_energy)
        if faintest is not None:
            sets = _read_sets(oracle, terms, faintest, effort * energy)
            known = len(terms.values)
            terms = terms + ParitySum(sets, np.zeros(len(sets)))
            terms = _estimate(oracle, terms, level / 4, most_energy).reaching(level / 4)
            effort *= 1 if len(terms.values) > known else 2
        elif level > threshold:
            level, effort = level / 2, 1
        else:
            return _estimate(oracle, terms, tolerance, most_energy).reaching(threshold - tolerance)


def _energy(oracle: Oracle, terms: ParitySum, level: float) -> tuple[float, float]:
    """The mean square of the residual: an estimate, and an upper bound by Chernoff's."""
    surprise = oracle.claim()
    count = 32 * surprise * max(1.0, (oracle.bound + terms.bound()) / level)
    squares = (((oracle(x) - terms(x)) ** 2).sum() for x in oracle.random_batches(count))
    mean = float(sum(squares)) / ceil(count)
    unseen = 2 * surprise * (oracle.bound + terms.bound()) ** 2 / ceil(count)
    return mean, mean + sqrt(mean * unseen) + unseen


def _estimate(oracle: Oracle, terms: ParitySum, tolerance: float, energy: float) -> ParitySum:
    """Correct every coefficient to within the tolerance, by Bernstein's inequality."""
    if not len(terms.values):
        return terms
    surprise = oracle.claim() + log(2 * len(terms.values))
    reach = 2 * (oracle.bound + terms.bound())
    count = 2 * surprise * (energy / tolerance + reach / 3) / tolerance
    sums = np.zeros(len(terms.values))
    for points in oracle.random_batches(count):
        values, done = oracle(points), 0
        for block in blocks(points, terms.sets):
            signs = characters(block, terms.sets)
            sums += (values[done : done + len(block)] - signs @ terms.values) @ signs
            done += len(block)
    return ParitySum(terms.sets, terms.values + sums / ceil(count))


class _Hashing:
    """The residual's transform on shifts of one random subspace, with `size` buckets or more."""

    def __init__(self, oracle: Oracle, terms: ParitySum, size: float) -> None:
        self.basis = oracle.random(ceil(log2(max(size, 2))))
        self.size = 1 << len(self.basis)
        oracle.afford(self.size * _SHIFTS)
        job = f"Hashing into {self.size:,} buckets"
        require_memory(8 * self.size * (2 * oracle.words + 4), job, "Raise threshold.")
        self._oracle, self._terms = oracle, terms
        self._points = span(self.basis)
        self._known = buckets_of(terms.sets, self.basis)

    def groups(self, shifts: Words) -> list[Words]:
        """Cut the shifts into batches of queries."""
        step = max(1, BATCH_POINTS // self.size)
        return [shifts[start : start + step] for start in range(0, len(shifts), step)]

    def sums(self, shifts: Words) -> Floats:
        """For each shift d and each bucket, the sum of coefficient(S)·χ_S(d) over its sets."""
        points = (shifts[:, None] ^ self._points).reshape(-1, self._oracle.words)
        sums = walsh_hadamard(self._oracle(points).reshape(len(shifts), -1)) / self.size
        known = characters(shifts, self._terms.sets) * self._terms.values
        np.subtract.at(sums.T, self._known, known.T)
        return sums

    def magnitudes(self, count: int) -> Floats:
        """Each bucket's mean magnitude over `count` random shifts."""
        groups = self.groups(self._oracle.random(count))
        return np.sum([np.abs(self.sums(group)).sum(axis=0) for group in groups], axis=0) / count


def _survey(oracle: Oracle, terms: ParitySum, level: float, energy: float) -> float | None:
    """The faintest magnitude that needs reading, or None if no coefficient reaches the level.

    A bucket's mean magnitude is at least the sample coefficient of each set in it. The points are
    pairwise independent, so that has variance energy / points, and Cantelli's inequality applies.
    """
    points = _ODDS * energy / level / level / (1 - _LOUD) ** 2
    oracle.afford(points)
    for _ in range(ceil(oracle.claim() / log(1 + _ODDS))):
        hashing = _Hashing(oracle, terms, points / _SHIFTS)
        magnitudes = hashing.magnitudes(max(1, ceil(points / hashing.size)))
        loud = magnitudes[magnitudes >= _LOUD * level]
        if len(loud):
            return float(loud.min())
    return None


def _read_sets(oracle: Oracle, terms: ParitySum, faintest: float, energy: float) -> Words:
    """The sets that rule a bucket: variable i is in one if flipping i negates its bucket."""
    # Each of the n signs must be right, so the margin over the noise grows with log n.
    clarity = max(_CLARITY, 2 * log(oracle.n) + 5)
    hashing = _Hashing(oracle, terms, clarity * max(1.0, energy / faintest**2))
    oracle.afford(hashing.size * oracle.n)
    buckets = np.flatnonzero(hashing.magnitudes(_SHIFTS) >= 0.6 * faintest)
    base = oracle.random(1)
    before = hashing.sums(base)[0, buckets]
    groups = hashing.groups(base ^ oracle.flips(np.arange(oracle.n)))
    sets = pack_rows(
        np.vstack([hashing.sums(group)[:, buckets] * before < 0 for group in groups]).T
    )
    return sets[buckets_of(sets, hashing.basis) == buckets]
