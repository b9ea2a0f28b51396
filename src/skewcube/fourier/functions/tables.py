"""Truth tables: the form from which every measure is exact."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from skewcube.errors import LimitError
from skewcube.fourier.bits import all_points
from skewcube.fourier.functions.forms import Form
from skewcube.fourier.learner.terms import require_terms
from skewcube.fourier.transform import walsh_hadamard
from skewcube.kernels.fourier.hadamard import sum_squares
from skewcube.runtime.arrays import Bits, Floats
from skewcube.runtime.memory import require_memory
from skewcube.runtime.threads import parallel_map

# Beyond this, the transform's sums outgrow int32.
_MOST_VARIABLES = 30
_ROW_BITS = 8
_ROWS_PER_TASK = 1 << 12


def require_table(n: int, item_bytes: int = 6) -> None:
    """Refuse a truth table that, with its transform, is too large."""
    way_out = "Use fewer variables, or a measure that can be estimated."
    if n > _MOST_VARIABLES:
        raise LimitError(
            f"A table over {n:,} variables is too large: the limit is {_MOST_VARIABLES}. " + way_out
        )
    require_memory(item_bytes << n, f"A table over {n} variables", way_out)


class TruthTable(Form):
    """Every value, with variable i as bit i of the index."""

    kind = "truth table"

    def __init__(self, values: Bits) -> None:
        super().__init__(len(values).bit_length() - 1)
        self.values = values

    def evaluate(self, inputs: Bits) -> Bits:
        return self.values[positions(inputs)]

    @cached_property
    def sums(self) -> NDArray[np.int32]:
        """2^n times every coefficient."""
        return walsh_hadamard(self.values)

    def coefficient(self, variables: tuple[int, ...]) -> float:
        return int(self.sums[sum(1 << variable for variable in variables)]) / len(self.values)

    def weights(self) -> Floats:
        return self._squares[0]

    def influences(self) -> Floats:
        return self._squares[1]

    @cached_property
    def _squares(self) -> tuple[Floats, Floats]:
        """Weights and influences from one pass. The squares add up to 4^n, so int64 is exact."""
        low = min(self.n, _ROW_BITS)
        high = self.n - low
        matrix = self.sums.reshape(1 << high, 1 << low)
        by_row = np.empty(1 << high, np.int64)

        def work(first: int) -> NDArray[np.int64]:
            part = slice(first, first + _ROWS_PER_TASK)
            by_level = np.zeros((high + 1, 1 << low), np.int64)
            sum_squares(matrix[part], first, by_level, by_row[part])
            return by_level

        by_level = np.sum(parallel_map(work, range(0, len(matrix), _ROWS_PER_TASK)), axis=0)
        weights = np.zeros(self.n + 1, np.int64)
        degrees = np.arange(high + 1)[:, None] + np.bitwise_count(np.arange(1 << low))
        np.add.at(weights, degrees, by_level)
        influences = [
            totals.reshape(-1, 2, 1 << bit)[:, 1].sum()
            for totals, bits in ((by_level.sum(axis=0), low), (by_row, high))
            for bit in range(bits)
        ]
        return weights / 4.0**self.n, np.array(influences) / 4.0**self.n

    def listed(self, degree: int, threshold: float) -> tuple[list[tuple[int, ...]], Floats]:
        """The nonzero coefficients up to `degree` that reach `threshold`, and their sets."""
        least = max(1, int(np.ceil(threshold * len(self.values))))
        masks = np.flatnonzero((self.sums >= least) | (self.sums <= -least))
        masks = masks[np.bitwise_count(masks) <= degree]
        require_terms(len(masks))
        masks = masks[np.argsort(np.bitwise_count(masks), kind="stable")]
        half = self.n // 2
        lows, highs = _subsets(range(half)), _subsets(range(half, self.n))
        parts = zip((masks & (1 << half) - 1).tolist(), (masks >> half).tolist(), strict=True)
        return [lows[low] + highs[high] for low, high in parts], self.sums[masks] / len(self.values)

    def smoothed(self, rho: float) -> Floats:
        """Every value of the function whose coefficients are these, times rho^degree."""
        require_table(self.n, 14)
        scaled = self.sums / len(self.values)
        low = self.n // 2
        matrix = scaled.reshape(-1, 1 << low)
        matrix *= rho ** all_points(low).sum(axis=1)
        matrix *= rho ** all_points(self.n - low).sum(axis=1, keepdims=True)
        return walsh_hadamard(scaled, inplace=True)


def positions(inputs: Bits) -> NDArray[np.int64]:
    """Where each row lies in a truth table."""
    return inputs @ (1 << np.arange(inputs.shape[1]))


def _subsets(variables: range) -> list[tuple[int, ...]]:
    """Every subset, in the order of their bit masks."""
    subsets: list[tuple[int, ...]] = [()]
    for variable in variables:
        subsets += [(*subset, variable) for subset in subsets]
    return subsets
