"""Checks of probabilities, and of the variables of a Boolean function."""

from collections.abc import Iterable
from numbers import Real

from skewcube.errors import LimitError, OptionError
from skewcube.runtime.arguments import whole

MOST_VARIABLES = 1_000_000
_MOST_CELLS = 1 << 27


def probability(name: str, value: object) -> float:
    """A number from 0 to 1."""
    if isinstance(value, Real) and 0 <= float(value) <= 1:
        return float(value)
    raise OptionError(f"{name} must be a number from 0 to 1, not {value!r}.")


def variable_count(n: object, least: int = 0) -> int:
    """The number of variables of a function."""
    count = whole("n", n, least)
    if count > MOST_VARIABLES:
        raise LimitError(f"A function has at most {MOST_VARIABLES:,} variables, not {count:,}.")
    return count


def variable_set(variables: object, n: int = MOST_VARIABLES) -> tuple[int, ...]:
    """Different variables below `n`, sorted."""
    if not isinstance(variables, Iterable):
        raise OptionError(f"Give a set of variables as a tuple, such as (0, 2), not {variables!r}.")
    chosen = sorted(whole("A variable", variable, 0, n - 1) for variable in variables)
    if len(set(chosen)) < len(chosen):
        raise OptionError(f"The set {tuple(chosen)} names a variable twice. Name each once.")
    return tuple(chosen)


def require_points(rows: int, n: int) -> None:
    """Refuse a list of points that is too long."""
    if rows * n > _MOST_CELLS:
        raise LimitError(
            f"About 2^{rows.bit_length() - 1} points of {n} variables are too many to list. "
            f"Use fewer variables, or draw a sample."
        )
