"""The `hashing` finder: bucket half-sets by their parities on a few sampled rows.

The halves of a set with coefficient ρ agree on a random row with probability p = (1 + |ρ|) / 2, or
disagree that often. So they share a bucket of b rows with probability p^b, against 2^−b for
unrelated halves. With b near log2 of the number of halves M, the work is M^(1 + log2(1/p)).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb
from threading import local

import numpy as np
from numpy.typing import NDArray

from skewcube.fourier.finders import costs
from skewcube.fourier.finders.problem import ROUNDING, Job, Problem
from skewcube.fourier.finders.screen import Screen, sample_rows
from skewcube.fourier.finders.splits import Split
from skewcube.kernels.fourier.parity_hash import (
    BATCH,
    LINK_BITS,
    Buckets,
    probe_halves,
    store_halves,
)
from skewcube.runtime.arrays import Floats, Words

_MOST_HALVES = 1 << 22
_SIGN_BIT = LINK_BITS - 1
_FINGERPRINT_BITS = 64 - LINK_BITS
_FINGERPRINT_PASS = 0.9
"""The least share of a heavy set's collisions that the fingerprint lets through."""


@dataclass(frozen=True)
class Hashing:
    """Rounds of hashing on `bits` rows, with fingerprints that may differ in `cutoff` more."""

    split: Split
    bits: int
    cutoff: int
    rounds: int
    screen: Screen
    seconds: float
    name = "hashing"
    exact = False

    def jobs(self, packed: Words, rng: np.random.Generator, threads: int | None) -> Iterator[Job]:
        split, problem = self.split, self.split.problem
        stored, probing = split.halves
        stages = self.screen.draw(packed, rng, threads)
        mine = local()

        def job(deal: NDArray[np.int32], rows: NDArray[np.int64]) -> Job:
            if not hasattr(mine, "buckets"):
                mine.buckets = Buckets(
                    np.empty(1 << self.bits, np.uint32),
                    np.empty(len(stored) + 1, np.uint64),
                    np.empty((2, BATCH), np.uint64),
                )
            keys = sample_rows(packed, rows)[:, 0]
            # Flipping by one row's bit makes opposite halves collide as equal ones do.
            keys = np.where(keys >> _SIGN_BIT & 1, ~keys, keys)
            label = keys[-1] if problem.labelled else np.uint64(0)
            keys = keys[deal]
            store_halves(keys, label, stored, mine.buckets)
            pairs = np.empty((16 * BATCH, 2), np.int32)
            done = flying = 0
            while done < len(probing) or flying:
                done, flying, found = probe_halves(
                    keys, probing, mine.buckets, self.cutoff, done, flying, pairs
                )
                sets = split.join(deal, pairs[:found, 0], pairs[:found, 1])
                yield self.screen.keep(stages, sets, problem.threshold)

        for deal in split.deals("Hashing", self.rounds, rng):
            yield job(deal, rng.integers(problem.rows, size=64))


def plan(problem: Problem) -> Hashing:
    """The cheapest split and bucket width."""
    agree = (1 + problem.threshold - ROUNDING) / 2
    chance = (1 + problem.background) / 2
    passing = _fingerprint_passes(agree)
    cutoff = int(np.searchsorted(passing, _FINGERPRINT_PASS))
    stray = _fingerprint_passes(chance)[cutoff]

    shares = (0.5, 0.6, 0.7, 0.8, 0.9) if problem.size % 2 else (0.5,)
    splits = [Split.dealing(problem, share, _MOST_HALVES) for share in shares]
    per_candidate = costs.CANDIDATE + splits[0].screen(problem.sets).seconds / problem.sets
    options = []
    for split in splits:
        stored, probing = split.counts
        for bits in range(_SIGN_BIT + 1):
            rounds = split.rounds(agree ** (bits + 1) * passing[cutoff])
            collisions = stored * probing * (chance ** (bits + 1) + (1 - chance) ** (bits + 1))
            near = (4 << bits) + 8 * stored <= costs.NEAR_BYTES
            seconds = rounds * (
                costs.ROUND
                + 64 * problem.columns * costs.GATHER_BIT
                + (1 << bits) * costs.CLEAR_BUCKET
                + (stored + probing) * (costs.NEAR_BUCKET if near else costs.FAR_BUCKET)
                + collisions * (costs.COLLISION + stray * per_candidate)
            )
            options.append((seconds, split, bits, rounds, rounds * collisions * stray))
    seconds, split, bits, rounds, candidates = min(options, key=lambda option: option[0])
    return Hashing(split, bits, cutoff, rounds, split.screen(candidates), seconds)


def _fingerprint_passes(agree: float) -> Floats:
    """The chance that two fingerprints differ in at most 0, 1, 2, ... bits."""
    bits = _FINGERPRINT_BITS
    return np.cumsum(
        [comb(bits, d) * (1 - agree) ** d * agree ** (bits - d) for d in range(bits + 1)]
    )
