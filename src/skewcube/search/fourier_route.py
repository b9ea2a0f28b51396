"""The Fourier route for Boolean columns: propose the few sets of columns worth judging."""

from dataclasses import dataclass
from math import inf

import numpy as np
from numpy.typing import ArrayLike

from skewcube.errors import LimitError, OptionError
from skewcube.fourier.bits import Words, padded_words
from skewcube.fourier.finders import costs
from skewcube.fourier.finders.problem import LIST_LIMIT, MISS
from skewcube.fourier.finders.sets import odd_rows
from skewcube.kernels.fourier.parity_count import Sets
from skewcube.runtime.threads import thread_count
from skewcube.search.fourier_list import TIE, Request, listed_by_chance, plan_listing
from skewcube.search.fourier_recursion import RecursionRule, grow

DEPTH_LIMIT = 8

_SIGNS = {"both": (1, -1), "higher": (1,), "lower": (-1,)}
_WAY_OUT = "use method='exhaustive'."


@dataclass(frozen=True)
class Proposal:
    """Sets that hold the columns of every minimal skewed cube."""

    sets: list[Sets]
    """For each size from 1 to the depth, distinct sorted sets, one to a row."""
    miss_probability: float
    finder: str


def propose_sets(
    packed: Words,
    rows: int,
    shares: ArrayLike,
    *,
    depth: int,
    min_skew: float,
    margin: float,
    minimality: str,
    direction: str,
    threads: int | None = None,
    seed: int = 0,
) -> Proposal:
    """List the heavy sets once, and grow cubes from them (Theorems 11 and 12).

    `packed` is as from `pack_columns`, and `shares[i]` is the reference's chance of a 1 in column
    i. The proposal holds at any alpha, since it tests skews alone.
    """
    if minimality not in ("relative", "fixed"):
        raise OptionError(
            f"The Fourier route lists minimal cubes only. Set minimality, or {_WAY_OUT}"
        )
    packed, shares = np.ascontiguousarray(packed), np.asarray(shares, np.float64)
    varying = np.flatnonzero((shares > 0) & (shares < 1)).astype(np.int32)
    request = _request(rows, shares[varying], depth, min_skew, margin)
    if len(varying) < len(shares):
        # A column that is constant, as the reference expects, changes no cube's skew.
        constant = np.setdiff1d(np.arange(len(shares), dtype=np.int32), varying)
        if np.any(odd_rows(packed, constant[:, None], threads) != rows * shares[constant]):
            raise OptionError(
                f"The Fourier route cannot take a value that occurs but has a share of 0 in the "
                f"reference. Give it a share, or {_WAY_OUT}"
            )
        packed = packed[varying]

    empty = [np.empty((0, size), np.int32) for size in range(1, depth + 1)]
    if request.depth == 0:
        return Proposal(empty, 0.0, "scan")
    heavy = plan_listing(request).run(packed, np.random.default_rng(seed), threads)
    rule = RecursionRule(margin, minimality == "relative", _SIGNS[direction])
    found = [varying[sets] for sets in grow(packed, request, rule, heavy, threads)]
    return Proposal(found + empty[len(found) :], 0.0 if heavy.exact else MISS, heavy.finder)


def estimated_seconds(
    rows: int, shares: ArrayLike, depth: int, min_skew: float, margin: float, threads: int | None
) -> float:
    """About how long `propose_sets` takes on rows that nearly follow the reference.

    Infinite if the route cannot take the options, or sampling noise alone would flood its list.
    """
    shares = np.asarray(shares, np.float64)
    try:
        request = _request(rows, shares[(shares > 0) & (shares < 1)], depth, min_skew, margin)
        if request.depth == 0:
            return 0.0
        listing = plan_listing(request)
    except LimitError, OptionError:
        return inf
    by_chance = listed_by_chance(listing)
    if max(by_chance) > LIST_LIMIT / 2:
        return inf
    counting = by_chance[-1] * 2**request.depth * padded_words(rows) * costs.LONE_WORD
    growing = sum(count * 3**size for size, count in enumerate(by_chance, start=1))
    return (listing.seconds + counting) / thread_count(threads) + growing * costs.RECURSION_CELL


def _request(rows: int, shares: np.ndarray, depth: int, min_skew: float, margin: float) -> Request:
    depth = min(depth, len(shares))
    if depth > DEPTH_LIMIT:
        raise LimitError(
            f"The Fourier route goes to depth {DEPTH_LIMIT}. Lower depth, or {_WAY_OUT}"
        )
    threshold = margin * min_skew / 2 ** (depth - 1) - TIE * (1 + min_skew)
    if threshold <= 0:
        raise OptionError(
            f"The Fourier route needs min_skew and margin above 0. Raise them, or {_WAY_OUT}"
        )
    return Request(int(rows), shares, depth, float(min_skew), threshold)
