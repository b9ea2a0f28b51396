"""Finding the values that repeat in a column of very many, in bounded memory.

One pass narrows them down by their hashes, and a second counts those that are left exactly. So
the result does not depend on how the rows were split.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from skewcube.columns.cells import Cells
from skewcube.columns.fields import Field
from skewcube.columns.summary import NumberSummary, ValueSummary
from skewcube.columns.values import WIDEST, numbers_of

LEAST_ROWS = 10
MOST_REPEATED = 4000
MOST_HASHES = 1 << 18

_MIXER = np.uint64(0x9E3779B97F4A7C15)  # Odd, so no two numbers get one hash.
_SIEVE_BITS = 20


def least_repeats(distinct: float, rows: float) -> float:
    """The rows that a value needs. It is more than ten only among millions, and crowded ones."""
    return max(LEAST_ROWS, rows / MOST_HASHES if distinct > MOST_HASHES else 0)


def is_exact(field: Field, summary: Any) -> bool:
    """Whether a summary holds every value with its own weight."""
    if isinstance(summary, NumberSummary):
        return field.dtype not in WIDEST and bool(np.all(summary.lows == summary.highs))
    return not summary.others


@dataclass(frozen=True)
class Hashes:
    """The frequent hashes of a column, by the summary of Misra and Gries.

    Every hash has from its count to `doubt` more rows, and `doubt` is under `least`.
    """

    keys: np.ndarray
    counts: np.ndarray
    rows: float
    doubt: float

    @classmethod
    def of(cls, field: Field, cells: Cells, counts: np.ndarray | None) -> Hashes:
        keys, present = _hashes(field, cells)
        keys, counts = keys[present], None if counts is None else counts[present]
        return cls._tallied(keys, counts, len(keys) if counts is None else counts.sum(), 0.0)

    def merge(self, other: Hashes) -> Hashes:
        keys, counts = np.append(self.keys, other.keys), np.append(self.counts, other.counts)
        return self._tallied(keys, counts, self.rows + other.rows, self.doubt + other.doubt)

    @classmethod
    def _tallied(cls, keys: np.ndarray, counts: Any, rows: float, doubt: float) -> Hashes:
        if counts is None:
            keys = np.sort(keys)
            firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
            keys, counts = keys[firsts], np.diff(firsts, append=len(keys))
        else:
            keys, places = np.unique(keys, return_inverse=True)
            counts = np.bincount(places, counts)
        if len(keys) > MOST_HASHES:
            cut = np.sort(counts)[-MOST_HASHES - 1]
            keys, counts, doubt = keys[counts > cut], counts[counts > cut] - cut, doubt + cut
        return cls(keys, counts, float(rows), float(doubt))

    @property
    def least(self) -> float:
        return least_repeats(np.inf if self.doubt else len(self.keys), self.rows)

    def candidates(self) -> np.ndarray:
        """The hashes that may belong to a value that is listed."""
        sure = np.sort(self.counts)[-MOST_REPEATED] if len(self.keys) >= MOST_REPEATED else 0
        return self.keys[self.counts + self.doubt >= max(self.least, sure)]


def count_candidates(
    field: Field, candidates: np.ndarray, cells: Cells, counts: np.ndarray | None
) -> ValueSummary:
    """The rows of each value that has one of these hashes, and the missing rows."""
    keys, present = _hashes(field, cells)
    shift = np.uint64(64 - _SIEVE_BITS)
    sieve = np.zeros(1 << _SIEVE_BITS, np.bool_)
    sieve[candidates >> shift] = True
    kept = sieve[keys >> shift]
    kept[kept] = np.isin(keys[kept], candidates)
    kept |= ~present
    view = field.view(cells)
    few = view.holding(field.name, view.series(field.name).filter(kept))
    values, _ = few.count_values(field.name, None if counts is None else counts[kept])
    return ValueSummary(values, float((~kept).sum() if counts is None else counts[~kept].sum()))


def _hashes(field: Field, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    """A hash of each row's value, whatever type the batch stores it in, and if it has one."""
    series = field.view(cells).series(field.name)
    if series.dtype.is_numeric() or series.dtype.is_temporal():
        values, missing = numbers_of(series)
        numbers = values.astype(np.float64) + 0.0  # Adding 0 clears -0.0.
        bits = numbers.view(np.uint64)
        if values.dtype.kind != "f":  # Long ids would run together as floats.
            bits = np.where(np.abs(numbers) < 2**53, bits, values.astype(np.uint64))
        present = np.ones(len(values), np.bool_) if missing is None else ~missing
        return (bits ^ (bits >> np.uint64(32))) * _MIXER, present
    return series.cast(pl.String).hash().to_numpy(), series.is_not_null().to_numpy()
