"""The distributions that the paper builds for its lower bounds (sections 5.3 and 7).

Each is a `Distribution`. Its `extend` method hides it among more variables.
"""

from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from skewcube.errors import LimitError, OptionError
from skewcube.fourier.bits import all_points
from skewcube.fourier.checks import require_points, variable_list
from skewcube.fourier.distributions import Distribution
from skewcube.runtime.arguments import real, whole
from skewcube.runtime.arrays import Bits

__all__ = ["dual_bch", "noisy_parity", "subcube", "tribes"]

_MOST_BCH_BITS = 26


def subcube(n: int, fixed: int | None = None) -> Distribution:
    """Uniform on the points whose first `fixed` variables are +1 (Lemma 6).

    By default all are fixed, which gives the point mass of Theorem 8.

    >>> subcube(10, fixed=3).sup_norm
    Fraction(8, 1)
    """
    n = whole("n", n, 1)
    width = n if fixed is None else whole("fixed", fixed, 0, n)
    return Distribution(np.zeros((1, width), np.bool_)).extend(n)


def tribes(count: int, size: int) -> Distribution:
    """One of `count` blocks of `size` variables, picked at random, is all +1 (Theorem 9).

    Fixing one variable of each block to −1 gives an empty cube, whose parents are not empty.

    >>> tribes(2, 3).skew({0: -1, 3: -1})
    Fraction(-1, 1)
    """
    points = _listed_points(whole("count", count, 1, 64) * whole("size", size, 1, 64))
    unanimous = ~points.reshape(-1, count, size).any(axis=2)
    return Distribution(points, unanimous.sum(axis=1))


def dual_bch(n: int, distance: int) -> Distribution:
    """Uniform on the dual of the even-weight BCH code of length n (Lemma 19, Theorem 10).

    Any `distance` − 1 variables are independent, so every skewed cube with `distance` conditions
    is minimal, with margin 1. n + 1 must be a power of 2, and the distance even.

    >>> dual_bch(7, 4).level_weight(3), dual_bch(7, 4).level_weight(4)
    (Fraction(1, 1), Fraction(8, 1))
    """
    n = whole("n", n, 3)
    if n & (n + 1):
        raise OptionError(f"n must be one less than a power of 2, such as 7, 15 or 31, not {n}.")
    if whole("distance", distance, 2, n) % 2:
        raise OptionError(f"distance must be even, not {distance}.")
    degree = n.bit_length()
    if 1 + degree * distance // 2 > _MOST_BCH_BITS:
        raise LimitError("This code has too many points to list. Lower n or distance.")

    # The checks: even weight, and α, α³, ... are roots. Even powers follow from the odd ones.
    powers = _field_powers(degree)
    words = np.array([[False] * n, [True] * n])
    for root in range(1, distance - 2, 2):
        for bit in range(degree):
            check = (powers[np.arange(n) * root % n] >> bit & 1).astype(np.bool_)
            if not (words == check).all(axis=1).any():
                words = np.vstack([words, words ^ check])
    return Distribution(words)


def _listed_points(n: int) -> Bits:
    require_points(1 << n, n)
    return all_points(n)


def _field_powers(degree: int) -> np.ndarray:
    """1, α, α², ... in GF(2^degree), modulo the first polynomial whose root α generates it."""
    size = 1 << degree
    polynomial, powers = size - 1, [1]
    while len(set(powers)) < size - 1:
        polynomial, powers = polynomial + 2, [1]
        for _ in range(size - 2):
            doubled = powers[-1] << 1
            powers.append(doubled ^ polynomial if doubled & size else doubled)
    return np.array(powers)


def noisy_parity(n: int, parity: Iterable[int], noise: float | Fraction) -> Distribution:
    """n uniform variables and then a label: the product of `parity`, negated with chance `noise`.

    This is Theorem 2's distribution, on n + 1 variables. The noise is taken to nine decimals.

    >>> noisy_parity(100, [4, 70], noise=0.25).coefficient([4, 70, 100])
    Fraction(1, 2)
    """
    n = whole("n", n, 1)
    variables = variable_list(parity, n)
    rate = Fraction(real("noise", noise, least=0, most=0.5)).limit_denominator(10**9)
    points = _listed_points(len(variables) + 1)
    wrong = np.logical_xor.reduce(points, axis=1)
    counts = np.where(wrong, rate.numerator, rate.denominator - rate.numerator)
    return Distribution(points, counts).extend(n + 1, at=[*variables, n])
