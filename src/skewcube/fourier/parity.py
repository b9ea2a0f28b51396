"""Learning a sparse parity from noisy labels (section 7 of the paper)."""

from bisect import bisect_left
from itertools import takewhile
from math import ceil, comb, inf, log
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from skewcube.errors import InputError, OptionError
from skewcube.fourier.bits import as_bits, pack_columns
from skewcube.fourier.finders import choose
from skewcube.fourier.finders.problem import MISS, Job, Problem
from skewcube.fourier.finders.sets import coefficients
from skewcube.fourier.heavy import pack_table, usual_bias
from skewcube.runtime.arguments import whole
from skewcube.runtime.arrays import Sets, Words, zero_words
from skewcube.runtime.display import progress_for_people
from skewcube.runtime.threads import parallel_map

FALSE_ANSWER = 1e-3
"""The most that labels unrelated to X may risk of giving a parity."""


@progress_for_people()
def learn_parity(
    X: ArrayLike,
    y: ArrayLike,
    size: int,
    noise: float,
    method: str = "auto",
    *,
    threads: int | None = None,
    seed: int = 0,
) -> tuple[int, ...] | None:
    """The `size` columns whose parity, or its negation, gives `y` but for a share `noise` of flips.

    This is the sparse noisy parity problem of section 7. `X` and `y` hold ±1 values or bits, and
    `noise` may be an upper bound. The search stops at the first parity that fits, and returns None
    if none does. `method` is as in `heavy_coefficients`.

    >>> rng = np.random.default_rng(0)
    >>> X = rng.random((1000, 60)) < 0.5
    >>> y = X[:, 3] ^ X[:, 17] ^ X[:, 40] ^ (rng.random(1000) < 0.1)
    >>> learn_parity(X, y, size=3, noise=0.1)
    (3, 17, 40)
    """
    size, seed = whole("size", size, 1), whole("seed", seed)
    if not isinstance(noise, Real) or not 0 <= float(noise) < 0.5:
        raise OptionError(f"noise must be at least 0 and below 0.5, not {noise!r}.")
    packed, rows = _pack_with_label(X, y, threads)
    columns = len(packed) - 1
    if size > columns:
        raise OptionError(f"size is {size}, but X has only {columns} columns.")

    threshold = (rows - 2 * _most_errors(rows, comb(columns, size), float(noise))) / rows
    background = usual_bias(packed[:-1], rows) ** size
    problem = Problem(rows, columns, size, threshold, MISS / 2, True, background)
    fitted = False

    def first_fit(job: Job) -> Sets | None:
        nonlocal fitted
        for sets in job:
            fits = np.abs(coefficients(packed, rows, sets))
            if len(fits) and fits.max() >= threshold:
                fitted = True
                return sets[np.argmax(fits)]
        return None

    jobs = choose(problem, method).jobs(packed, np.random.default_rng(seed), threads)
    # Every job before one that fits is finished too, so threads do not change the answer.
    for found in parallel_map(first_fit, takewhile(lambda _: not fitted, jobs), threads):
        if found is not None:
            return tuple(sorted(_improve(packed, rows, found, threads)[1:].tolist()))
    return None


def _pack_with_label(X: ArrayLike, y: ArrayLike, threads: int | None) -> tuple[Words, int]:
    table, rows = pack_table(X, threads)
    labels = as_bits(y, "y")
    if labels.shape not in ((rows,), (rows, 1)):
        raise InputError(f"y must hold one label for each of {rows:,} rows, not {labels.shape}.")
    packed = zero_words(len(table) + 1, table.shape[1])
    return np.concatenate([table, pack_columns(labels.reshape(rows, 1))], out=packed), rows


def _most_errors(rows: int, sets: int, noise: float) -> int:
    """The errors allowed: as many as noise can cause, and fewer than chance can reach.

    Both come from the Chernoff bound on a binomial tail.
    """
    surprise = log(2 * sets) - log(FALSE_ANSWER)
    counts = range(rows // 2 + 1)
    by_chance = bisect_left(
        counts, True, key=lambda e: rows * _divergence(e / rows, 0.5) < surprise
    )
    if by_chance <= ceil(noise * rows):
        needed = ceil((surprise + 1) / _divergence(noise, 0.5))
        raise InputError(
            f"On {rows:,} rows, a parity with noise {noise:g} cannot be told from one that fits by "
            f"chance. Pass well over {needed:,} rows, or fewer columns."
        )
    by_noise = bisect_left(
        counts,
        True,
        lo=int(noise * rows) + 1,
        key=lambda e: rows * _divergence(e / rows, noise) > -log(MISS / 2),
    )
    return min(by_chance, by_noise) - 1


def _divergence(share: float, rate: float) -> float:
    """The Kullback–Leibler divergence of one coin from another."""
    sides = (share, rate), (1 - share, 1 - rate)
    return sum(seen * log(seen / due) if due else inf for seen, due in sides if seen)


def _improve(packed: Words, rows: int, found: Sets, threads: int | None) -> Sets:
    """Swap one column at a time while the fit improves: a near copy of a column can fit too."""
    while True:
        others = np.setdiff1d(np.arange(len(packed)), found)
        swaps = np.tile(found, (len(found) - 1, len(others), 1))
        for position, swapped in enumerate(swaps, start=1):
            swapped[:, position] = others
        options = np.vstack([found, swaps.reshape(-1, len(found))])
        best = np.argmax(np.abs(coefficients(packed, rows, options, threads)))
        if best == 0:
            return found
        found = options[best]
