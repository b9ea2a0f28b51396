"""The columns of one batch of rows, as arrays."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from skewcube.kernels.codes import recode, tally
from skewcube.table.load import Table


class Dictionary(NamedTuple):
    """A column as an index for each row. The last index, `size`, stands for a missing value."""

    indices: np.ndarray
    size: int
    labels: Any  # The value at each index, or a Categorical series that knows them.

    def values(self, indices: list[int]) -> list[Any]:
        """The values at these rising indices, with None for missing."""
        missing = [None] if indices and indices[-1] == self.size else []
        known = indices[: len(indices) - len(missing)]
        if isinstance(getattr(self.labels, "dtype", None), pl.Categorical):
            categories = self.labels.dtype.categories
            return [categories[index] for index in known] + missing
        if isinstance(self.labels, pl.Series):
            few = len(self.labels) <= 1024
            labels = (
                self.labels.to_list()
                if few
                else dict(zip(known, self.labels.gather(known), strict=True))
            )
            return [labels[index] for index in known] + missing
        return [self.labels[index] for index in known] + missing

    def tally(self, weights: np.ndarray | None = None) -> np.ndarray:
        """The rows, or the weight, at each index."""
        if weights is not None or self.size > 4096:
            return np.bincount(self.indices, weights, self.size + 1)
        counts = np.zeros((4, self.size + 1), np.int32)
        tally(self.indices, counts)
        return counts.sum(axis=0)


def kind_of(table: Table, name: str) -> str | None:
    """How a column is searched, going by its type; None if it cannot be."""
    dtype = table.frame.get_column(name).dtype
    if isinstance(dtype, pl.Boolean):
        return "boolean"
    if isinstance(dtype, pl.String | pl.Categorical | pl.Enum):
        return "ordered" if name in table.ordered else "category"
    if dtype.is_numeric():
        return "number"
    if dtype.is_temporal():
        return "date"
    return "empty" if isinstance(dtype, pl.Null) else None


def declared_values(table: Table, name: str) -> list[Any]:
    """The values that a column's type allows, whether or not they occur."""
    dtype = table.frame.get_column(name).dtype
    if isinstance(dtype, pl.Enum):
        return list(table.levels[name]) if name in table.levels else dtype.categories.to_list()
    return [False, True] if isinstance(dtype, pl.Boolean) else []


def numbers_of(series: pl.Series) -> tuple[np.ndarray, np.ndarray | None]:
    """A numeric or date column's values, and which of them are missing if any are.

    Dates count days, and other times microseconds, the finest that a bound can be saved in.
    """
    dtype = series.dtype
    if dtype.is_temporal():
        unit = "ns" if isinstance(dtype, pl.Time) else getattr(dtype, "time_unit", "us")
        series = series.to_physical().cast(pl.Int64)
        series = series // 1000 if unit == "ns" else series * 1000 if unit == "ms" else series
    elif dtype in (pl.Int128, pl.UInt128, pl.Null, pl.Float16):
        series = series.cast(pl.Float64)
    elif isinstance(dtype, pl.Boolean):
        series = series.cast(pl.UInt8)
    if series.dtype.is_float():
        values = series.to_numpy().astype(np.float64, copy=False)
        missing = np.isnan(values)
        return values, missing if missing.any() else None
    if series.null_count():
        return series.fill_null(0).to_numpy(), series.is_null().to_numpy()
    return series.to_numpy(), None


def dictionary_of(series: pl.Series, levels: tuple | None = None) -> Dictionary:
    """Any column as indices. `levels` stands in for the categories of an Enum."""
    if isinstance(series.dtype, pl.String | pl.Null):
        series = series.cast(pl.Categorical(pl.Categories.random()))
    dtype = series.dtype
    labels: Any
    if isinstance(dtype, pl.Boolean):
        if not series.null_count():
            return Dictionary(_frozen(series.to_numpy().view(np.uint8)), 2, (False, True))
        physical, size, labels = series.cast(pl.UInt8), 2, (False, True)
    elif isinstance(dtype, pl.Enum):
        physical, size, labels = (
            series.to_physical(),
            len(dtype.categories),
            levels or dtype.categories,
        )
    elif isinstance(dtype, pl.Categorical):
        # Polars forgets the names of the categories once no series of them is left.
        physical, labels = series.to_physical(), series
        highest: Any = physical.max()
        size = 0 if highest is None else highest + 1
    else:
        series = series.fill_nan(None) if dtype.is_float() else series
        labels = series.drop_nulls().unique().sort()
        physical, size = series.rank("dense") - 1, len(labels)
    # Two index types keep compilation short.
    if size > 255 or not isinstance(physical.dtype, pl.UInt8):
        physical = physical if isinstance(physical.dtype, pl.UInt32) else physical.cast(pl.UInt32)
    if physical.null_count():
        physical = physical.fill_null(size)
    return Dictionary(_frozen(physical.to_numpy()), size, labels)


