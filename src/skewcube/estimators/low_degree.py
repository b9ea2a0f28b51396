"""The lecture's low-degree algorithm as scikit-learn estimators."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skewcube.errors import InputError, OptionError, SkewcubeError
from skewcube.estimators.boolean_columns import CutColumns, learn_coding
from skewcube.fourier.learner.design import Design
from skewcube.fourier.learner.least_squares import LeastSquares, choose_alpha
from skewcube.fourier.learner.sample import Sample
from skewcube.fourier.learner.terms import as_tuples, low_degree_sets
from skewcube.fourier.spectrum import Spectrum
from skewcube.runtime.arguments import one_of, whole
from skewcube.runtime.arrays import Floats
from skewcube.runtime.display import progress_for_people
from skewcube.runtime.memory import require_memory
from skewcube.runtime.optional import require
from skewcube.runtime.threads import thread_count

require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # noqa: E402
from sklearn.exceptions import ConvergenceWarning  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import assert_all_finite, check_is_fitted, validate_data  # noqa: E402

_METHODS = ("auto", "fourier", "least_squares")
# Scores are sums of rounded terms, so anything this close to 0 is a tie.
_TIE = 1e-12


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except SkewcubeError:
        raise
    except (ValueError, np.exceptions.DTypePromotionError) as error:
        raise InputError(str(error)) from error


class _LowDegree(BaseEstimator):
    def __init__(
        self,
        degree: int = 3,
        *,
        method: str = "auto",
        alpha: float | None = None,
        binarize: str | None = "median",
        max_iter: int = 1000,
        threads: int | None = None,
    ) -> None:
        self.degree = degree
        self.method = method
        self.alpha = alpha
        self.binarize = binarize
        self.max_iter = max_iter
        self.threads = threads

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @property
    def terms_(self) -> list[tuple[int, ...]]:
        """The columns of each item of `coef_`. The first, with none, is the constant."""
        return as_tuples(self._sets)

    @property
    def spectrum_(self) -> Spectrum | list[Spectrum]:
        """The coefficients under their columns; with over two classes, one for each class."""
        terms = self.terms_
        spectra = [Spectrum(zip(terms, row, strict=True)) for row in self._outputs().tolist()]
        return spectra if self.coef_.ndim == 2 else spectra[0]

    def largest_terms(self, count: int = 10) -> dict[str, float] | list[dict[str, float]]:
        """The `count` largest coefficients under the names of their columns, largest first.

        With over two classes, there is one dict for each class.
        """
        check_is_fitted(self)
        names = self._coding.names(self._column_names())
        tables = []
        for row in self._outputs():
            order = np.argsort(-np.abs(row), kind="stable")[: whole("count", count)]
            labels = (" * ".join(names[i] for i in term) for term in as_tuples(self._sets[order]))
            pairs = zip(labels, row[order].tolist(), strict=True)
            tables.append({label or "(constant)": value for label, value in pairs})
        return tables if self.coef_.ndim == 2 else tables[0]

    def _outputs(self) -> Floats:
        return np.atleast_2d(self.coef_)

    def _column_names(self) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return list(self.feature_names_in_)
        return [f"x{column}" for column in range(self.n_features_in_)]

    def _check_options(self) -> None:
        whole("degree", self.degree)
        whole("max_iter", self.max_iter, 1)
        thread_count(self.threads)
        one_of("method", self.method, _METHODS)
        alpha = 0 if self.alpha is None else self.alpha
        if not isinstance(alpha, Real) or not 0 <= float(alpha) < np.inf:
            raise OptionError(f"alpha must be None or at least 0, not {self.alpha!r}.")
        if self.alpha and self.method == "fourier":
            raise OptionError("alpha applies to least squares. Leave out method='fourier'.")
        if self.binarize not in ("median", None):
            raise OptionError(f"binarize must be 'median' or None, not {self.binarize!r}.")

    @progress_for_people()
    def _fit(self, X: Any, targets: NDArray[Any], offset: float = 0.0) -> None:
        """Fit (outputs, rows) targets, which are floats or bits, and add `offset` to the result."""
        sets = low_degree_sets(X.shape[1], self.degree, len(targets))
        self._coding, bits = learn_coding(_dense(X), cut=self.binarize is not None)
        self._warn_of_cuts()
        sample = Sample(bits, sets, self.threads)
        coefficients = self._averages(sample, targets)
        self.method_, self.alpha_, self.n_iter_ = "fourier", 0.0, 1
        if coefficients is None:
            coefficients = self._least_squares(sample, targets)
        coefficients[:, 0] += offset
        self._sets = sets
        self.coef_ = coefficients if len(targets) > 1 else coefficients[0]

    def _averages(self, sample: Sample, targets: NDArray[Any]) -> Floats | None:
        """The lecture's estimates, if they were asked for or the rows pass for uniform."""
        if self.method == "fourier":
            return sample.averages(targets)
        if self.method == "least_squares" or self.alpha or not sample.looks_uniform():
            return None
        averages = sample.averages(targets)
        return averages if sample.leading_terms_are_apart(averages) else None

    def _least_squares(self, sample: Sample, targets: NDArray[Any]) -> Floats:
        values = np.where(targets, -1.0, 1.0) if targets.dtype == bool else targets
        alpha = choose_alpha(sample, values, self.max_iter) if self.alpha is None else self.alpha
        solver = LeastSquares(sample, values, self.max_iter)
        coefficients = solver.solve(alpha)
        self.method_, self.alpha_, self.n_iter_ = "least_squares", alpha, solver.iterations
        if not solver.converged:
            message = "Least squares did not converge. Raise max_iter or alpha, or lower degree."
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
        return coefficients

    def _warn_of_cuts(self) -> None:
        if isinstance(self._coding, CutColumns) and not self._coding.boolean.all():
            cut = np.array(self._column_names())[~self._coding.boolean].tolist()
            warnings.warn(
                f"{len(cut):,} of the columns are not Boolean, and each was cut in two at its "
                f"median: {', '.join(map(repr, cut[:5]))}{', ...' if len(cut) > 5 else ''}. "
                "Encode them as bits to keep more of them, or pass binarize=None to refuse them.",
                stacklevel=4,
            )

    def _scores(self, X: ArrayLike) -> Floats:
        """The polynomial h of Section 1.4 on each row."""
        check_is_fitted(self)
        with _as_input_error():
            X = validate_data(self, X, accept_sparse="csr", reset=False)
        design = Design(self._coding.read(_dense(X)), self._sets, self.threads)
        scores = [design.values(row) for row in self._outputs()]
        return np.stack(scores, axis=1) if self.coef_.ndim == 2 else scores[0]


