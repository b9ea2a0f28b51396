"""Functions given by a Python callable, a sparse spectrum or a halfspace."""

from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skewcube.errors import InputError
from skewcube.fourier.bits import all_points, as_bits, signs
from skewcube.fourier.checks import enough_variables, variable_count, variable_set
from skewcube.fourier.functions.forms import BLOCK_BITS, Form
from skewcube.fourier.spectrum import Spectrum
from skewcube.fourier.transform import walsh_hadamard
from skewcube.runtime.arrays import Bits, Floats

_TRIAL_CELLS = 1 << 22
_TRIAL_ROWS = 1 << 10
_MOST_CHECKED_VARIABLES = 22
_ROUNDING = 1e-6


def _trial_inputs(n: int) -> Bits:
    """The two constant inputs, and random ones at every bias between them."""
    rows = min(_TRIAL_ROWS, _TRIAL_CELLS // max(n, 1))
    return np.random.default_rng(0).random((rows, n)) < np.linspace(0, 1, rows)[:, None]


class BlackBox(Form):
    """A callable from an (m, n) array of ±1 to m values."""

    kind = "callable"

    def __init__(self, function: Callable[[Any], ArrayLike], n: int) -> None:
        super().__init__(variable_count(n))
        if not callable(function):
            raise InputError(f"function must be callable, not {type(function).__name__}.")
        self._function = function
        # A batch of ones alone does not show its coding, so one trial settles it for every batch.
        trial = self._call(all_points(self.n) if self.n <= 10 else _trial_inputs(self.n))
        self._gives_bits = bool(np.any(trial == 0))
        self._decode(trial)

    def evaluate(self, inputs: Bits) -> Bits:
        return self._decode(self._call(inputs))

    def _call(self, inputs: Bits) -> Any:
        # Wide integers, so that the callable's own arithmetic does not wrap.
        values = np.asarray(self._function(signs(inputs).astype(np.int64)))
        if values.shape != (len(inputs),):
            raise InputError(
                f"function must map an (m, n) array to m values, but for shape {inputs.shape} it "
                f"gave shape {values.shape}. Work along axis 1, as in x.prod(axis=1)."
            )
        return values

    def _decode(self, values: Any) -> Bits:
        bits = as_bits(values, "function(x)")
        if values.dtype != bool and np.any(values == (-1 if self._gives_bits else 0)):
            raise InputError(
                "function gave 0 on some inputs, and only ±1 on others. Return Booleans, or ±1 "
                "throughout: numpy.sign gives 0 on a tie, where +1 is meant."
            )
        return values != 0 if self._gives_bits else bits


class Polynomial(Form):
    """A sum of parities whose every value is ±1."""

    kind = "spectrum"

    def __init__(self, spectrum: Mapping[tuple[int, ...], float], n: int | None) -> None:
        if not isinstance(spectrum, Mapping):
            raise InputError("spectrum must be a dict such as {(0, 2): 1.0}.")
        self._terms = Spectrum()
        for key, value in spectrum.items():
            variables = variable_set(key)
            if not isinstance(value, Real) or not abs(float(value)) <= 1 + _ROUNDING:
                raise InputError(f"The coefficient of {key} must be from -1 to 1, not {value!r}.")
            if variables in self._terms:
                raise InputError(f"spectrum lists the set {variables} twice. List it once.")
            if value:
                self._terms[variables] = float(value)
        used = sorted({variable for variables in self._terms for variable in variables})
        super().__init__(enough_variables(n, max(used, default=-1)))
        if abs(self._terms.weight - 1) > _ROUNDING:
            raise InputError(
                "The squares of a Boolean function's coefficients add up to 1, but these add up "
                f"to {self._terms.weight:.6g}. Give the whole spectrum."
            )
        if len(used) <= _MOST_CHECKED_VARIABLES:
            self._table_over(used)
        else:
            self.evaluate(_trial_inputs(self.n))

    def terms(self, degree: int | None = None) -> Spectrum:
        return self._terms

    def evaluate(self, inputs: Bits) -> Bits:
        return _boolean(sum_of_parities(self._terms, inputs))

    def tabulate(self) -> Bits:
        return self._table_over(list(range(self.n)))

    def _table_over(self, used: list[int]) -> Bits:
        masks = {variable: 1 << place for place, variable in enumerate(used)}
        dense = np.zeros(1 << len(used))
        for variables, value in self._terms.items():
            dense[sum(masks[variable] for variable in variables)] = value
        return _boolean(walsh_hadamard(dense, inplace=True))


def sum_of_parities(terms: Mapping[tuple[int, ...], float], inputs: Bits) -> Floats:
    """The value of a sparse polynomial on each row."""
    columns = np.ascontiguousarray(inputs.T)
    total = np.zeros(len(inputs))
    for variables, value in terms.items():
        total += value * signs(np.bitwise_xor.reduce(columns[list(variables)], axis=0))
    return total


def _boolean(values: Floats) -> Bits:
    """The signs of values that must be ±1. The values are overwritten."""
    bits = values < 0
    sizes = np.abs(values, out=values)
    for size in (sizes.min(initial=1), sizes.max(initial=1)):
        if abs(size - 1) > _ROUNDING:
            raise InputError(
                f"This spectrum is not a Boolean function's: one of its values has size "
                f"{size:.6g}. For the sign of a polynomial, use from_callable."
            )
    return bits


class Halfspace(Form):
    """sign(w·x − θ), where sign(0) is +1 (the lecture's Definition 2)."""

    kind = "halfspace"

    def __init__(self, weights: ArrayLike, threshold: float) -> None:
        wanted = "weights must be one row of finite numbers, and threshold a finite number."
        try:
            self._weights, theta = np.array(weights, np.float64), float(threshold)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(wanted) from error
        scale = np.abs(self._weights).sum() + abs(theta)
        if self._weights.ndim != 1 or not np.isfinite(scale):
            raise InputError(wanted)
        super().__init__(variable_count(len(self._weights)))
        # Rounding must not break a tie such as 0.1 + 0.2 − 0.3. Whole numbers add exactly.
        whole = scale < 2**53 and not np.any(self._weights % 1)
        self._least = theta - (0 if whole else (self.n + 1) * np.finfo(float).eps * scale)

    def evaluate(self, inputs: Bits) -> Bits:
        return signs(inputs) @ self._weights < self._least

    def tabulate(self) -> Bits:
        parts = self._weights[:BLOCK_BITS], self._weights[BLOCK_BITS:]
        low, high = (signs(all_points(len(part))) @ part for part in parts)
        return (low < self._least - high[:, None]).reshape(-1)
