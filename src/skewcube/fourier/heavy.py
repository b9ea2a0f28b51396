"""The heavy low-degree Fourier coefficients of rows of bits (Problem 3, Algorithm 3)."""

from dataclasses import replace
from math import comb
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skewcube.errors import InputError, LimitError
from skewcube.fourier.bits import as_bits, pack_columns
from skewcube.fourier.finders import choose
from skewcube.fourier.finders.matmul import Matmul
from skewcube.fourier.finders.problem import (
    LIST_LIMIT,
    MISS,
    ROUNDING,
    Job,
    Plan,
    Problem,
    miss_per_set,
)
from skewcube.fourier.finders.sets import all_sets, coefficients
from skewcube.fourier.spectrum import Spectrum
from skewcube.runtime.arguments import real, whole
from skewcube.runtime.arrays import Words
from skewcube.runtime.display import progress_for_people
from skewcube.runtime.threads import parallel_map

_BIAS_WORDS = 1 << 10


@progress_for_people()
def heavy_coefficients(
    X: ArrayLike,
    degree: int,
    threshold: float,
    method: str = "auto",
    *,
    threads: int | None = None,
    seed: int = 0,
    xp: Any = np,
) -> Spectrum:
    """Every set of 1 to `degree` columns whose product has a mean of at least `threshold` in size.

    This is Problem 3 of the paper, for the distribution that picks a row of `X` at random. `X`
    holds ±1 values or bits. `method` is "scan", "hashing", "matmul" or "auto", and `xp` is the
    array API namespace in which "matmul" works. The values are exact and come largest first. The
    chance that any set is missing is at most 1e-6, whatever the order of the rows.

    >>> X = np.random.default_rng(0).choice([-1, 1], (2000, 30))
    >>> X[:, 9] = -X[:, 2] * X[:, 5]
    >>> heavy_coefficients(X, degree=3, threshold=0.5)
    {(2, 5, 9): -1.0}
    """
    degree, seed = whole("degree", degree, 1), whole("seed", seed)
    threshold = real("threshold", threshold, most=1)
    packed, rows = pack_table(X, threads)
    plans = plan_sizes(rows, len(packed), degree, threshold, method, usual_bias(packed, rows))
    plans = [replace(plan, xp=xp) if isinstance(plan, Matmul) else plan for plan in plans]
    rng = np.random.default_rng(seed)
    return list_heavy(packed, rows, threshold, plans, rng, threads).largest()


def plan_sizes(
    rows: int, columns: int, degree: int, threshold: float, method: str = "auto", bias: float = 0.0
) -> list[Plan]:
    """A plan for each size up to `degree`. Together they miss with probability at most MISS."""
    sizes = range(1, min(degree, columns) + 1)
    plans = []
    for size in sizes:
        miss = miss_per_set(MISS / len(sizes), comb(columns, size))
        problem = Problem(rows, columns, size, threshold, miss, background=bias**size)
        plans.append(choose(problem, method))
    return plans


def list_heavy(
    packed: Words,
    rows: int,
    threshold: float,
    plans: list[Plan],
    rng: np.random.Generator,
    threads: int | None,
) -> Spectrum:
    """Run the plans, count their candidates on all rows, and keep the heavy ones."""
    heavy = Spectrum()

    def verify(job: Job) -> None:
        for sets in job:
            if plan.name != "scan":  # Rounds find a heavy set many times over.
                sets = sets[[members not in heavy for members in map(tuple, sets.tolist())]]
            values = coefficients(packed, rows, sets)
            kept = np.abs(values) >= threshold * (1 - ROUNDING)
            heavy.update(zip(map(tuple, sets[kept].tolist()), values[kept].tolist(), strict=True))
            if len(heavy) > LIST_LIMIT:
                raise LimitError(
                    f"More than {LIST_LIMIT:,} coefficients reach {threshold:.3g}. Raise the "
                    f"threshold, lower the degree, or leave out columns that are nearly constant. "
                    f"On {rows:,} rows, chance alone gives coefficients of about {rows**-0.5:.2g}."
                )

    for plan in plans:
        parallel_map(verify, plan.jobs(packed, rng, threads), threads)
    return heavy


def pack_table(X: ArrayLike, threads: int | None) -> tuple[Words, int]:
    """Check that `X` is a table of bits with at least one row. Returns it packed, and its rows."""
    bits = as_bits(X)
    if bits.ndim != 2 or 0 in bits.shape:
        raise InputError(
            f"X must be a 2-D array with a row for each sample and a column for each variable, "
            f"and not empty, but its shape is {bits.shape}."
        )
    return pack_columns(bits, threads), len(bits)


def usual_bias(packed: Words, rows: int) -> float:
    """The mean magnitude of the columns' own coefficients, on the first rows. For costs only."""
    head = np.ascontiguousarray(packed[:, :_BIAS_WORDS])
    singles = all_sets(len(packed), 1)
    return float(np.abs(coefficients(head, min(rows, 64 * _BIAS_WORDS), singles)).mean())
