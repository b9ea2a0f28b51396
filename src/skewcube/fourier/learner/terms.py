"""Lists of sets of variables, and their parities summed over rows by popcounts.

A list of sets is a matrix with one set to a row, padded on the left with −1.
"""

import numpy as np
from numpy.typing import NDArray

from skewcube.fourier.bounds import term_count
from skewcube.kernels.fourier.parity_runs import count_runs
from skewcube.runtime.arrays import Floats, Sets, Words, zero_words
from skewcube.runtime.memory import require_memory
from skewcube.runtime.threads import parallel_map

_BYTES_PER_TERM = 400
_BLOCK_WORDS = 1024
_WORDS_PER_TASK = 1 << 23
_FEWEST_SETS_PER_TASK = 256


def low_degree_sets(n: int, degree: int, outputs: int = 1) -> Sets:
    """Every set of at most `degree` variables: by size, then in lexicographic order."""
    count, width = term_count(n, degree), max(1, min(degree, n))
    size = count * (12 * width + 32 + 16 * outputs)
    require_memory(size, f"degree={degree} on {n:,} variables", "Lower the degree.")
    sets = np.full((count, width), -1, np.int32)
    start, end = 0, 1
    while end < count:
        # Each set of the last size is followed by every variable above its own.
        level = sets[start:end]
        children = n - 1 - level[:, -1]
        start, end = end, end + int(children.sum())
        sets[start:end, :-1] = np.repeat(level[:, 1:], children, axis=0)
        sets[start:end, -1] = np.arange(end - start) + np.repeat(n - np.cumsum(children), children)
    return sets


def set_sizes(sets: Sets) -> NDArray[np.intp]:
    """The number of variables in each set."""
    return np.asarray(np.count_nonzero(sets >= 0, axis=1))


def require_terms(count: int) -> None:
    """Refuse a `Spectrum` that is too long."""
    way_out = "Lower the degree, or raise the threshold."
    require_memory(count * _BYTES_PER_TERM, "Listing these coefficients", way_out)


def as_tuples(sets: Sets) -> list[tuple[int, ...]]:
    """Each set as the key that a `Spectrum` takes."""
    return [tuple(row[row.count(-1) :]) for row in sets.tolist()]


def parity_sums(
    columns: Words, rows: int, sets: Sets, label: Words | None = None, threads: int | None = None
) -> NDArray[np.int64]:
    """For each set, the sum over the rows of its parity times the ±1 `label`."""
    # The label is the first member of every set, and the padding reads a column of zeros.
    packed = zero_words(len(columns) + 2, columns.shape[1])
    packed[0], packed[2:] = 0 if label is None else label, columns
    odd = np.zeros(len(sets), np.int64)
    step = max(_FEWEST_SETS_PER_TASK, _WORDS_PER_TASK // columns.shape[1])

    def work(start: int) -> None:
        part = sets[start : start + step]
        members = np.zeros((len(part), sets.shape[1] + 1), np.int32)
        np.add(part.T, 2, out=members.T[1:], order="C")
        count_runs(packed, members, odd[start : start + step], zero_words(_BLOCK_WORDS))

    parallel_map(work, range(0, len(sets), step), threads)
    return rows - 2 * odd


def gram(columns: Words, rows: int, sets: Sets, threads: int | None = None) -> Floats:
    """The mean over the rows of the product of each two sets' parities."""
    first, second = np.triu_indices(len(sets), 1)
    pairs = np.hstack([sets[first], sets[second]])
    matrix = np.eye(len(sets))
    means = parity_sums(columns, rows, pairs, threads=threads) / rows
    matrix[first, second] = matrix[second, first] = means
    return matrix
