"""Checks of probabilities, variables and points."""

from collections.abc import Iterable

from skewcube.errors import InputError, LimitError, OptionError
from skewcube.runtime.arguments import real, whole

MOST_VARIABLES = 1_000_000
_MOST_CELLS = 1 << 27


def probability(name: str, value: object) -> float:
    """A number from 0 to 1."""
    return real(name, value, least=0, most=1)


def variable_count(n: object, least: int = 0) -> int:
    """The number of variables of a function."""
    count = whole("n", n, least)
    if count > MOST_VARIABLES:
        raise LimitError(f"A function has at most {MOST_VARIABLES:,} variables, not {count:,}.")
    return count


def enough_variables(n: int | None, highest: int) -> int:
    """The `n` that was given, or else the least that includes variable `highest`."""
    count = variable_count(highest + 1 if n is None else n)
    if count <= highest:
        raise InputError(f"Variable {highest} needs n of at least {highest + 1}, but n is {n}.")
    return count


def variable_list(variables: object, n: int = MOST_VARIABLES) -> list[int]:
    """Different variables below `n`, in the order given."""
    if not isinstance(variables, Iterable):
        raise OptionError(f"Give a set of variables as a tuple, such as (0, 2), not {variables!r}.")
    chosen = [whole("A variable", variable, 0, n - 1) for variable in variables]
    if len(set(chosen)) < len(chosen):
        raise OptionError(f"The set {tuple(chosen)} names a variable twice. Name each once.")
    return chosen


def variable_set(variables: object, n: int = MOST_VARIABLES) -> tuple[int, ...]:
    """Different variables below `n`, sorted."""
    return tuple(sorted(variable_list(variables, n)))


def require_points(rows: int, n: int) -> None:
    """Refuse a list of points that is too long."""
    if rows * n > _MOST_CELLS:
        raise LimitError(
            f"About 2^{rows.bit_length() - 1} points of {n} variables are too many to list. "
            f"Use fewer variables, or draw a sample."
        )