def _dense(X: Any) -> NDArray[Any]:
    if isinstance(X, np.ndarray):
        return X
    size = X.shape[0] * X.shape[1] * (X.dtype.itemsize + 3)
    require_memory(size, "This sparse X, made dense,", "Use fewer rows or columns.")
    return np.asarray(X.toarray())


class LowDegreeClassifier(ClassifierMixin, _LowDegree):
    """The sign of a polynomial of at most `degree` in ±1 features (the lecture's Section 1.4).

    X holds ±1, or bits where 0 means +1 and 1 means −1. A positive score, or a tie, predicts
    `classes_[1]`. With more classes, each is fitted against the rest.

    `method="fourier"` is the lecture's estimator, which is right on uniform inputs only. The
    default takes it when the rows pass tests of uniformity, and otherwise fits the same terms by
    `"least_squares"`, in at most `max_iter` iterations. `method_` says which ran. The ridge
    penalty `alpha` is by default 0 with ten rows to a term, and else chosen on held-out rows.

    A column that is not Boolean is cut at its median, with a warning, or is refused under
    `binarize=None`. Read the model with `largest_terms()`, `spectrum_` or `coef_`.

    >>> from skewcube.fourier.families import parity
    >>> X, y = parity(8, [1, 4]).sample(2000)
    >>> LowDegreeClassifier(degree=2).fit(X, y).largest_terms(1)
    {'x1 * x4': 1.0}
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # scikit-learn scores on two continuous columns, and this model keeps one bit of each.
        tags.classifier_tags.poor_score = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to rows and their labels."""
        self._check_options()
        with _as_input_error():
            rows, labels = validate_data(self, X, y, accept_sparse="csr")
            check_classification_targets(labels)
        classes = np.unique(labels)
        require_memory(9 * len(classes) * len(labels), "This y", "Use fewer classes.")
        positive = classes if len(classes) > 2 else classes[-1:]
        self._fit(rows, labels != positive[:, None])
        self.classes_ = classes
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """The polynomial's value on each row; with over two classes, one column for each."""
        scores = self._scores(X)
        scores[np.abs(scores) < _TIE] = 0
        return scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class of each row."""
        scores = self.decision_function(X)
        chosen = scores.argmax(axis=1) if scores.ndim == 2 else np.where(scores >= 0, -1, 0)
        return self.classes_[chosen]


class LowDegreeRegressor(RegressorMixin, _LowDegree):
    """A polynomial of at most `degree` in ±1 features: the h of the lecture's Theorem 1.

    Inputs, options and attributes are those of `LowDegreeClassifier`. The mean of y is taken out
    first, since a large one would swamp the estimate of every other coefficient.

    >>> from skewcube.fourier.families import parity
    >>> X, y = parity(8, [1, 4]).sample(500)
    >>> model = LowDegreeRegressor(degree=2).fit(X, 10 + 3 * y)
    >>> {name: round(value, 6) for name, value in model.largest_terms(2).items()}
    {'(constant)': 10.0, 'x1 * x4': 3.0}
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to rows and their values."""
        self._check_options()
        with _as_input_error():
            rows, values = validate_data(self, X, y, accept_sparse="csr", y_numeric=True)
            values = values.astype(np.float64)
            assert_all_finite(values, input_name="y")  # A None has become NaN since validation.
        self._fit(rows, values[None] - values.mean(), values.mean())
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The polynomial's value on each row."""
        return self._scores(X)
