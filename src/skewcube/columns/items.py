"""Columns of lists: which rows hold which items."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from skewcube.columns.cells import Cells
from skewcube.columns.dictionaries import dictionary_of
from skewcube.columns.summary import MAX_BUCKETS, ValueSummary


@dataclass(frozen=True)
class ItemSummary:
    """The weight of the rows that hold each item, that have a list, and that have none."""

    items: ValueSummary
    present: float
    missing: float

    def merge(self, other: ItemSummary) -> ItemSummary:
        items = self.items.merge(other.items)
        return ItemSummary(items, self.present + other.present, self.missing + other.missing)


def item_type(dtype: Any) -> Any:
    """The type of a list's items, if they are text or whole numbers. Otherwise None."""
    inner: Any = dtype.inner if isinstance(dtype, pl.List | pl.Array) else None
    named = isinstance(inner, pl.String | pl.Categorical | pl.Enum | pl.Null)
    return inner if named or (inner is not None and inner.is_integer()) else None


def summarise_items(
    cells: Cells, name: str, weights: np.ndarray | None, least: float
) -> ItemSummary:
    """Where the items are very many, those with less weight than `least` are forgotten."""
    absent = cells.series(name).is_null().to_numpy()
    missing = float(absent.sum() if weights is None else weights[absent].sum())
    present = float(cells.rows if weights is None else weights.sum()) - missing
    flat, rows = _flattened(cells, name)
    dictionary = dictionary_of(flat.table, name)
    width = dictionary.size + 1
    # An item that a list repeats counts once.
    pairs = np.sort(rows * width + dictionary.indices)
    rows, indices = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], width)
    tallies = np.bincount(indices, None if weights is None else weights[rows], width)[:-1]
    doubt = least if np.count_nonzero(tallies) > MAX_BUCKETS else 0.0
    kept = np.flatnonzero((tallies > 0) & (tallies >= doubt)).tolist()
    counts = dict(zip(dictionary.values(kept), map(float, tallies[kept]), strict=True))
    return ItemSummary(ValueSummary(counts, 0.0, doubt), present, missing)


def rows_with(cells: Cells, name: str, item: Any, among: Sequence[Any]) -> pl.Series:
    """Whether each row's list holds an item. All of `among`, at most 254, are found at once."""

    def coded() -> tuple[np.ndarray, np.ndarray]:
        flat, rows = _flattened(cells, name)
        codes = np.empty(flat.rows, np.uint8)
        flat.translate(name, {own: code for code, own in enumerate(among)}, len(among), codes)
        return rows, codes

    rows, codes = cells.derived((name, among), coded)
    holds = np.zeros(cells.rows, np.bool_)
    holds[rows[codes == among.index(item)]] = True
    return pl.Series(holds)


def _flattened(cells: Cells, name: str) -> tuple[Cells, np.ndarray]:
    """All the items as one column, and the row of each."""
    series = cells.series(name)
    if (inner := item_type(series.dtype)) is None:  # Every value is missing.
        return cells.holding(name, pl.Series(dtype=pl.String)), np.empty(0, np.int64)
    series = series.cast(pl.List(inner))
    lengths = np.nan_to_num(series.list.len().to_numpy()).astype(np.int64)
    flat = series.explode(empty_as_null=False, keep_nulls=False)
    return cells.holding(name, flat), np.repeat(np.arange(cells.rows), lengths)
