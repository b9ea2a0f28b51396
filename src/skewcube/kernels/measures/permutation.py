"""The part of the test of a mean that needs rows: the tail of a cube's sum when they are shuffled.

A parent's residuals, in standard deviations, are spread over fixed nodes. Each row is shared
between the two nearest, which keeps its mean and can only widen the tail.
"""

from math import exp, inf, log, log1p, pi, sqrt
from typing import Any

import numpy as np

from skewcube.kernels.jit import inline, kernel, routine
from skewcube.kernels.measures.means import B, D
from skewcube.kernels.measures.tails import log_normal_tail
from skewcube.kernels.simd.intrinsics import pointer, short_loops, trailing_zeros
from skewcube.kernels.simd.row_masks import cube_mask

# Nodes lie four to a doubling of size + _OFFSET, which the bits of a float give at no cost.
_OFFSET, _SHIFT, SIDE = 2.0**-6, 50, 97
_FIRST = int(np.float64(_OFFSET).view(np.int64))
_SIZES = (_FIRST + (np.arange(SIDE) << _SHIFT)).view(np.float64) - _OFFSET
NODES = np.concatenate([_SIZES, -_SIZES])
_LARGEST = float(_SIZES[-2])
# A row's parts are whole multiples of 2^-10, so that their sums are exact.
_PART_BITS = 10
# Rows that stay in cache while every parent goes over them.
_STRETCH = 1 << 13


@inline
def _spread(nodes: Any, residual: float, rows: float) -> None:
    place = np.float64(min(abs(residual), _LARGEST) + _OFFSET).view(np.int64) - _FIRST
    upper = (place >> (_SHIFT - _PART_BITS)) & ((1 << _PART_BITS) - 1)
    part = rows * (upper * 2.0**-_PART_BITS)
    node = pointer(nodes, (place >> _SHIFT) + SIDE * (residual < 0.0))
    node[0] += rows - part
    node[1] += part


