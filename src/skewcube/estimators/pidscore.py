"""PIDScore as a scikit-learn outlier detector."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from skewcube.anomaly.boxes import SparseCube
from skewcube.anomaly.exact import sparse_cubes
from skewcube.anomaly.scorers import RowScorer, fit_scorer
from skewcube.errors import InputError
from skewcube.io.load import Table, load_table
from skewcube.runtime.arguments import real
from skewcube.runtime.display import progress_for_people
from skewcube.runtime.optional import require

require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, OutlierMixin  # noqa: E402
from sklearn.utils.validation import check_array, check_is_fitted  # noqa: E402


class PIDScore(OutlierMixin, BaseEstimator):
    """Score rows by how sparse the cubes that hold them are (Section 1.1 of the paper).

    Numbers, dates, categories and missing values go in as they are, in any table that
    `skewcube.find` takes.

    >>> rows = {"p": list("a" * 100 + "b" * 100 + "a"), "q": list("x" * 100 + "y" * 101)}
    >>> model = PIDScore().fit(rows)
    >>> int(model.score_samples(rows).argmin())
    200
    >>> print(model.explain(rows)[200])
    p = a and q = y: 1 row seen, 50.8 expected

    Parameters
    ----------
    method : "blend" averages over columns and linked pairs, and ranks best. "exact" is the
        paper's maximum over every cube of the grid.
    depth : The most conditions in a cube. "blend" takes 1 or 2.
    bins : Bins for a numeric column, from 2 to 64.
    categorical : Names or positions of columns to treat as categories, whatever their type.
    contamination : The share of fitted rows that `predict` calls anomalies, up to 0.5.
    threads : The most threads to use. By default, every core.

    Attributes
    ----------
    offset_ : The score below which `predict` gives −1.
    skipped_ : The columns that no cube uses, each with its reason.
    n_features_in_, feature_names_in_ : As elsewhere in scikit-learn.
    """

    offset_: float
    n_features_in_: int
    _names: list[str]
    _scorer: RowScorer

    def __init__(
        self,
        *,
        method: str = "blend",
        depth: int = 2,
        bins: int = 16,
        categorical: Iterable[str | int] | str | None = None,
        contamination: float = 0.1,
        threads: int | None = None,
    ) -> None:
        self.method = method
        self.depth = depth
        self.bins = bins
        self.categorical = categorical
        self.contamination = contamination
        self.threads = threads

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cut the columns of X and count its rows in their cubes. `y` is ignored."""
        self._fit(X)
        return self

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        """Fit X, and return −1 for its anomalies and 1 for its other rows."""
        return np.where(self._fit(X) < self.offset_, -1, 1)

    @progress_for_people()
    def score_samples(self, X: Any) -> np.ndarray:
        """Minus each row's sparsity, so that lower is more anomalous."""
        table = self._matched(X)
        return -self._scorer.scores(self._scorer.grid.place(table, self.threads), self.threads)

    def decision_function(self, X: Any) -> np.ndarray:
        """Scores shifted so that those of anomalies are negative."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> np.ndarray:
        """−1 for an anomaly, and 1 for any other row."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    @progress_for_people()
    def explain(self, X: Any) -> list[SparseCube]:
        """For each row, the cube that adds most to its score, with the rows seen and expected.

        A row that lies in no sparse cube gets one without conditions.
        """
        table = self._matched(X)
        return self._scorer.explain(table, self.threads)

    @progress_for_people()
    def sparse_cubes(self, threshold: float) -> list[SparseCube]:
        """Every nonempty cube whose sparsity is at least `threshold`, sparsest first.

        Whatever the method, this is the paper's list: all cubes of up to `depth` conditions,
        held against their volume.
        """
        check_is_fitted(self)
        return sparse_cubes(self._scorer.grid, self.depth, threshold)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    @progress_for_people()
    def _fit(self, X: Any) -> np.ndarray:
        share = real("contamination", self.contamination, most=0.5)
        table = _load(X)
        names = table.frame.columns
        categorical = _named(self.categorical, names)
        scorer = fit_scorer(table, self.method, self.depth, self.bins, categorical, self.threads)
        scores = -scorer.scores(scorer.grid.fitted, self.threads)
        self._scorer, self._names = scorer, names
        self.offset_ = float(np.quantile(scores, share))
        self.skipped_ = dict(scorer.grid.skipped)
        self.n_features_in_ = len(names)
        self.__dict__.pop("feature_names_in_", None)
        if _has_names(X, names):
            self.feature_names_in_ = np.array(names, dtype=object)
        return scores

    def _matched(self, X: Any) -> Table:
        """X with the names of the fit: by name where both have names, or else by position."""
        check_is_fitted(self)
        table = _load(X)
        names = table.frame.columns
        if hasattr(self, "feature_names_in_") and _has_names(X, names):
            return table
        if len(names) != self.n_features_in_:
            raise InputError(
                f"X has {len(names)} features, but PIDScore is expecting {self.n_features_in_} "
                "features as input. Give the columns of the fit, in their order."
            )
        if names == self._names:
            return table
        renamed = dict(zip(names, self._names, strict=True))
        levels = {renamed[name]: values for name, values in table.levels.items()}
        return replace(table, frame=table.frame.rename(renamed), levels=levels)


def _load(X: Any) -> Table:
    if not hasattr(type(X), "columns") and hasattr(X, "__array__"):
        array = np.asanyarray(X)
        if not array.dtype.names and (array.ndim != 2 or not array.size or array.dtype.kind == "c"):
            # scikit-learn's users, and its checks, know these faults by its own words.
            try:
                check_array(array, dtype=None, ensure_all_finite=False)
            except (TypeError, ValueError) as error:
                raise InputError(str(error)) from error
    return load_table(X)


def _has_names(X: Any, names: list[str]) -> bool:
    """Whether the columns came with names, and were not numbered in reading."""
    if hasattr(type(X), "columns") or isinstance(X, dict):
        return True
    return names != [f"x{place}" for place in range(len(names))]


def _named(columns: Any, names: list[str]) -> set[str]:
    if columns is None:
        return set()
    given = [columns] if isinstance(columns, str) or not isinstance(columns, Iterable) else columns
    by_place = {str(place): name for place, name in enumerate(names)}
    return {
        str(column) if isinstance(column, str) else by_place.get(str(column), str(column))
        for column in given
    }
