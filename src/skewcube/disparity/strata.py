"""Which rows of two groups count as alike in the controlled columns."""

import numpy as np

from skewcube.disparity.tally import numbered
from skewcube.runtime.arrays import renumbered

# Exact matches serve while this share of the smaller group has one.
_MATCHED = 0.9
_ROWS_EACH, _MOST_STRATA = 30, 100
_ROUNDS, _RIDGE = 40, 0.5


def strata_of(codes: np.ndarray, first: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A stratum for each cell, given its code on each control and if it is the `first` group's.

    Rows are alike if they agree on every control. Where several controls leave too few such
    matches, they are alike if they have the same propensity to be in the first group. Neither
    looks at the outcome, so a test within strata stays valid.
    """
    distinct, exact = numbered(codes)
    if len(codes) < 2:
        return exact
    sides = [np.bincount(exact, rows * own, distinct.shape[1]) for own in (first, ~first)]
    smaller, larger = sorted(sides, key=np.sum)
    if smaller[larger > 0].sum() >= _MATCHED * smaller.sum():
        return exact
    sizes = sides[0] + sides[1]
    order = np.argsort(_log_odds(distinct, sides[0], sizes), kind="stable")
    count = min(max(sizes.sum() // _ROWS_EACH, 5), _MOST_STRATA)
    strata = np.empty(len(sizes), np.int64)
    strata[order] = (sizes[order].cumsum() - sizes[order]) * count // sizes.sum()
    # A cell with many rows passes over some numbers, and no stratum may be empty.
    return renumbered(strata)[1][exact]


def _log_odds(codes: np.ndarray, hits: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """A logistic regression with a term for each code, fitted one column at a time."""
    odds = np.full(len(sizes), np.log(hits.sum() / (sizes - hits).sum()))
    terms = [np.zeros(own.max() + 1) for own in codes]
    for _ in range(_ROUNDS):
        moved = 0.0
        for own, term in zip(codes, terms, strict=True):
            chances = 1 / (1 + np.exp(-odds))
            slope = np.bincount(own, hits - sizes * chances) - _RIDGE * term
            step = (slope / (np.bincount(own, sizes * chances * (1 - chances)) + _RIDGE)).clip(
                -1, 1
            )
            term += step
            odds, moved = odds + step[own], max(moved, np.abs(step).max())
        if moved < 0.01:
            break
    return odds.round(9)
