"""Two ways to turn the cubes that hold a row into one score.

Each keeps a table for every set of columns that it uses, with an entry for each cell of the
grid. Scoring a row is one look-up a set.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from math import prod

import numpy as np

from skewcube.anomaly.axes import MAX_BINS
from skewcube.anomaly.boxes import Boxes, SparseCube, sparsity, windows
from skewcube.anomaly.exact import all_boxes, column_sets
from skewcube.anomaly.grid import FittedGrid, Placed, map_with_progress
from skewcube.anomaly.structure import column_weight, linked_pairs
from skewcube.errors import OptionError
from skewcube.io.load import Table
from skewcube.kernels.columns.sparsity import BLOCK, look_up
from skewcube.runtime.arguments import one_of, whole

METHODS = ("blend", "exact")
_LOOK_UPS_AN_ITEM = 1 << 22
_PAIR_WEIGHT = 0.5


class RowScorer(ABC):
    """Scores and explains rows. A higher score is more anomalous."""

    _NEUTRAL: float
    """The entry of a cube that holds just the rows expected."""

    def __init__(
        self, grid: FittedGrid, sets: Sequence[tuple[int, ...]], effort: float, threads: int | None
    ) -> None:
        """`effort` is roughly the steps that one set takes, apart from counting its rows."""
        self.grid, self.sets = grid, sets
        ends = np.cumsum([0, *(prod(grid.shape(columns)) for columns in sets)])
        self._offsets, self._tables = ends[:-1], np.empty(ends[-1])
        layout = np.zeros((2, len(sets), max(map(len, sets), default=1)), np.int64)
        self._columns, self._strides = layout

        def fill(index: int) -> None:
            columns = sets[index]
            layout[:, index, : len(columns)] = columns, grid.strides(columns)
            boxes, values = self._sparsities(index)
            entries = self._entries(index, boxes.largest(values))
            self._tables[ends[index] : ends[index + 1]] = entries.ravel()

        map_with_progress("Counting cubes", fill, range(len(sets)), grid.rows + effort, threads)

    @abstractmethod
    def _sparsities(self, index: int) -> tuple[Boxes, np.ndarray]:
        """The cubes of one set, and the sparsity of each."""

    @abstractmethod
    def _entries(self, index: int, sparsities: np.ndarray) -> np.ndarray:
        """The table of one set, from the sparsest cube of each cell."""

    @abstractmethod
    def _grid_scores(self, codes: np.ndarray, threads: int | None) -> np.ndarray:
        """Scores from the tables alone."""

    def scores(self, placed: Placed, threads: int | None = None) -> np.ndarray:
        """The score of each row: that of its cells, plus something for each stray value."""
        scores = self._grid_scores(placed.codes, threads)
        for strays in placed.strays.values():
            scores[strays.rows] += self.grid.rows * strays.surprises
        return scores

    def explain(self, table: Table, threads: int | None = None) -> list[SparseCube]:
        """For each row, the cube that adds most to its score."""
        grid, placed = self.grid, self.grid.place(table, threads)
        _, sources = self._fold(placed.codes, True, threads)
        cubes = [SparseCube((), grid.rows, float(grid.rows))] * len(sources)
        by_source = np.argsort(sources, kind="stable")
        ends = sources[by_source].searchsorted(np.arange(len(self.sets) + 1))
        for index in np.flatnonzero(np.diff(ends)).tolist():
            rows, columns = by_source[ends[index] : ends[index + 1]], self.sets[index]
            boxes, values = self._sparsities(index)
            cells = grid.strides(columns) @ placed.codes[np.ix_(np.array(columns), rows)]
            distinct, which = np.unique(cells, return_inverse=True)
            slots = np.transpose(np.unravel_index(distinct, grid.shape(columns)))
            found = [boxes.best(values, cell) for cell in slots]
            for row, place in zip(rows.tolist(), which.tolist(), strict=True):
                cubes[row] = found[place]
        if placed.strays:
            self._explain_strays(table, placed, cubes, threads)
        return cubes

    def _explain_strays(
        self, table: Table, placed: Placed, cubes: list[SparseCube], threads: int | None
    ) -> None:
        """Name a stray value instead, where it makes up more of the score than the grid does."""
        largest = self._grid_scores(placed.codes, threads)
        for index, strays in placed.strays.items():
            axis, surprise = self.grid.axes[index], self.grid.rows * strays.surprises
            # The cube of a far slot may name one value, which a stray does not have.
            wins = np.isin(placed.codes[index, strays.rows], axis.far)
            wins |= surprise >= largest[strays.rows]
            rows, volumes = strays.rows[wins], strays.volumes[wins]
            largest[rows] = surprise[wins]
            conditions = axis.stray_conditions(table, rows)
            for row, condition, volume in zip(rows, conditions, volumes, strict=True):
                cubes[row] = SparseCube((condition,), 0, float(volume * self.grid.rows))

    def _fold(
        self, codes: np.ndarray, largest: bool, threads: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's entries added up; or the largest and its set, −1 if none is above neutral."""
        rows = codes.shape[1]
        values = np.full(rows, self._NEUTRAL)
        sources = np.full(rows if largest else 0, -1, np.int32)
        step = BLOCK * max(1, _LOOK_UPS_AN_ITEM // (BLOCK * max(1, len(self.sets))))
        sets = self._columns, self._strides, self._offsets, self._tables

        def fold(start: int) -> None:
            part, cells = slice(start, start + step), np.empty(BLOCK, np.uint32)
            look_up(codes, *sets, start, cells, values[part], sources[part])

        map_with_progress("Scoring rows", fold, range(0, rows, step), _LOOK_UPS_AN_ITEM, threads)
        return values, sources


class Exact(RowScorer):
    """PIDScore as Section 1.1 defines it: the sparsity ρ′ of the sparsest cube holding the row."""

    _NEUTRAL = 1.0  # The whole grid holds every row.

    def __init__(self, grid: FittedGrid, depth: int, threads: int | None) -> None:
        widest = max(axis.ordered for axis in grid.axes)
        super().__init__(grid, column_sets(grid, depth), widest ** (2 * min(depth, 4)), threads)

    def _sparsities(self, index: int) -> tuple[Boxes, np.ndarray]:
        boxes = all_boxes(self.grid, self.sets[index])
        return boxes, sparsity(boxes.expected, boxes.seen)

    def _entries(self, index: int, sparsities: np.ndarray) -> np.ndarray:
        return sparsities

    def _grid_scores(self, codes: np.ndarray, threads: int | None) -> np.ndarray:
        return self._fold(codes, True, threads)[0]


class Blend(RowScorer):
    """A weighted mean, over columns and linked pairs, of the sparsest cube centred on the row.

    A column is held against its volume, and a pair against independence, so that it adds only
    what its columns do not show. The mean is of cube roots: a maximum hears one column only, and
    a mean of logarithms drowns a wild value among ordinary ones.
    """

    _NEUTRAL = 0.0

    def __init__(self, grid: FittedGrid, depth: int, bins: int, threads: int | None) -> None:
        self._radii = (max(1, round(3 * bins / 16)), max(1, round(bins / 16)), 0)
        weights: dict[tuple[int, ...], float] = {
            (index,): column_weight(grid.axes[index], len(grid.varied)) for index in grid.varied
        }
        if depth > 1:
            pairs = linked_pairs(grid, threads)
            weights |= {pair: _PAIR_WEIGHT * strength for pair, strength in pairs.items()}
        self._weights = np.array(list(weights.values())) / sum(weights.values())
        super().__init__(grid, list(weights), 0, threads)

    def _sparsities(self, index: int) -> tuple[Boxes, np.ndarray]:
        columns = self.sets[index]
        axes = [self.grid.axes[column] for column in columns]
        spans = [windows(len(axis.counts), axis.ordered, self._radii) for axis in axes]
        reference = "uniform" if len(columns) == 1 else "independent"
        boxes = Boxes(axes, spans, self.grid.count(columns), reference)
        # One more row on each side keeps chance from making a small cube sparse.
        return boxes, (boxes.expected + 1) / (boxes.seen + 1)

    def _entries(self, index: int, sparsities: np.ndarray) -> np.ndarray:
        if len(self.sets[index]) > 1:
            # A crowded pair is no sign of a normal row: anomalies that come in clusters make one.
            sparsities = np.maximum(sparsities, 1)
        return self._weights[index] * (np.cbrt(sparsities) - 1)

    def _grid_scores(self, codes: np.ndarray, threads: int | None) -> np.ndarray:
        mean = 1 + self._fold(codes, False, threads)[0]
        return mean * mean * mean


def fit_scorer(
    table: Table,
    method: str,
    depth: int,
    bins: int,
    categorical: Collection[str],
    threads: int | None,
) -> RowScorer:
    """Check the options, cut the table's columns and count its cubes."""
    one_of("method", method, METHODS)
    depth, bins = whole("depth", depth, 1), whole("bins", bins, 2, MAX_BINS)
    if method == "blend" and depth > 2:
        raise OptionError(f"The method 'blend' stops at depth 2. For depth {depth}, use 'exact'.")
    grid = FittedGrid(table, bins, categorical, threads)
    if method == "exact":
        return Exact(grid, depth, threads)
    return Blend(grid, depth, bins, threads)
