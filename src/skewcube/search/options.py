"""The thresholds of a search."""

from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import Any

from skewcube.errors import OptionError, choices
from skewcube.runtime.arguments import whole

MINIMALITIES = ("relative", "fixed", "none")
DIRECTIONS = ("both", "higher", "lower")
METHODS = ("auto", "exhaustive", "fourier")

# Each number's range, and whether each end belongs to it.
_RANGES = {
    "min_skew": (0, inf, False, False),
    "margin": (0, 1, True, True),
    "alpha": (0, 1, False, True),
    "min_support": (0, 1, True, True),
    "time_limit": (0, inf, False, False),
}


@dataclass(frozen=True)
class Options:
    """What is reported, and how it is looked for. See `skewcube.find`."""

    depth: int
    min_skew: float
    margin: float
    alpha: float | None
    min_support: float
    minimality: str
    direction: str
    method: str
    seed: int
    time_limit: float | None = None

    def __post_init__(self) -> None:
        for name, least in (("depth", 1), ("seed", 0)):
            object.__setattr__(self, name, whole(name, getattr(self, name), least, 2**63 - 1))
        for name, limits in _RANGES.items():
            value = getattr(self, name)
            if value is not None or name not in ("alpha", "time_limit"):
                object.__setattr__(self, name, _in_range(name, value, *limits))
        for name, known in (
            ("minimality", MINIMALITIES),
            ("direction", DIRECTIONS),
            ("method", METHODS),
        ):
            if (value := getattr(self, name)) not in known:
                raise OptionError(f"{name} cannot be {value!r}. {choices(value, known)}")


def _in_range(
    name: str, value: Any, low: float, high: float, from_low: bool, to_high: bool
) -> float:
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if low < number < high or (from_low and number == low) or (to_high and number == high):
            return number
    upper = "" if high == inf else f" and at most {high}"
    raise OptionError(
        f"{name} must be {'at least' if from_low else 'above'} {low}{upper}, not {value!r}."
    )
