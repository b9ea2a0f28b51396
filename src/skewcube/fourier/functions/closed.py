"""Majority and tribes, whose measures have closed forms at any size."""

from functools import cached_property
from math import comb

import numpy as np

from skewcube.fourier.functions.forms import Form
from skewcube.fourier.functions.formulas import Halfspace
from skewcube.runtime.arrays import Bits, Floats

# A tribe any wider is true with a chance that rounds to 0.
_WIDEST_TRIBE = 1075


class Majority(Halfspace):
    """The sign of the sum. For even n, it is the majority of n + 1 with the last held at +1."""

    kind = "majority"

    def __init__(self, n: int) -> None:
        super().__init__(np.ones(n), 0)
        self._odd = n | 1
        halves = np.arange(2, self._odd, 2)
        self._influence = float(np.prod((halves - 1) / halves))

    def coefficient(self, variables: tuple[int, ...]) -> float:
        if self.n % 2 and len(variables) % 2 == 0:
            return 0.0
        size = len(variables) | 1
        # Sizes k and n + 1 − k have equal magnitudes. The shorter product cannot underflow early.
        steps = np.arange(1, min(size, self._odd + 1 - size), 2)
        return (
            (-1) ** (size // 2) * self._influence * float(np.prod(steps / (self._odd - steps - 1)))
        )

    def weights(self) -> Floats:
        n, sizes = self._odd, np.arange(1.0, self._odd + 1, 2)
        k = sizes[:-1]
        ratios = k * k * (n - k) / ((n - k - 1) * (k + 1) * (k + 2))
        odd = np.cumprod(np.r_[n * self._influence**2, ratios])
        weights = np.zeros(n + 1)
        weights[1::2] = odd
        if self.n % 2 == 0:
            # The share k / n of the sets of size k hold the fixed variable, and lose it.
            weights[0::2] = odd * sizes / n
            weights[1::2] -= weights[0::2]
        return weights[: self.n + 1]

    def influences(self) -> Floats:
        return np.full(self.n, self._influence)


class Tribes(Form):
    """An OR of `count` ANDs of `width` variables each: 2·∏(1 − [tribe is true]) − 1."""

    def __init__(self, count: int, width: int, kind: str) -> None:
        super().__init__(count * width)
        self.kind = kind
        self._count, self._width, self._true = count, width, 0.5**width
        self.depth = max(1, (count > 1) + (width > 1))
        self.size = count + 1 if self.depth == 2 else 1

    def evaluate(self, inputs: Bits) -> Bits:
        tribes = np.all(inputs.T.reshape(self._count, self._width, len(inputs)), axis=1)
        return np.asarray(np.any(tribes, axis=0))

    def coefficient(self, variables: tuple[int, ...]) -> float:
        touched = len({variable // self._width for variable in variables})
        size = 2 * (1 - self._true) ** (self._count - touched) * self._true**touched
        return (-1) ** (len(variables) + touched) * size - (not variables)

    def weights(self) -> Floats:
        return self._weights

    @cached_property
    def _weights(self) -> Floats:
        # Tribes are independent, so their polynomials of weight by degree multiply.
        width = self._width if self._width < _WIDEST_TRIBE else 0
        tribe = np.array([comb(width, size) / 4**width for size in range(width + 1)])
        tribe[0] = (1 - self._true) ** 2
        product = np.ones(1)
        for digit in f"{self._count:b}":
            product = np.convolve(product, product)
            product = np.convolve(product, tribe) if digit == "1" else product
            product = product[: np.flatnonzero(product).max(initial=0) + 1]
        weights = np.pad(4 * product, (0, self.n + 1 - len(product)))
        weights[0] = self.coefficient(()) ** 2
        return weights

    def influences(self) -> Floats:
        return np.full(self.n, 2 * self._true * (1 - self._true) ** (self._count - 1))
