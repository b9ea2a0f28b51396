"""The standard Boolean functions. Their measures are exact at any size.

True is −1, for inputs and values alike.
"""

from collections.abc import Iterable

from skewcube.fourier.checks import variable_count, variable_set
from skewcube.fourier.functions.closed import Majority, Tribes
from skewcube.fourier.functions.function import BooleanFunction
from skewcube.runtime.arguments import whole

__all__ = ["and_", "dictator", "majority", "or_", "parity", "tribes"]


def dictator(n: int, variable: int = 0) -> BooleanFunction:
    """The value of one of `n` variables (Section 3.1).

    >>> dictator(3, variable=1).spectrum()
    {(1,): 1.0}
    """
    return parity(n, [variable])


def parity(n: int, variables: Iterable[int] | None = None) -> BooleanFunction:
    """The product of `variables`, or of all `n` (Section 3.5).

    >>> round(parity(2).noise_sensitivity(0.1), 6)
    0.18
    """
    n = variable_count(n, least=1)
    chosen = variable_set(range(n) if variables is None else variables, n)
    return BooleanFunction.from_spectrum({chosen: 1.0}, n)


def and_(n: int) -> BooleanFunction:
    """−1 when all `n` variables are −1. The formula of Section 3.2 is this function's.

    >>> and_(2).truth_table().tolist()
    [1, 1, 1, -1]
    """
    return BooleanFunction(Tribes(1, variable_count(n, least=1), "AND"))


def or_(n: int) -> BooleanFunction:
    """−1 when any of `n` variables is −1.

    >>> or_(2).truth_table().tolist()
    [1, -1, -1, -1]
    """
    return BooleanFunction(Tribes(variable_count(n, least=1), 1, "OR"))


def majority(n: int) -> BooleanFunction:
    """The sign of the sum of `n` variables, with +1 on a tie (Section 3.3).

    >>> majority(3).spectrum()
    {(0,): 0.5, (1,): 0.5, (2,): 0.5, (0, 1, 2): -0.5}
    """
    return BooleanFunction(Majority(variable_count(n, least=1)))


def tribes(count: int, width: int) -> BooleanFunction:
    """An OR of `count` ANDs, each on the next `width` variables.

    >>> tribes(count=2, width=3).coefficient(())
    0.53125
    """
    count, width = whole("count", count, 1), whole("width", width, 1)
    variable_count(count * width)
    return BooleanFunction(Tribes(count, width, "tribes"))
