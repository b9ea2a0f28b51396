"""Reading a question's own columns: amounts, chances and classes."""

from functools import reduce
from operator import or_
from typing import Any

import numpy as np
import polars as pl

from skewcube.columns.cells import Cells
from skewcube.columns.dictionaries import dictionary_of
from skewcube.columns.fields import Field
from skewcube.columns.values import numbers_of
from skewcube.errors import InputError
from skewcube.measures.names import quoted_name

# Sums of squares must stay far from overflow.
LARGEST = 1e60
# Up to this many, a comparison with each is quicker than a lookup.
_FEW_EVENTS = 8


def missing_rows(cells: Cells, name: str) -> np.ndarray | None:
    series = cells.series(name)
    if series.dtype.is_float():
        return numbers_of(series)[1]
    return series.is_null().to_numpy() if series.null_count() else None


def reals(cells: Cells, name: str, role: str) -> np.ndarray:
    """A column of finite numbers."""
    field, column = Field.of(cells.table, name), quoted_name(name, "Column")
    if field.kind not in ("number", "boolean", "empty"):
        raise InputError(f"{column} holds {field.holds}, but {role} must be a number.")
    values, missing = numbers_of(cells.series(name))
    if missing is not None:
        raise InputError(f"{column} has missing values, but each row needs {role}.")
    values = values.astype(np.float64, copy=False)
    if len(values) and max(-values.min(), values.max()) > LARGEST:
        raise InputError(f"{column} holds an infinity, or a value over {LARGEST:g} in size.")
    return values


def amounts(cells: Cells, name: str, role: str) -> np.ndarray:
    """A column of finite numbers, none of them negative."""
    values = reals(cells, name, role)
    if len(values) and values.min() < 0:
        raise InputError(
            f"{quoted_name(name, 'Column')} holds {values.min():g}, but {role} cannot be negative. "
            "Correct those rows."
        )
    return values


def whole_counts(cells: Cells, name: str) -> np.ndarray:
    counts = amounts(cells, name, "a count")
    if np.any(counts != np.rint(counts)):
        raise InputError(
            f"{quoted_name(name, 'Column')} holds fractions, but counts must be whole. "
            "Use weights for those."
        )
    return counts


def chances(cells: Cells, name: str, metric: str) -> np.ndarray:
    values = reals(cells, name, "a probability")
    if values.min() < 0 or values.max() > 1:
        raise InputError(
            f"Metric {metric!r} needs probabilities from 0 to 1, but {quoted_name(name)} runs "
            f"from {values.min():g} to {values.max():g}."
        )
    return values


def matches(cells: Cells, name: str, event: Any) -> np.ndarray:
    """Which rows hold this value, or one of a tuple of them."""
    field = Field.of(cells.table, name)
    wanted = [field.parse(own) for own in (event if isinstance(event, tuple) else [event])]
    if field.kind == "number":
        numbers = numbers_of(cells.series(name))[0]
        if len(wanted) > _FEW_EVENTS:
            return np.isin(numbers, wanted)
        return reduce(or_, (numbers == own for own in wanted))
    flags = np.empty(cells.rows, np.uint8)
    cells.translate(name, dict.fromkeys(wanted, 1), 0, flags)
    return flags.view(np.bool_)


def differ(cells: Cells, one: str, other: str) -> np.ndarray:
    """Which rows hold different classes in two columns."""
    classes: dict[Any, int] = {}

    def numbered(name: str) -> np.ndarray:
        dictionary = dictionary_of(cells.table, name)
        seen = np.flatnonzero(dictionary.tally()).tolist()
        lookup = np.zeros(dictionary.size + 1, np.int32)
        lookup[seen] = [classes.setdefault(own, len(classes)) for own in dictionary.values(seen)]
        return lookup[dictionary.indices]

    series = [cells.series(name) for name in (one, other)]
    if all(own.dtype.is_numeric() or isinstance(own.dtype, pl.Boolean) for own in series):
        return numbers_of(series[0])[0] != numbers_of(series[1])[0]
    return numbered(one) != numbered(other)
