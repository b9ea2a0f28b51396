"""Distributions on {±1}ⁿ in exact arithmetic, with the paper's bounds on them (sections 3 to 5).

A cube is a mapping from variables to signs: `{0: +1, 3: -1}` fixes x0 = +1 and x3 = −1.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skewcube.errors import InputError, LimitError, OptionError
from skewcube.fourier.bits import all_points, as_bits
from skewcube.fourier.bounds import term_count
from skewcube.fourier.checks import require_points, variable_list
from skewcube.fourier.skew_bounds import (
    level_weight_bound,
    list_size_bound,
    list_threshold,
    samples_needed,
)
from skewcube.runtime.arguments import whole
from skewcube.runtime.arrays import Bits, Floats
from skewcube.runtime.memory import require_memory

__all__ = [
    "Distribution",
    "level_weight_bound",
    "list_size_bound",
    "list_threshold",
    "samples_needed",
]

Cube = Mapping[int, int]

_MOST_TOTAL = 1 << 53
_MOST_STEPS = 1 << 32


class Distribution:
    """A distribution on {±1}ⁿ: points with whole-number counts, by default one each.

    Variables added by `extend` are uniform and take no memory, so n can be large.

    >>> psi = Distribution([[1, 1], [1, -1], [-1, -1]], counts=[6, 1, 2])
    >>> psi.skew({0: 1, 1: 1}), psi.sup_norm
    (Fraction(5, 3), Fraction(8, 3))

    To search it, call `skewcube.find(psi.points, counts=psi.counts, reference="uniform")`.
    """

    def __init__(self, points: ArrayLike, counts: ArrayLike | None = None) -> None:
        bits = as_bits(points, "points")
        if bits.ndim != 2 or not len(bits):
            raise InputError(f"points must have one row for each point, not shape {bits.shape}.")
        weights = _read_counts(counts, len(bits))
        # Rows packed into single items sort much faster than `np.unique(axis=0)`.
        self._bits, keys = bits[weights > 0], _keys(bits[weights > 0])
        self._keys, first, places = np.unique(keys, return_index=True, return_inverse=True)
        self._bits = self._bits[first]
        self._counts = np.bincount(places, weights[weights > 0]).astype(np.int64)
        self._total = int(self._counts.sum())
        self._listed = tuple(range(bits.shape[1]))  # The variable of each column of `_bits`.
        self.n = bits.shape[1]

    def __repr__(self) -> str:
        return f"<Distribution on {self.n} variables>"

    def _placed(self, n: int, variables: Iterable[int]) -> Distribution:
        """Name the columns of a new distribution, and make the rest of the n variables uniform."""
        self.n, self._listed = n, tuple(variables)
        return self

    def _columns(self, variables: Iterable[int]) -> list[int]:
        """The columns of those variables that are not uniform by construction."""
        column_of = {variable: column for column, variable in enumerate(self._listed)}
        return [column_of[variable] for variable in variables if variable in column_of]

    def _inside(self, cube: Cube) -> Bits:
        if not isinstance(cube, Mapping) or not all(map(_is_sign, cube.values())):
            raise OptionError(f"A cube maps variables to +1 or -1, as in {{0: -1}}, not {cube!r}.")
        columns = self._columns(variable_list(cube, self.n))
        wanted = [cube[self._listed[column]] < 0 for column in columns]
        return np.asarray((self._bits[:, columns] == wanted).all(axis=1))

    @property
    def points(self) -> Bits:
        """Every point of positive probability, as bits: True is −1."""
        free = sorted(set(range(self.n)) - set(self._listed))
        require_points(len(self._bits) << len(free), self.n)
        points = np.empty((len(self._bits), 1 << len(free), self.n), np.bool_)
        points[:, :, self._listed] = self._bits[:, None]
        points[:, :, free] = all_points(len(free))
        return points.reshape(len(self._bits) << len(free), self.n)

    @property
    def counts(self) -> NDArray[np.int64]:
        """The count of each of `points`."""
        copies = 1 << self.n - len(self._listed)
        require_points(len(self._bits) * copies, self.n)
        return np.repeat(self._counts, copies)

    def rows(self) -> Bits:
        """Each of `points`, as often as its count: a table with exactly this distribution."""
        require_points(self._total << self.n - len(self._listed), self.n)
        return np.repeat(self.points, self.counts, axis=0)

    def sample(self, count: int, seed: int | np.random.Generator | None = None) -> Bits:
        """`count` independent points, as bits. They are fresh ones unless `seed` is a number."""
        count = whole("count", count)
        require_memory(count * (2 * self.n + 16), f"A sample of {count:,} points", "Draw fewer.")
        if not isinstance(seed, np.random.Generator | None):
            whole("seed", seed)
        rng = np.random.default_rng(seed)
        drawn = rng.choice(len(self._bits), count, p=self._counts / self._total)
        points = rng.integers(0, 2, (count, self.n), dtype=np.bool_)
        points[:, self._listed] = self._bits[drawn]
        return points

    def density(self, points: ArrayLike) -> Floats:
        """ψ(x) = 2ⁿ·Pr[x] for each row. It can be passed to `goldreich_levin`."""
        bits = as_bits(points, "points")
        if bits.ndim != 2 or bits.shape[1] != self.n:
            raise InputError(f"points must have shape (m, {self.n}), not {bits.shape}.")
        keys = _keys(bits[:, self._listed])
        places = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        counts = np.where(self._keys[places] == keys, self._counts[places], 0)
        return np.ldexp(counts / self._total, len(self._listed))

    @property
    def sup_norm(self) -> Fraction:
        """‖ψ‖∞: how many times likelier than under uniform the likeliest point is."""
        return Fraction(int(self._counts.max()) << len(self._listed), self._total)

    def skew(self, cube: Cube) -> Fraction:
        """Pr[cube] over its probability under uniform, minus 1 (Definition 2)."""
        count = int(self._counts[self._inside(cube)].sum())
        return Fraction(count << len(self._columns(cube)), self._total) - 1

    def coefficient(self, variables: Iterable[int]) -> Fraction:
        """The Fourier coefficient of a set: the mean of the product of its variables."""
        chosen = variable_list(variables, self.n)
        columns = self._columns(chosen)
        if len(columns) < len(chosen):
            return Fraction(0)
        return Fraction(int(self._signed_counts(columns).sum()), self._total)

    def _signed_counts(self, columns: Iterable[int]) -> NDArray[np.int64]:
        odd = np.logical_xor.reduce(self._bits[:, list(columns)], axis=1)
        return np.where(odd, -self._counts, self._counts)

    def level_weight(self, degree: int, ignoring: Iterable[int] = ()) -> Fraction:
        """The sum of the squared coefficients of at most this degree, the empty set's included.

        Variables in `ignoring` do not count towards the degree, as in Corollary 9.
        """
        ignored = self._columns(variable_list(ignoring, self.n))
        others = sorted(set(range(len(self._listed))) - set(ignored))
        degree = min(whole("degree", degree), len(others))
        sets = term_count(len(others), degree) << len(ignored)
        # Each set costs a pass over the points, and a step of Python.
        if sets * max(len(self._bits), 1024) > _MOST_STEPS:
            raise LimitError(f"There are {sets:,} sets to add up. Lower the degree.")
        signs = np.where(self._bits[:, others], -1, 1)
        squares = 0
        for extra in _subsets(ignored, len(ignored)):
            squares += int(self._signed_counts(extra).sum()) ** 2
            for start in _subsets(range(len(others)), degree - 1):
                signed = self._signed_counts([*extra, *(others[place] for place in start)])
                sums = signed @ signs[:, max(start, default=-1) + 1 :]
                squares += sum(value * value for value in sums.tolist())
        return Fraction(squares, self._total**2)

    def restrict(self, cube: Cube) -> Distribution:
        """The distribution inside a cube (Definition 1). Its free variables are renumbered."""
        inside = self._inside(cube)
        if not inside.any():
            raise InputError(f"The cube {dict(cube)} has no mass, so it has no restriction.")
        return self._part(inside, [variable for variable in range(self.n) if variable not in cube])

    def marginal(self, variables: Iterable[int]) -> Distribution:
        """The distribution of these variables (Lemma 10), renumbered in the order given."""
        return self._part(self._inside({}), variable_list(variables, self.n))

    def _part(self, rows: Bits, variables: list[int]) -> Distribution:
        columns = self._columns(variables)
        place_of = {variable: place for place, variable in enumerate(variables)}
        part = Distribution(self._bits[rows][:, columns], self._counts[rows])
        return part._placed(len(variables), (place_of[self._listed[column]] for column in columns))

    def extend(self, n: int, at: Iterable[int] | None = None) -> Distribution:
        """Add independent uniform variables, up to n in all (Lemma 11).

        The present variables come first, or go to the places listed in `at`.
        """
        wider = Distribution(self._bits, self._counts)._placed(whole("n", n, self.n), ())
        places = variable_list(range(self.n) if at is None else at, wider.n)
        if len(places) != self.n:
            raise OptionError(f"at must list {self.n} places, not {len(places)}.")
        return wider._placed(wider.n, (places[variable] for variable in self._listed))


def _is_sign(value: object) -> bool:
    """True equals 1, but as a bit it would mean −1."""
    return value in (1, -1) and not isinstance(value, bool | np.bool_)


def _keys(bits: Bits) -> NDArray[np.void]:
    """One sortable item for each row. A spare bit keeps it from being empty."""
    octets = np.ascontiguousarray(np.packbits(np.pad(bits, ((0, 0), (0, 1))), axis=1))
    return octets.view(f"V{octets.shape[1]}").ravel()


def _read_counts(counts: ArrayLike | None, rows: int) -> NDArray[np.int64]:
    values = np.ones(rows, np.int64) if counts is None else np.asarray(counts)
    if values.shape != (rows,) or values.dtype.kind not in "iu" or values.min() < 0:
        raise InputError(f"counts must be {rows} integers of at least 0, one for each point.")
    if not 0 < values.sum(dtype=np.float64) < _MOST_TOTAL:
        raise InputError("counts must add up to more than 0 and less than 2^53.")
    return values.astype(np.int64)


def _subsets(items: Iterable[int], most: int) -> Iterable[tuple[int, ...]]:
    return (subset for size in range(most + 1) for subset in combinations(items, size))
