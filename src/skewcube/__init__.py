"""List every minimal subgroup of a table that departs from what was expected."""

from typing import TYPE_CHECKING

from skewcube.errors import InputError, LimitError, OptionError, SkewcubeError
from skewcube.runtime.lazy import lazy_names

if TYPE_CHECKING:
    from skewcube import datasets, fourier
    from skewcube.api import audit, compare, find, inspect
    from skewcube.disparity.api import fairness
    from skewcube.estimators.low_degree import LowDegreeClassifier, LowDegreeRegressor
    from skewcube.estimators.pidscore import PIDScore
    from skewcube.fourier import BooleanFunction
    from skewcube.io.options import Query, ReadOptions
    from skewcube.oracles import find_in_distribution
    from skewcube.results.fairness import Fairness
    from skewcube.results.finding import Finding
    from skewcube.results.result import Findings, load

__all__ = [
    "BooleanFunction",
    "Fairness",
    "Finding",
    "Findings",
    "InputError",
    "LimitError",
    "LowDegreeClassifier",
    "LowDegreeRegressor",
    "OptionError",
    "PIDScore",
    "Query",
    "ReadOptions",
    "SkewcubeError",
    "audit",
    "compare",
    "datasets",
    "fairness",
    "find",
    "find_in_distribution",
    "fourier",
    "inspect",
    "load",
]

# Names load on first use, so that `skewcube --help` imports neither Numba nor Polars.
_HOMES = {
    "BooleanFunction": "fourier",
    "Fairness": "results.fairness",
    "Finding": "results.finding",
    "Findings": "results.result",
    "LowDegreeClassifier": "estimators.low_degree",
    "LowDegreeRegressor": "estimators.low_degree",
    "PIDScore": "estimators.pidscore",
    "Query": "io.options",
    "ReadOptions": "io.options",
    "audit": "api",
    "compare": "api",
    "fairness": "disparity.api",
    "find": "api",
    "find_in_distribution": "oracles",
    "inspect": "api",
    "load": "results.result",
}
__getattr__, __dir__ = lazy_names(__name__, __all__, _HOMES)
