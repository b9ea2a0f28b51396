"""How the low-degree estimators read each column as one bit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skewcube.errors import InputError
from skewcube.fourier.bits import as_bits
from skewcube.runtime.arrays import Bits, Floats


@dataclass(frozen=True)
class BooleanColumns:
    """Columns that all hold bits, or all hold ±1. The coding of `fit` holds for later rows."""

    signs: bool

    def read(self, X: NDArray[Any]) -> Bits:
        if X.dtype == bool:
            return X
        minus = (-1 if self.signs else 1) == X
        plus = (1 if self.signs else 0) == X
        if np.count_nonzero(minus) + np.count_nonzero(plus) < X.size:
            row, column = np.argwhere(~(minus | plus))[0]
            raise InputError(
                f"The model was fitted on {'-1 and +1' if self.signs else '0 and 1'}, but "
                f"X[{row}, {column}] is {X[row, column]}. Use the same coding as in fit."
            )
        return np.asarray(minus)

    def names(self, columns: list[str]) -> list[str]:
        return columns


@dataclass(frozen=True)
class CutColumns:
    """Mixed columns. A value above its column's cut is a 1 bit, except in a column of ±1."""

    cuts: Floats
    signs: Bits
    boolean: Bits

    def read(self, X: NDArray[Any]) -> Bits:
        return np.asarray((self.cuts < X) ^ self.signs)

    def names(self, columns: list[str]) -> list[str]:
        described = zip(columns, self.cuts.tolist(), self.boolean, strict=True)
        return [name if boolean else f"({name} > {cut!r})" for name, cut, boolean in described]


def learn_coding(X: NDArray[Any], cut: bool) -> tuple[BooleanColumns | CutColumns, Bits]:
    """The coding of X, and X as bits. Without `cut`, other values are refused."""
    try:
        bits = as_bits(X)
    except InputError:
        if not cut:
            raise
        coding = _cut_at_medians(X)
        return coding, coding.read(X)
    # One cell shows the coding: with ±1, a set bit is −1 and a clear one is 1.
    return BooleanColumns(signs=bool(X.dtype != bool and X[0, 0] != bits[0, 0])), bits


def _cut_at_medians(X: NDArray[Any]) -> CutColumns:
    ones = X == 1
    bits = (ones | (X == 0)).all(axis=0)
    signs = (ones | (X == -1)).all(axis=0) & ~bits
    cuts = np.zeros(X.shape[1])
    for column in np.flatnonzero(~(bits | signs)):
        values = np.sort(X[:, column])
        # Where the largest value fills half of the column, the cut goes just under it.
        under_top = np.searchsorted(values, values[-1]) - 1
        cuts[column] = values[min((len(values) - 1) // 2, under_top)]
    return CutColumns(cuts, signs, bits | signs)
