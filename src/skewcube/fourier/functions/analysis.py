"""The measures of a Boolean function: from a closed form, else its truth table, else samples."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skewcube.errors import InputError, OptionError
from skewcube.fourier.bits import as_bits, signs
from skewcube.fourier.bounds import parity_sensitivity, term_count
from skewcube.fourier.checks import probability, variable_set
from skewcube.fourier.functions.forms import Form, weights_of
from skewcube.fourier.functions.formulas import sum_of_parities
from skewcube.fourier.functions.quantities import Degree, Quantities, Quantity, exact_array
from skewcube.fourier.functions.sampling import Sampler, random_inputs
from skewcube.fourier.functions.tables import TruthTable, positions, require_table
from skewcube.fourier.learner.terms import as_tuples, low_degree_sets, require_terms
from skewcube.fourier.spectrum import Spectrum
from skewcube.runtime.arguments import real, whole
from skewcube.runtime.arrays import Bits, Floats
from skewcube.runtime.memory import require_memory

# Up to this many variables, a truth table is filled whenever a measure needs one.
_EXACT_VARIABLES = 24
_ROUNDING = 1e-12


class Analysis:
    """A function's values and measures. Section numbers are the low-degree lecture's."""

    def __init__(self, form: Form) -> None:
        if not isinstance(form, Form):
            raise InputError("Use a constructor such as BooleanFunction.from_truth_table(values).")
        self._form, self.n = form, form.n
        self._sampler, self._always_sample = Sampler(), False

    def __str__(self) -> str:
        return f"{self._form.kind}, n={self.n}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"

    def __call__(self, x: ArrayLike) -> Any:
        """The ±1 value on one input, or on each row of an (m, n) array."""
        inputs = self._inputs(x)
        values = signs(self._form.evaluate(np.atleast_2d(inputs))).astype(np.int64)
        return values if inputs.ndim == 2 else int(values[0])

    def truth_table(self) -> NDArray[np.int8]:
        """All 2^n values, as ±1."""
        return signs(self._table.values)

    def sample(self, rows: int, seed: int = 0) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
        """Uniform inputs and their values, as ±1: what the learner takes."""
        rows = whole("rows", rows, 1)
        require_memory(rows * (self.n + 1) * 16, f"A sample of {rows:,} rows", "Draw fewer.")
        inputs = random_inputs(np.random.default_rng(whole("seed", seed)), rows, self.n)
        return signs(inputs), signs(self._form.evaluate(inputs))

    def estimated(self, accuracy: float = 0.01, confidence: float = 0.95, seed: int = 0) -> Self:
        """The same function, with every measure estimated from samples to this accuracy."""
        twin = copy(self)
        settings = real("accuracy", accuracy, below=0.5), real("confidence", confidence, below=1)
        twin._sampler, twin._always_sample = Sampler(*settings, whole("seed", seed)), True
        return twin

    def coefficient(self, variables: Iterable[int]) -> Quantity:
        """The Fourier coefficient of one set of variables (Section 1.1, Lemma 1)."""
        chosen = variable_set(variables, self.n)
        if (value := self._exact(lambda form: form.coefficient(chosen))) is not None:
            return Quantity(value)
        return self._sampler.coefficients(self._form, np.array([[-1, *chosen]], np.int32))[0]

    def coefficients(self) -> Quantities:
        """All 2^n exact coefficients. Bit i of the index says whether the set holds variable i."""
        require_table(self.n, 14)
        return exact_array(self._table.sums * 0.5**self.n)

    def spectrum(self, degree: int | None = None, threshold: float = 0.0) -> Spectrum:
        """The nonzero coefficients up to `degree` whose magnitude reaches `threshold`."""
        top = self.n if degree is None else min(whole("degree", degree), self.n)
        least = probability("threshold", threshold)
        listed: Iterable[tuple[tuple[int, ...], Any]]
        if (terms := self._terms(top)) is not None:
            listed = sorted(terms.items(), key=lambda term: (len(term[0]), term[0][::-1]))
        elif self._has_table():
            keys, values = self._table.listed(top, least)
            return Spectrum(zip(keys, map(Quantity, values.tolist()), strict=True))
        elif degree is None:
            raise OptionError(
                f"The spectrum of {self} cannot be listed whole. Give a degree, or find its "
                "heavy coefficients at any degree with skewcube.fourier.goldreich_levin."
            )
        else:
            require_terms(term_count(self.n, top))
            sets = low_degree_sets(self.n, top)
            keys = as_tuples(sets)
            if self._has_coefficients():
                listed = zip(keys, map(self._form.coefficient, keys), strict=True)
            else:
                listed = zip(keys, self._sampler.coefficients(self._form, sets), strict=True)
        return Spectrum(
            (key, value if isinstance(value, Quantity) else Quantity(value))
            for key, value in listed
            if len(key) <= top and value and abs(value) >= least
        )

    def distance_to_parity(self, variables: Iterable[int]) -> Quantity:
        """The share of inputs on which the function differs from a parity (Section 1.1)."""
        return _affine(self.coefficient(variables), 0.5, -0.5)

    def inner_product(self, other: Analysis) -> Quantity:
        """The mean of the product of two functions (Section 1.1)."""
        self._require_same_inputs(other)
        if (product := self._sparse_product(other)) is not None:
            return product
        if self._has_table() and other._has_table():
            apart = np.count_nonzero(self._table.values ^ other._table.values)
            return Quantity(1 - 2 * apart * 0.5**self.n)
        sampler = other._sampler if other._always_sample else self._sampler
        return sampler.inner_product(self._form, other._form)[0]

    def plancherel(self, other: Analysis) -> Quantity:
        """The sum of the products of two functions' coefficients, which is their inner product."""
        self._require_same_inputs(other)
        if self._terms() is None and self._has_table() and other._has_table():
            total = np.einsum("i,i", self._table.sums, other._table.sums, dtype=np.int64)
            return Quantity(total * 0.25**self.n)
        return self.inner_product(other)

    def weight_by_degree(self, degree: int | None = None) -> Quantities:
        """The sum of the squared coefficients at each degree, from 0 to `degree`.

        The default is n when exact, and otherwise the last degree that is cheap to estimate.
        """
        top = None if degree is None else min(whole("degree", degree), self.n)
        if (weights := self._weights) is not None:
            return exact_array(weights[: None if top is None else top + 1].copy())
        if top is not None and (terms := self._terms(top)) is not None:
            return exact_array(weights_of(terms, top))
        return self._sampler.weights(self._form, top)

    def concentration_degree(self, epsilon: float) -> Degree:
        """The least degree with weight at most `epsilon` above it (Definition 1).

        An estimate is the least degree that the samples show to be enough.
        """
        epsilon = probability("epsilon", epsilon)
        if (weights := self._weights) is None:
            return self._sampler.concentration_degree(self._form, epsilon)
        tails = np.cumsum(weights[:0:-1])
        return Degree(np.count_nonzero(tails > epsilon * (1 + _ROUNDING)))

    def influences(self) -> Quantities:
        """For each variable, the chance that flipping it changes the value."""
        if (influences := self._exact(lambda form: form.influences())) is None:
            return self._sampler.influences(self._form)
        return exact_array(influences.copy())

    def noise_sensitivity(self, epsilon: ArrayLike) -> Any:
        """The chance that the value changes when each bit flips with chance `epsilon`.

        This is Definition 4. A list of rates gives an array.
        """
        given = np.asarray(epsilon, object)
        rates = np.array([probability("epsilon", rate) for rate in given.flat])
        if (weights := self._weights) is None:
            values = self._sampler.noise_sensitivity(self._form, rates)
        else:
            sizes = np.arange(self.n + 1)
            values = exact_array([weights @ parity_sensitivity(rate, sizes) for rate in rates])
        return values if given.ndim else values[0]

    def noise_stability(self, rho: float) -> Quantity:
        """The mean of f(x)·f(y), where each bit of y has correlation `rho` = 1 − 2ε with x's."""
        rate = (1 - real("rho", rho, least=-1, most=1)) / 2
        if self._weights is not None:
            return _affine(self.noise_sensitivity(rate), 1, -2)
        finer = replace(self._sampler, accuracy=self._sampler.accuracy / 2)
        return _affine(finer.noise_sensitivity(self._form, np.array([rate]))[0], 1, -2)

    def noise_operator(self, epsilon: float, x: ArrayLike | None = None) -> Any:
        """The mean value after each bit of x flips with chance `epsilon` (Definition 3).

        `x` is one input or an (m, n) array. Without it, the result covers the truth table.
        """
        rho = 1 - 2 * probability("epsilon", epsilon)
        if x is None:
            return exact_array(self._table.smoothed(rho))
        inputs = self._inputs(x)
        points = np.atleast_2d(inputs)
        if self._has_table():
            values = exact_array(self._table.smoothed(rho)[positions(points)])
        elif (terms := self._terms()) is not None:
            damped = {key: value * rho ** len(key) for key, value in terms.items()}
            values = exact_array(sum_of_parities(damped, points))
        else:
            values = self._sampler.smoothed(self._form, points, float(epsilon))
        return values if inputs.ndim == 2 else values[0]

    @cached_property
    def _table(self) -> TruthTable:
        if isinstance(self._form, TruthTable):
            return self._form
        require_table(self.n)
        return TruthTable(self._form.tabulate())

    @property
    def _weights(self) -> Floats | None:
        return self._exact(lambda form: form.weights())

    def _has_table(self) -> bool:
        small = self.n <= _EXACT_VARIABLES or isinstance(self._form, TruthTable)
        return small and not self._always_sample

    def _has_coefficients(self) -> bool:
        return self._exact(lambda form: form.coefficient(())) is not None

    def _terms(self, degree: int | None = None) -> Spectrum | None:
        return None if self._always_sample else self._form.terms(degree)

    def _exact[Answer](self, ask: Callable[[Form], Answer | None]) -> Answer | None:
        answer = None if self._always_sample else ask(self._form)
        return ask(self._table) if answer is None and self._has_table() else answer

    def _sparse_product(self, other: Analysis) -> Quantity | None:
        """Plancherel's sum, where one spectrum is short and the other can be looked up."""
        for short, long in ((self, other), (other, self)):
            terms = short._terms()
            if terms is not None and long._has_coefficients():
                return Quantity(sum(value * long.coefficient(key) for key, value in terms.items()))
        return None

    def _inputs(self, x: ArrayLike) -> Bits:
        inputs = as_bits(x, "x")
        if inputs.ndim not in (1, 2) or inputs.shape[-1] != self.n:
            raise InputError(f"x must have shape ({self.n},) or (m, {self.n}), not {inputs.shape}.")
        return inputs

    def _require_same_inputs(self, other: Analysis) -> None:
        if not isinstance(other, Analysis) or other.n != self.n:
            raise InputError(f"other must be a BooleanFunction with n={self.n}, not {other!r}.")


def _affine(measure: Quantity, offset: float, scale: float) -> Quantity:
    """offset + scale·measure, with its interval."""
    result = Quantity(offset + scale * measure)
    if measure.exact:
        return result
    low, high = sorted(offset + scale * end for end in measure.interval)
    return result.within(low, high, measure.samples, measure.confidence)
