"""How much each column, and each pair of columns, has to say about anomalies.

Both weights are sqrt(1 − exp(−2·I)), where I is a divergence per row from a model without
structure, less what chance would give. For two Gaussian columns that is their correlation.
"""

from math import erfc, log, sqrt

import numpy as np

from skewcube.anomaly.axes import Axis, Ranges
from skewcube.anomaly.grid import FittedGrid, map_with_progress
from skewcube.errors import LimitError
from skewcube.fourier.bits import pack_rows
from skewcube.kernels.columns.sparsity import likelihood_ratios

MAX_PAIRED_COLUMNS = 5_000
_PARTNERS = 3
_LEAST_WEIGHT = 0.1
_MAX_PAIR_CELLS = 1 << 16
# Dependence is measured on a few groups a column, so that it shows in a small table too.
_ORDERED_GROUPS = 4
_CATEGORY_GROUPS = 8


def column_weight(axis: Axis, columns: int) -> float:
    """Near 0 for a column that looks like uniform or Gaussian noise, and up to 1 otherwise."""
    if not isinstance(axis, Ranges) or axis.discrete or axis.counts[axis.missing_slot]:
        return 1.0
    counts = axis.counts[: axis.ordered]
    rows = int(counts.sum())
    mean, deviation = axis.moments
    # One wild value barely moves a divergence, and is just what is sought.
    if axis.far or max(mean, 1 - mean) > deviation * sqrt(2 * log(10 * rows * columns)):
        return 1.0
    widths = axis.volumes[: axis.ordered]
    cuts = (mean - widths[:-1].cumsum()) / (deviation * sqrt(2))
    gaussian = np.diff([0, *(erfc(cut) / 2 for cut in cuts.tolist()), 1])
    filled = counts > 0
    expected = rows * np.maximum([widths[filled], gaussian[filled]], 1e-300)
    ratio = 2 * (counts[filled] * np.log(counts[filled] / expected)).sum(axis=1).min()
    return max(float(_strength(ratio, axis.ordered - 1, columns, rows)), _LEAST_WEIGHT)


def linked_pairs(grid: FittedGrid, threads: int | None) -> dict[tuple[int, ...], float]:
    """Each column with the few that it depends on most, and how strongly."""
    size = len(grid.varied)
    if size < 2:
        return {}
    if size > MAX_PAIRED_COLUMNS:
        raise LimitError(
            f"Pairs are sought among at most {MAX_PAIRED_COLUMNS:,} columns, and the table has "
            f"{size:,}. Set depth to 1, or choose fewer columns."
        )
    bits, sizes, firsts = _group_bits(grid, threads)
    freedoms = np.diff(firsts) - 1
    slots = np.array(grid.shape(grid.varied))
    strengths = np.zeros((size, size), np.float32)

    def measure(column: int) -> None:
        ratios = np.empty(column)
        likelihood_ratios(bits, sizes, firsts, column, ratios)
        found = _strength(ratios, freedoms[:column] * freedoms[column], size**2 / 2, grid.rows)
        found[slots[:column] * slots[column] > _MAX_PAIR_CELLS] = 0
        strengths[column, :column] = strengths[:column, column] = found

    map_with_progress("Pairing columns", measure, range(1, size), bits.size, threads)
    pairs: dict[tuple[int, ...], float] = {}
    for column, row in zip(grid.varied, strengths, strict=True):
        for other in np.argsort(-row, kind="stable")[:_PARTNERS].tolist():
            if row[other] > 0:
                pairs[tuple(sorted((column, grid.varied[other])))] = float(row[other])
    return pairs


def _strength(ratio: np.ndarray, freedom: np.ndarray | int, tests: float, rows: int) -> np.ndarray:
    """A weight from a G statistic that is one of `tests` such statistics."""
    chance = freedom + 2 * np.sqrt(freedom * (1 + log(tests)))
    return np.sqrt(-np.expm1(-np.maximum(ratio - chance, 0) / rows))


def _group_bits(grid: FittedGrid, threads: int | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A row of bits for each group of each column, its size, and each column's first group."""
    groups = [_groups(grid.axes[index]) for index in grid.varied]
    firsts = np.cumsum([0, *(int(group.max()) + 1 for group in groups)])
    bits = np.zeros((firsts[-1], -(-grid.rows // 64)), np.uint64)
    sizes = np.empty(len(bits))

    def pack(column: int) -> None:
        index, own = grid.varied[column], slice(firsts[column], firsts[column + 1])
        sizes[own] = np.bincount(groups[column], grid.axes[index].counts)
        labels = np.arange(own.stop - own.start, dtype=np.uint8)[:, None]
        bits[own] = pack_rows(groups[column].take(grid.fitted.codes[index]) == labels)

    map_with_progress("Grouping rows", pack, range(len(groups)), grid.rows, threads)
    return bits, sizes, firsts


def _groups(axis: Axis) -> np.ndarray:
    """The group of each slot: a quarter of the ordered rows, or one of the commonest values."""
    counts = axis.counts
    if axis.ordered:
        ordered = counts[: axis.ordered]
        labels = np.full(len(counts), _ORDERED_GROUPS)
        labels[: axis.ordered] = (ordered.cumsum() - ordered / 2) * _ORDERED_GROUPS / ordered.sum()
    else:
        ranks = np.argsort(np.argsort(-counts, kind="stable"))
        labels = np.minimum(ranks, _CATEGORY_GROUPS - 1)
    # Empty groups are dropped, or they would count as degrees of freedom.
    numbers = np.cumsum(np.bincount(labels, counts) > 0) - 1
    return np.maximum(numbers[labels], 0).astype(np.uint8)
