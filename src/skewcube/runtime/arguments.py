"""Checks of numeric arguments."""

from math import inf
from numbers import Integral, Real

from skewcube.errors import OptionError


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


def real(name: str, value: object, below: float = inf, most: float = inf) -> float:
    """A finite number above 0, that is under `below` and at most `most`."""
    if isinstance(value, Real) and 0 < float(value) < below and float(value) <= most:
        return float(value)
    top = f" and below {below:g}" if below < inf else f" and at most {most:g}" if most < inf else ""
    raise OptionError(f"{name} must be a number above 0{top}, not {value!r}.")
