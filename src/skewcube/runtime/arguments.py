"""Checks of arguments."""

from collections.abc import Collection
from math import inf
from numbers import Integral, Real

from skewcube.errors import OptionError, choices


def whole(name: str, value: object, least: int = 0, most: float = inf) -> int:
    """A whole number from `least` to `most`."""
    if (
        isinstance(value, int | Integral)
        and not isinstance(value, bool)
        and least <= int(value) <= most
    ):
        return int(value)
    span = f"of at least {least}" if most > 1e18 else f"from {least} to {most}"
    raise OptionError(f"{name} must be a whole number {span}, not {value!r}.")


def real(
    name: str, value: object, below: float = inf, most: float = inf, least: float | None = None
) -> float:
    """A finite number under `below` and at most `most`. It is above 0, unless `least` is given."""
    if isinstance(value, float | Real) and not isinstance(value, bool):
        number = float(value)
        if (number > 0 if least is None else number >= least) and below > number <= most:
            return number
    bottom = "above 0" if least is None else f"of at least {least:g}"
    top = f" and below {below:g}" if below < inf else f" and at most {most:g}" if most < inf else ""
    raise OptionError(f"{name} must be a number {bottom}{top}, not {value!r}.")


def one_of(name: str, value: object, known: Collection[str]) -> str:
    """One of some names."""
    if isinstance(value, str) and value in known:
        return value
    raise OptionError(f"{name} cannot be {value!r}. {choices(value, known)}")
