"""Exact recovery, for functions with few terms or few variables.

On a random shifted subspace, the transform of f adds each coefficient, with a sign, into one
bucket. Flipping variable i negates the terms that hold i. Once the occupied buckets are known,
each flip leaves one unknown sign for each of them, so a few points settle it.
"""

from math import ceil

import numpy as np

from skewcube.fourier.bits import pack_rows
from skewcube.fourier.queries.oracle import Oracle
from skewcube.fourier.queries.terms import ParitySum, buckets_of, characters, span
from skewcube.fourier.transform import walsh_hadamard
from skewcube.runtime.arrays import Floats, Words

_MOST_TERMS = 1024
_ROUNDS = 12
_FIRST_DIMENSION = 6
_MOST_MATCHED = 14  # Terms whose patterns of signs are few enough to list.
_TABLE_VARIABLES = 22
_MOST_REPEATS = 1 << 14


def exact_terms(
    oracle: Oracle, threshold: float, tolerance: float | None, sparsity: int | None
) -> ParitySum | None:
    """The terms that reach the threshold, or None if no exact fit passes its test."""
    table_size = 2**oracle.n if oracle.n <= _TABLE_VARIABLES else np.inf
    # The fit is exact, so a tie is one that rounding alone would decide.
    least = threshold * (1 - 1e-6)

    def tests_needed(fit: ParitySum) -> float:
        """Agreement on so many random points shows that the fit hides no heavy coefficient."""
        unlisted = np.abs(fit.values)[np.abs(fit.values) < least].max(initial=0.0)
        slack = min(max(threshold - unlisted, threshold / 16), tolerance or threshold)
        # A coefficient of f − fit is at most its range times the share of points where it is not 0.
        rarity = (oracle.bound + fit.bound()) / slack
        if sparsity is not None:  # A sum of s parities is nonzero on 1/s of the points, or none.
            rarity = min(rarity, sparsity + len(fit.values))
        return oracle.claim() * rarity

    fit, offset = ParitySum.empty(oracle.words), oracle.random(1)
    for _ in range(_ROUNDS if table_size > _MOST_TERMS else 0):
        found = _peel(oracle, fit, offset)
        if found is None:
            break
        fit = (fit + found).reaching(oracle.rounding)
        offset = _disagreement(oracle, fit, 32)
        if len(offset):
            continue
        tests = tests_needed(fit)
        if tests > table_size:
            break
        offset = _disagreement(oracle, fit, tests)
        if not len(offset):
            return fit.reaching(least)

    # The general search asks for thousands of points for each unit of this ratio.
    if table_size**0.5 > 64 * max(1.0, oracle.bound / threshold):
        return None
    whole = _truth_table(oracle, threshold)
    return None if whole is None else whole.reaching(least)


def _truth_table(oracle: Oracle, threshold: float) -> ParitySum | None:
    """Every coefficient, from every point. None if f is noisy, and so does not repeat itself."""
    points = span(oracle.flips(np.arange(oracle.n)))
    values = oracle(points)
    repeats = ceil(min(2 * oracle.claim() * oracle.bound / threshold + 32, _MOST_REPEATS))
    again = oracle.rng.integers(0, len(points), repeats)
    if np.abs(oracle(points[again]) - values[again]).max() > oracle.rounding:
        return None
    return ParitySum(points, walsh_hadamard(values) / len(points))


def _disagreement(oracle: Oracle, fit: ParitySum, tests: float) -> Words:
    """One of `tests` random points where f differs from the fit, or none."""
    for points in oracle.random_batches(tests):
        differs = np.abs(oracle(points) - fit(points)) > 4 * oracle.rounding
        if differs.any():
            return points[differs][:1]
    return oracle.random(0)


def _peel(oracle: Oracle, fit: ParitySum, offset: Words) -> ParitySum | None:
    """The terms of f − fit that have a bucket to themselves. None if there are too many."""
    basis = oracle.random(_FIRST_DIMENSION)
    points = span(basis) ^ offset
    values = oracle(points) - fit(points)
    while True:
        sums = walsh_hadamard(values) / len(values)
        buckets = np.flatnonzero(np.abs(sums) > oracle.rounding)
        count = len(buckets)
        if count > _MOST_TERMS:
            return None
        # With 4·count² buckets, terms rarely share one. That is worth part of the flips' cost.
        if len(values) >= count * max(8, min(4 * count, oracle.n // 4)):
            break
        basis = np.vstack([basis, oracle.random(1)])
        more = points ^ basis[-1]
        points = np.vstack([points, more])
        values = np.concatenate([values, oracle(more) - fit(more)])
    if count == 0:
        return ParitySum.empty(oracle.words)

    probes = np.array(_probes(set(buckets.tolist()), len(basis)))
    parts = sums[buckets] * (1.0 - 2.0 * (np.bitwise_count(probes[:, None] & buckets) & 1))
    factors = _flip_factors(oracle, fit, points[probes], parts)
    sets = pack_rows(factors < 0)
    alone = (np.abs(np.abs(factors) - 1) < 0.01).all(axis=1) & (buckets_of(sets, basis) == buckets)
    return ParitySum(sets[alone], (sums[buckets] * characters(offset, sets)[0])[alone])


def _probes(buckets: set[int], dimension: int) -> list[int]:
    """As many places in the subspace as buckets, on which their characters are independent."""
    if len(buckets) <= 1:
        return [0] * len(buckets)
    top = 1 << dimension - 1
    low = {bucket for bucket in buckets if bucket < top}
    high = {bucket - top for bucket in buckets - low}
    # Buckets that differ in the top bit alone need places that have it set.
    paired = [top + place for place in _probes(low & high, dimension - 1)]
    return _probes(low | high, dimension - 1) + paired


def _flip_factors(oracle: Oracle, fit: ParitySum, probes: Words, parts: Floats) -> Floats:
    """The factor by which each bucket (a row) changes when each variable (a column) flips.

    `parts[p, b]` is what bucket b adds to the value at probe p.
    """

    def flipped(probe: Words) -> Floats:
        moved = probe ^ oracle.flips(unsettled)
        return oracle(moved) - fit(moved)

    count, unsettled = len(probes), np.arange(oracle.n)
    if count > _MOST_MATCHED:
        oracle.afford(count * oracle.n)
        return np.asarray(np.linalg.solve(parts, [flipped(probe) for probe in probes]), np.float64)

    # A real value tells many signs at once: one probe does, unless sums of coefficients tie.
    patterns = 1.0 - 2.0 * (np.arange(1 << count)[:, None] >> np.arange(count) & 1)
    factors, seen = np.empty((2, count, oracle.n))
    for used in range(1, count + 1):
        seen[used - 1, unsettled] = flipped(probes[used - 1])
        mixture = oracle.rng.uniform(0.5, 1.0, used) / used
        keys = patterns @ (mixture @ parts[:used])
        order = np.argsort(keys)
        wanted = mixture @ seen[:used, unsettled]
        first = np.searchsorted(keys, wanted - oracle.rounding, sorter=order)
        last = np.searchsorted(keys, wanted + oracle.rounding, sorter=order)
        single = last - first == 1
        factors[:, unsettled[single]] = patterns[order[first[single]]].T
        unsettled = unsettled[~single]
        if not len(unsettled):
            return factors
    # No pattern fits these flips, since some bucket holds several terms.
    factors[:, unsettled] = np.linalg.solve(parts, seen[:, unsettled])
    return factors