@kernel
def spread_residuals(
    codes: np.ndarray,
    events: np.ndarray,
    values: np.ndarray,
    repeats: int,
    runs: np.ndarray,
    cubes: np.ndarray,
    parents: np.ndarray,
    terms: np.ndarray,
    masses: np.ndarray,
) -> None:
    """Add each parent's rows to its nodes. `terms` holds its ratio and the two groups' factors.

    `repeats` is the place of the value that says how many rows each stands for.
    """
    short_loops()
    measures, depth = values.shape[1], cubes.shape[1]
    for turn in range(-(-values.shape[0] // _STRETCH) * cubes.shape[0]):
        stretch, trial = divmod(turn, cubes.shape[0])
        ratio, nodes = terms[trial, 0], pointer(masses, trial * 2 * SIDE)
        factors = pointer(terms, 3 * trial + 1)
        for first in range(stretch * _STRETCH, min((stretch + 1) * _STRETCH, values.shape[0]), 64):
            rows = cube_mask(codes, events, runs, pointer(parents, trial * depth), depth, first)
            if not rows:
                continue
            outside = ~cube_mask(codes, events, runs, pointer(cubes, trial * depth), depth, first)
            while rows:
                bit = trailing_zeros(rows)
                rows &= rows - np.uint64(1)
                row = pointer(values, (first + bit) * measures)
                factor = factors[np.int64(outside >> np.uint64(bit)) & 1] / row[repeats]
                _spread(nodes, (row[D] - ratio * row[B]) * factor, row[repeats])


@kernel
def spread_histograms(
    counts: np.ndarray, buckets: np.ndarray, terms: np.ndarray, masses: np.ndarray
) -> None:
    """The same from each parent's rows by bucket, where all rows have one base.

    A bucket is its least and its greatest outcome, and the share of its rows taken for the latter.
    """
    short_loops()
    for trial in range(counts.shape[0]):
        ratio, factor, nodes = terms[trial, 0], terms[trial, 1], pointer(masses, trial * 2 * SIDE)
        for bucket in range(buckets.shape[0]):
            rows, own = counts[trial, bucket], pointer(buckets, 3 * bucket)
            for end in range((rows > 0.0) * (1 + (own[2] > 0.0))):
                _spread(nodes, (own[end] - ratio) * factor, rows * (own[2] if end else 1 - own[2]))


@inline
def _tilted(
    nodes: Any, masses: Any, count: int, shift: float, tilt: float
) -> tuple[float, float, float, float, float, float]:
    """The cumulant function of the rows drawn and their sum, and its derivatives."""
    value = rows = total = spread = cross = square = 0.0
    for place in range(count):
        node, mass = nodes[place], masses[place]
        odds = shift + tilt * node
        lesser = exp(-abs(odds))
        share = 1.0 / (1.0 + lesser)
        drawn, varied = mass * (share if odds > 0.0 else lesser * share), mass * lesser * share**2
        value += mass * (max(odds, 0.0) + log1p(lesser))
        rows, total = rows + drawn, total + drawn * node
        spread, cross, square = spread + varied, cross + varied * node, square + varied * node**2
    return value, rows, total, spread, cross, square


@routine
def _log_tail(nodes: Any, masses: Any, count: int, drawn: float, excess: float) -> float:
    """Skovgaard's (1987) saddlepoint tail: the chance that the rows drawn sum to `excess` over."""
    short_loops()
    rows = goal = 0.0
    for place in range(count):
        rows, goal = rows + masses[place], goal + masses[place] * nodes[place]
    share = drawn / rows
    goal, even = goal * share + excess, drawn * (1.0 - share)
    shift, tilt = log(share / (1.0 - share)), 0.0
    start = drawn * log(share) + (rows - drawn) * log1p(-share)
    best, step, shift_move, tilt_move, curve = -inf, 0.0, 0.0, 0.0, 0.0
    for _ in range(80):
        tried_shift, tried_tilt = shift + step * shift_move, tilt + step * tilt_move
        value, some, total, spread, cross, square = _tilted(
            nodes, masses, count, tried_shift, tried_tilt
        )
        gain = tried_shift * drawn + tried_tilt * goal - value
        if not gain > best:
            step *= 0.25
            continue
        best, shift, tilt, step = gain, tried_shift, tried_tilt, 1.0
        curve = spread * square - cross * cross
        if not curve > 0.0:
            break
        shift_move = (square * (drawn - some) - cross * (goal - total)) / curve
        tilt_move = (spread * (goal - total) - cross * (drawn - some)) / curve
        if shift_move * (drawn - some) + tilt_move * (goal - total) < 1e-6:
            break
    exponent = min(best - start, -start)
    root = sqrt(2.0 * max(exponent, 0.0))
    if root < 0.5:
        return log_normal_tail(root)
    # At the very end of the range the approximation fails, and Chernoff's bound takes over.
    bound = min(0.0, 0.5 * log(2.0 * pi * even) + 0.2 - exponent)
    if not curve * tilt > 0.0:
        return bound
    return min(bound, log_normal_tail(root + log(tilt * sqrt(curve / even) / root) / root))


@kernel
def shuffled_tails(
    nodes: np.ndarray,
    masses: np.ndarray,
    sources: np.ndarray,
    drawn: np.ndarray,
    excesses: np.ndarray,
    spare: np.ndarray,
    out: np.ndarray,
) -> None:
    """The log chance that `drawn` rows from each of the `sources` stray as far as its excess."""
    short_loops()
    used, held = pointer(spare, 0), pointer(spare, nodes.size)
    for trial in range(sources.size):
        count, sign = 0, 1.0 if excesses[trial] > 0.0 else -1.0
        for place in range(nodes.size):
            used[count], held[count] = sign * nodes[place], masses[sources[trial], place]
            count += held[count] > 0.0
        out[trial] = _log_tail(used, held, count, drawn[trial], sign * excesses[trial])
