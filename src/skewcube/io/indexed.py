"""A block of text as its distinct cells, so that each is looked at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from skewcube.io.table import nulls
lazy from skewcube.io.arrow import tallied, text_indices  # Other sources open without Numba.


@dataclass(frozen=True)
class Indexed:
    """An index past the distinct cells stands for a missing one."""

    distinct: pl.Series
    indices: np.ndarray

    @classmethod
    def of(cls, cells: pl.Series) -> Indexed:
        indices, firsts = text_indices(cells)
        return cls(cells.gather(firsts), indices)

    @property
    def dtype(self) -> pl.DataType:
        return self.distinct.dtype

    @cached_property
    def counts(self) -> np.ndarray:
        """The rows that hold each distinct cell."""
        return tallied(self.indices, len(self.distinct))[:-1]

    def spread(self, values: pl.Series) -> pl.Series:
        """Each row's value, given that of each distinct cell."""
        if self.indices.max(initial=0) >= len(values):
            values = pl.concat([values, nulls(values.name, 1, values.dtype)], rechunk=True)
        return values[pl.Series(self.indices.astype(np.uint32, copy=False))]
