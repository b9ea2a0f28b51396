"""The bounds of the low-degree lecture, as numbers.

Where the lecture gives only an order of growth, the result is an `OrderOfGrowth`: the formula
with its unknown constant left out. `BooleanFunction.bounds` sets each beside a measured value.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from skewcube.errors import LimitError
from skewcube.fourier.checks import probability, variable_count
from skewcube.runtime.arguments import real, whole

__all__ = [
    "OrderOfGrowth",
    "circuit_degree",
    "coefficient_samples",
    "halfspace_degree",
    "learner_error",
    "learner_samples",
    "majority_noise_sensitivity",
    "peres_noise_sensitivity",
    "tail_from_noise_sensitivity",
    "term_count",
    "tree_degree",
]

_PERES = 8.8
_MOST_TERMS = 10**300


class OrderOfGrowth(float):
    """How a bound grows, with its unknown constant left out. It is not itself a bound."""

    def __repr__(self) -> str:
        return f"{self:.4g} (order of growth only; the constant is unknown)"


@contextmanager
def _within_floats() -> Iterator[None]:
    try:
        yield
    except (OverflowError, ZeroDivisionError) as error:
        raise LimitError("This bound is too large to write down. Loosen its options.") from error


def term_count(n: int, degree: int) -> int:
    """N, the number of sets of at most `degree` of `n` variables.

    >>> term_count(64, 3)
    43745
    """
    n = variable_count(n)
    total = level = 1
    for size in range(min(whole("degree", degree), n)):
        level = level * (n - size) // (size + 1)
        total += level
        if total > _MOST_TERMS:
            raise LimitError(f"degree={degree} on {n:,} variables gives over 1e300 sets. Lower it.")
    return total


def coefficient_samples(accuracy: float, delta: float = 0.05, count: int = 1) -> int:
    """Samples that put each of `count` coefficients within `accuracy`, but for chance `delta`.

    This is Lemma 1, with Hoeffding's constant: (2 / accuracy²)·ln(2·count / delta).

    >>> coefficient_samples(0.01)
    73778
    """
    accuracy = real("accuracy", accuracy, below=1)
    delta = real("delta", delta, below=1)
    with _within_floats():
        return math.ceil(2 / accuracy**2 * math.log(2 * whole("count", count, 1) / delta))


def sampling_margin(rows: Any, chance: float) -> Any:
    """How far a mean of `rows` signs may stray to one side, but for this `chance` (Hoeffding)."""
    return np.sqrt(2 * math.log(1 / chance) / rows)


def learner_samples(n: int, degree: int, tau: float, delta: float = 0.05) -> int:
    """Uniform samples with which the learner adds at most `tau` to its squared error.

    This is Section 1.4, with a constant that holds: (2N / tau)·ln(2N / delta) for N terms.

    >>> learner_samples(10, 2, tau=0.1)
    8640
    """
    terms = term_count(n, degree)
    return coefficient_samples(math.sqrt(real("tau", tau, below=1) / terms), delta, terms)


def learner_error(tail: float, tau: float) -> float:
    """The most that the learner errs, with weight `tail` above its degree (Theorems 1 to 3).

    >>> learner_error(0.125, tau=0.125)
    0.25
    """
    return probability("tail", tail) + probability("tau", tau)


def tree_degree(depth: int) -> int:
    """The degree above which a decision tree has no weight: its depth (Section 2.1).

    >>> tree_degree(4)
    4
    """
    return whole("depth", depth)


def circuit_degree(size: int, depth: int, epsilon: float) -> OrderOfGrowth:
    """How a circuit's degree of ε-concentration grows: log₂(size / ε)^(depth − 1).

    This is Theorem 4, of Håstad and of Linial, Mansour and Nisan.

    >>> circuit_degree(size=8, depth=3, epsilon=0.25)
    25 (order of growth only; the constant is unknown)
    """
    ratio = whole("size", size, 1) / real("epsilon", epsilon, below=1)
    with _within_floats():
        return OrderOfGrowth(math.log2(ratio) ** (whole("depth", depth, 1) - 1))


def halfspace_degree(epsilon: float) -> OrderOfGrowth:
    """How a halfspace's degree of ε-concentration grows: 1 / ε² (Theorem 5).

    >>> halfspace_degree(0.1)
    100 (order of growth only; the constant is unknown)
    """
    with _within_floats():
        return OrderOfGrowth(real("epsilon", epsilon, below=1) ** -2)


def peres_noise_sensitivity(epsilon: float) -> float:
    """8.8·√ε, which no halfspace's noise sensitivity reaches (Theorem 6).

    >>> round(peres_noise_sensitivity(0.0001), 3)
    0.088
    """
    return _PERES * math.sqrt(probability("epsilon", epsilon))


def majority_noise_sensitivity(epsilon: float) -> float:
    """2·√ε, the bound on majority's noise sensitivity that Section 3.3 sketches.

    >>> majority_noise_sensitivity(0.0625)
    0.5
    """
    return 2 * math.sqrt(probability("epsilon", epsilon))


def parity_sensitivity(rate: float, size: Any) -> Any:
    """(1 − (1 − 2·rate)^size) / 2, for one size or an array (Section 3.5)."""
    if rate >= 0.25:
        return (1 - (1 - 2 * rate) ** size) / 2
    return -np.expm1(size * math.log1p(-2 * rate)) / 2  # Accurate at tiny rates too.


def tail_from_noise_sensitivity(sensitivity: float, epsilon: float, degree: int) -> float:
    """The most weight above `degree` in a function with this noise sensitivity at `epsilon`.

    Each set of k variables adds its weight times the sensitivity of a parity of k (Section 3.5).
    So the weight above `degree` is at most 2·sensitivity / (1 − (1 − 2ε)^(degree + 1)).

    >>> tail_from_noise_sensitivity(0.1875, epsilon=0.25, degree=1)
    0.5
    """
    epsilon = real("epsilon", epsilon, most=0.5)
    size = whole("degree", degree) + 1
    least = float(parity_sensitivity(epsilon, size))
    return min(1.0, probability("sensitivity", sensitivity) / least)
