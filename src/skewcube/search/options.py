"""The thresholds of a search."""

from dataclasses import dataclass
from typing import Any

from skewcube.runtime.arguments import one_of, real, whole

MINIMALITIES = ("relative", "fixed", "none")
DIRECTIONS = ("both", "higher", "lower")
METHODS = ("auto", "exhaustive", "fourier")

_RANGES: dict[str, dict[str, Any]] = {
    "min_skew": {},
    "margin": {"least": 0, "most": 1},
    "alpha": {"most": 1},
    "min_support": {"least": 0, "most": 1},
    "time_limit": {},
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
                object.__setattr__(self, name, real(name, value, **limits))
        one_of("minimality", self.minimality, MINIMALITIES)
        one_of("direction", self.direction, DIRECTIONS)
        one_of("method", self.method, METHODS)
