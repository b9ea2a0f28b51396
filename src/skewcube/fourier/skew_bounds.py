"""The paper's bounds on level weights, on the list of minimal cubes, and on samples."""

from fractions import Fraction
from math import e, inf, log, prod

import numpy as np

from skewcube.errors import OptionError
from skewcube.fourier.bounds import coefficient_samples, term_count
from skewcube.runtime.arguments import one_of, real, whole


def level_weight_bound(sup_norm: float | Fraction, degree: int, ignoring: int = 0) -> float:
    """Theorem 5's bound on `level_weight`, or Corollary 9's with `ignoring` variables ignored.

    >>> round(level_weight_bound(1, degree=3), 2)
    7.39
    """
    norm = _exact_norm(sup_norm)
    level = log(norm.numerator) - log(norm.denominator) + 1
    return prod([e**2, *[2] * whole("ignoring", ignoring), *[level] * whole("degree", degree)])


def _exact_norm(sup_norm: object) -> Fraction:
    """A norm of 2ⁿ can be too large for a float."""
    number = sup_norm.item() if isinstance(sup_norm, np.generic) else sup_norm
    if not isinstance(number, int | float | Fraction) or not 1 <= number < inf:
        raise OptionError(f"sup_norm must be a number of at least 1, not {sup_norm!r}.")
    return Fraction(number)


def list_threshold(depth: int, min_skew: float, margin: float) -> float:
    """εγ / 2^(k−1). Each minimal cube's variables are a union of sets with a coefficient so large.

    >>> list_threshold(depth=3, min_skew=0.5, margin=0.5)
    0.0625
    """
    gap = real("min_skew", min_skew) * real("margin", margin, most=1)
    return gap / 2 ** (whole("depth", depth, 1, 64) - 1)


def list_size_bound(
    sup_norm: float | Fraction, depth: int, min_skew: float, margin: float, direction: str = "both"
) -> float:
    """A bound on the number of minimal skewed cubes that does not depend on n.

    This is Theorem 6 ("higher") and Theorem 7 ("lower") with their constants, for
    `minimality="fixed"`. It counts the nodes of FindSkew under the corrected thresholds, so it
    grows as 1/γ² for each level, for either sign.

    >>> round(list_size_bound(2, depth=1, min_skew=0.5, margin=1, direction="higher"))
    50
    """
    norm = _exact_norm(sup_norm)
    list_threshold(depth, min_skew, margin)  # Checks these three.
    one_of("direction", direction, ("both", "higher", "lower"))
    options, allowed = (norm, depth, min_skew, margin), (1 - margin) * min_skew
    if direction == "both":
        return list_size_bound(*options, "higher") + list_size_bound(*options, "lower")
    if min_skew > (2**depth - 1 if direction == "higher" else 1):
        return 0.0

    below = [0.0]  # below[m] bounds the cubes under a node that may fix m more variables.
    for free in range(1, depth + 1):
        # The range of 1 + skew over the nodes that branch.
        if free == depth:
            low, high = 1.0, 1.0
        elif direction == "higher":
            low, high = min(1.0, (1 + min_skew) / 2**free), 1 + allowed
        else:
            low, high = max(1 - allowed, margin), 2.0 ** (depth - free)
        reach = high / list_threshold(free, min_skew, margin)
        nodes = 0.0
        for size in range(1, free + 1):
            sets = level_weight_bound(norm / Fraction(low), size) * reach * reach
            nodes += sets * 2 ** (size - 1) * (1 + below[free - size])
        below.append(nodes)
    return below[depth]


def samples_needed(n: int, degree: int, tolerance: float, confidence: float = 0.95) -> int:
    """Samples that estimate every coefficient up to this degree to within the tolerance.

    This is Lemma 20 with Hoeffding's own constants.

    >>> samples_needed(100, 3, tolerance=list_threshold(3, 0.5, 0.5) / 2)
    32181
    """
    risk = 1 - real("confidence", confidence, below=1)
    return coefficient_samples(real("tolerance", tolerance, below=1), risk, term_count(n, degree))
