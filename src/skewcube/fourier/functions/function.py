"""`BooleanFunction`: its constructors, and its measures beside the lecture's bounds."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skewcube.errors import InputError
from skewcube.fourier.bits import as_bits
from skewcube.fourier.functions import plots
from skewcube.fourier.functions.analysis import Analysis
from skewcube.fourier.functions.circuits import Circuit
from skewcube.fourier.functions.comparison import Bound, bounds_beside_measures
from skewcube.fourier.functions.formulas import BlackBox, Halfspace, Polynomial
from skewcube.fourier.functions.tables import TruthTable, require_table
from skewcube.fourier.functions.trees import Tree


class BooleanFunction(Analysis):
    """A function from n values of ±1 to ±1. Build one with a `from_` method or from `families`.

    A 0 bit or False means +1, and a 1 bit or True means −1. Variable i is bit i of a truth table's
    index. A measure is exact up to 24 variables and wherever a closed form exists, and otherwise
    estimated; its `.exact` and `.interval` say which.

    >>> f = BooleanFunction.from_truth_table([1, 1, 1, -1])
    >>> round(f.noise_sensitivity(0.1), 6), f.influences().tolist(), f.influences().exact
    (0.095, [0.5, 0.5], True)
    """

    @classmethod
    def from_truth_table(cls, values: ArrayLike) -> BooleanFunction:
        """From all 2^n values, as ±1 or as bits.

        >>> BooleanFunction.from_truth_table([0, 1, 0, 1]).spectrum()
        {(0,): 1.0}
        """
        if isinstance(values, np.ndarray):
            require_table(values.size.bit_length() - 1)
        bits = as_bits(values, "values")
        if bits.ndim != 1 or bits.size.bit_count() != 1:
            raise InputError(
                "A truth table is one row of 2^n values, one for each input, so its length is a "
                f"power of two. This one has shape {bits.shape}."
            )
        return cls(TruthTable(bits.copy()))

    @classmethod
    def from_callable(cls, function: Callable[[Any], ArrayLike], n: int) -> BooleanFunction:
        """From a function that maps an (m, n) array of ±1 to m values, as ±1 or as bits.

        >>> BooleanFunction.from_callable(lambda x: x[:, 0] * x[:, 2], n=3).spectrum()
        {(0, 2): 1.0}
        """
        return cls(BlackBox(function, n))

    @classmethod
    def from_spectrum(
        cls, spectrum: Mapping[tuple[int, ...], float], n: int | None = None
    ) -> BooleanFunction:
        """From every nonzero Fourier coefficient (Section 1.1).

        >>> BooleanFunction.from_spectrum({(0, 1): -1.0}).truth_table().tolist()
        [-1, 1, 1, -1]
        """
        return cls(Polynomial(spectrum, n))

    @classmethod
    def from_tree(cls, tree: Any, n: int | None = None) -> BooleanFunction:
        """From nested (variable, subtree if +1, subtree if −1) tuples with ±1 leaves (Section 2.1).

        A scikit-learn decision tree that was fitted on Boolean features and labels serves too.

        >>> BooleanFunction.from_tree((0, 1, (1, 1, -1))).truth_table().tolist()
        [1, 1, 1, -1]
        """
        return cls(Tree(tree, n))

    @classmethod
    def from_circuit(cls, circuit: Any, n: int | None = None) -> BooleanFunction:
        """From nested ("and", ...), ("or", ...) and ("not", x) tuples (Section 2.2).

        Their inputs are variables' numbers, True, False or other gates.

        >>> BooleanFunction.from_circuit(("and", 0, ("not", 1))).truth_table().tolist()
        [1, -1, 1, 1]
        """
        return cls(Circuit(circuit, n))

    @classmethod
    def from_halfspace(cls, weights: ArrayLike, threshold: float = 0.0) -> BooleanFunction:
        """sign(weights·x − threshold), with +1 on a tie (Definition 2).

        >>> BooleanFunction.from_halfspace([1, 1]).truth_table().tolist()
        [1, 1, 1, -1]
        """
        return cls(Halfspace(weights, threshold))

    def bounds(self, epsilon: float = 0.1) -> list[Bound]:
        """Each of the lecture's bounds that applies to this function, beside the measured value.

        >>> print(BooleanFunction.from_tree((0, 1, (1, 1, -1))).bounds(0.1)[0])
        degree of 0.1-concentration: 2, at most 2 (tree depth, Section 2.1)
        """
        return bounds_beside_measures(self, self._form, epsilon)

    def plot_weights(self, ax: Any = None, label: str | None = None) -> Any:
        """Draw the weight at each degree, with intervals where it is estimated."""
        return plots.plot_weights(self, ax, label or str(self))

    def plot_noise_sensitivity(self, ax: Any = None, label: str | None = None) -> Any:
        """Draw the noise sensitivity from 0 to 1/2, with intervals where it is estimated."""
        return plots.plot_noise_sensitivity(self, ax, label or str(self))
