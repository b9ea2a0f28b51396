"""What every form of a function can do.

Inside this package, inputs and values are Boolean arrays that are True for −1.
"""

import numpy as np

from skewcube.fourier.bits import all_points
from skewcube.fourier.spectrum import Spectrum
from skewcube.runtime.arrays import Bits, Floats
from skewcube.runtime.display import progress_for_people
from skewcube.runtime.progress import stage

BLOCK_BITS = 16


def weights_of(terms: Spectrum, degree: int) -> Floats:
    """The sum of the squared coefficients at each degree from 0 to `degree`."""
    weights = np.zeros(max(degree, terms.degree) + 1)
    np.add.at(weights, np.fromiter(map(len, terms), np.intp), np.square(list(terms.values())))
    return weights[: degree + 1]


class Form:
    """A function on `n` variables. A method returns None where the form has no short cut."""

    kind = "function"

    def __init__(self, n: int) -> None:
        self.n = n

    def evaluate(self, inputs: Bits) -> Bits:
        """The value on each row."""
        raise NotImplementedError

    @progress_for_people()
    def tabulate(self) -> Bits:
        """The value on every input."""
        low = min(self.n, BLOCK_BITS)
        table = np.empty((1 << (self.n - low), 1 << low), bool)
        inputs = np.empty((1 << low, self.n), bool, order="F")
        inputs[:, :low] = all_points(low)
        advance = stage("Filling the truth table", len(table))
        for block, high in enumerate(all_points(self.n - low)):
            inputs[:, low:] = high
            table[block] = self.evaluate(inputs)
            advance(1)
        return table.reshape(-1)

    def terms(self, degree: int | None = None) -> Spectrum | None:
        """Every nonzero coefficient, where they are few. Those above `degree` may be left out."""
        return None

    def coefficient(self, variables: tuple[int, ...]) -> float | None:
        """One coefficient."""
        terms = self.terms()
        return None if terms is None else terms.get(variables, 0.0)

    def weights(self) -> Floats | None:
        """The sum of the squared coefficients at each degree from 0 to n."""
        terms = self.terms()
        return None if terms is None else weights_of(terms, self.n)

    def influences(self) -> Floats | None:
        """For each variable, the chance that flipping it changes the value."""
        if (terms := self.terms()) is None:
            return None
        result = np.zeros(self.n)
        for variables, value in terms.items():
            result[list(variables)] += value * value
        return result