def _frozen(indices: np.ndarray) -> np.ndarray:
    """Polars hands out read-only and writable arrays, and Numba would compile for each."""
    indices.flags.writeable = False
    return indices


class Cells:
    """A batch of rows. It remembers its dictionaries, which both passes over the rows need."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.rows = table.frame.height
        self._dictionaries: dict[str, tuple[Dictionary, list[int], list[Any]]] = {}

    def series(self, name: str) -> pl.Series:
        return self.table.frame.get_column(name)

    def count_values(
        self, name: str, weights: np.ndarray | None = None, least: float = 0.0
    ) -> tuple[dict[Any, float], float]:
        """The weight of each value that has at least `least`, and that of all the others."""
        series = self.series(name)
        if isinstance(series.dtype, pl.Boolean) and weights is None:
            true, missing = series.sum(), series.null_count()
            counts = {False: self.rows - true - missing, True: true, None: missing}
            return {value: float(count) for value, count in counts.items() if count}, 0.0
        others, whole = 0.0, True
        if least > 0 and _mostly_distinct(series):
            series, weights, others = _without_rare(series, weights, least)
            whole = False
        dictionary = dictionary_of(series, self.table.levels.get(name))
        tallies = dictionary.tally(weights)
        wanted = tallies >= max(least, 1e-300)
        wanted[-1] = tallies[-1] > 0
        indices = np.flatnonzero(wanted).tolist()
        values, counts = dictionary.values(indices), tallies[wanted].tolist()
        rare = float(tallies.sum()) - sum(counts) if least > 0 else 0.0
        if whole and not isinstance(series.dtype, pl.Boolean):
            self._dictionaries[name] = dictionary, indices if not rare else [], values
        return dict(zip(values, counts, strict=True)), others + max(rare, 0.0)

    def translate(self, name: str, codes: dict[Any, int], default: int, out: np.ndarray) -> None:
        """Write the code of each row's value to the bytes of `out`."""
        dictionary, indices, values = self._dictionaries.get(name) or (
            self._indexed(name, codes),
            [],
            [],
        )
        if not indices:
            small = dictionary.size <= 2
            indices = (
                list(range(dictionary.size + 1))
                if small
                else np.flatnonzero(dictionary.tally()).tolist()
            )
            values = dictionary.values(indices)
        lookup = np.full(dictionary.size + 1, default, np.uint8)
        lookup[indices] = found = [codes.get(value, default) for value in values]
        if found == indices or (
            dictionary.size == 2
            and found[:2] == indices[:2] == [0, 1]
            and not self.series(name).null_count()
        ):
            np.copyto(out, dictionary.indices, casting="unsafe")
        else:
            recode(dictionary.indices, lookup, out)

    def _indexed(self, name: str, codes: dict[Any, int]) -> Dictionary:
        series = self.series(name)
        if not isinstance(series.dtype, pl.String):
            return dictionary_of(series, self.table.levels.get(name))
        # Only the wanted texts are indexed, so that a column of ids costs no memory.
        texts = [value for value in codes if isinstance(value, str)]
        known = series.cast(pl.Enum(texts), strict=False).to_physical().cast(pl.UInt32)
        indices = known.fill_null(len(texts))
        if series.null_count():
            indices = indices + series.is_null().cast(pl.UInt32)
        return Dictionary(_frozen(indices.to_numpy()), len(texts) + 1, [*texts, object()])


def _mostly_distinct(series: pl.Series) -> bool:
    if not isinstance(series.dtype, pl.String) or len(series) < 1 << 16:
        return False
    return series.gather_every(len(series) // 2048).n_unique() > 1800


def _without_rare(
    series: pl.Series, weights: np.ndarray | None, least: float
) -> tuple[pl.Series, np.ndarray | None, float]:
    """Drop the rows whose hash bucket is too light to hold a value of weight `least`."""
    buckets = (series.hash().to_numpy() >> np.uint64(48)).astype(np.intp)
    kept = (np.bincount(buckets, weights) >= least)[buckets] | series.is_null().to_numpy()
    if weights is None:
        return series.filter(kept), None, float(len(kept) - np.count_nonzero(kept))
    return series.filter(kept), weights[kept], float(weights[~kept].sum())
