"""List every minimal subgroup of a table that departs from what was expected."""

from skewcube.errors import InputError, LimitError, OptionError, SkewcubeError

# Names load on first use, so that `skewcube --help` imports neither Numba nor Polars.
lazy from skewcube import datasets, fourier
lazy from skewcube.api import audit, compare, find, inspect
lazy from skewcube.disparity.api import fairness
lazy from skewcube.estimators.low_degree import LowDegreeClassifier, LowDegreeRegressor
lazy from skewcube.estimators.pidscore import PIDScore
lazy from skewcube.fourier import BooleanFunction
lazy from skewcube.io.options import Query, ReadOptions
lazy from skewcube.oracles import find_in_distribution
lazy from skewcube.results.fairness import Fairness
lazy from skewcube.results.finding import Finding
lazy from skewcube.results.result import Findings, load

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
