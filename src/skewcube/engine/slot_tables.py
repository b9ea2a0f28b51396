"""Which cubes are summed by slot through a table of their axes. Many then cost one pass."""

from collections.abc import Callable, Iterator

import numpy as np

from skewcube.kernels.count.codes import recode
from skewcube.kernels.count.unit_tables import CHUNK, TILE, table_by_slot
from skewcube.measures.trials import distinct_cubes
from skewcube.runtime.arrays import read_only
from skewcube.runtime.scratch import scratch

# Rough cycles for each row: summed for one cube, and added to a table.
_ALONE, _TABLED = 0.3, 4.0
# And for each slot: a cell's running sums, and one corner of a cube.
_CELL, _CORNER = 4.0, 2.0
_FEWEST_CUBES = _TABLED / _ALONE
_MOST_NUMBERS = 1 << 17
# An axis keeps its codes unless they are this many times what the cubes tell apart.
_WASTE = 1.5


def sum_from_tables(
    widths: np.ndarray,
    runs: np.ndarray,
    cubes: np.ndarray,
    codes_of: Callable[[int], np.ndarray],
    ends: np.ndarray,
    amounts: np.ndarray,
    sums: np.ndarray,
) -> np.ndarray:
    """Write the sums of the cubes for which a table pays, and return the places of the others.

    `codes_of` gives an axis's codes, by sorted row.
    """
    left = np.ones(len(cubes), np.bool_)
    terms = np.vstack([runs, [-1, 0, 0]])[cubes]
    rows, slots = ends[-1], TILE * np.count_nonzero(np.diff(ends[::TILE]))
    for axes, some in _sharing_axes(terms[..., 0], left):
        if not (plan := _table_for(widths, axes, terms[some], TILE * amounts.shape[1])):
            continue
        lookups, strides, corners = plan
        cost = rows * _TABLED + slots * (strides[-1] / strides[0] * _CELL + corners.size * _CORNER)
        if cost < rows * len(some) * _ALONE:
            codes = scratch("slot_codes", (len(axes), rows), np.uint8)
            for line, axis, lookup in zip(codes, axes, lookups, strict=True):
                if lookup is None:
                    line[:] = codes_of(axis)
                else:
                    recode(read_only(codes_of(axis)), lookup, line)
            table_by_slot(
                *(codes, ends, amounts, strides, corners, some, sums),
                scratch("slot_table", (_MOST_NUMBERS + 2 * strides[0],), np.float64),
                scratch("slot_cells", (CHUNK,), np.uint32),
            )
            left[some] = False
    return np.flatnonzero(left)


def _sharing_axes(axes: np.ndarray, left: np.ndarray) -> Iterator[tuple[list[int], np.ndarray]]:
    """Sets of axes, the largest first, each with the many cubes still left that it holds."""
    if len(axes) < _FEWEST_CUBES:
        return
    firsts, sources = distinct_cubes(axes)
    sets, counts = axes[firsts], np.bincount(sources)
    order = np.lexsort((-counts, (sets < 0).sum(axis=1)))
    for head in sets[order[counts[order] > _FEWEST_CUBES / 4]]:
        inside = ((sets[..., None] == head).any(axis=2) | (sets < 0)).all(axis=1)
        some = np.flatnonzero(inside[sources] & left)
        if len(some) > _FEWEST_CUBES and head.max() >= 0:
            yield sorted(set(head.tolist()) - {-1}), some


def _table_for(
    widths: np.ndarray, axes: list[int], terms: np.ndarray, cell: int
) -> tuple[list[np.ndarray | None], np.ndarray, np.ndarray] | None:
    """Each axis's new codes if it has any, the strides and the cubes' corners, if a table fits."""
    lookups: list[np.ndarray | None] = []
    strides, corners, outside = [cell], np.zeros((len(terms), 1), np.int64), -(1 << 40)
    for axis, width in zip(axes, widths[axes].tolist(), strict=True):
        on_axis, codes = terms[..., 0] == axis, np.arange(width + 1)
        lows = (terms[..., 1] * on_axis).max(axis=1)
        highs = np.maximum(np.where(on_axis, terms[..., 2], width).min(axis=1), lows)
        is_edge = np.zeros(width + 1, np.bool_)
        is_edge[lows] = is_edge[highs] = is_edge[[0, width]] = True
        merged = is_edge.cumsum() - 1
        codes = merged if width > _WASTE * merged[-1] else codes
        lookups.append(merged.astype(np.uint8) if codes is merged else None)
        lower, upper = (
            np.where(own > 0, (codes[own] - 1) * strides[-1], outside)[:, None]
            for own in (lows, highs)
        )
        # Reflected, so that neighbouring corners have opposite signs.
        corners = np.hstack([corners + upper, corners[:, ::-1] + lower])
        strides.append(strides[-1] * codes[-1])
        if strides[-1] > _MOST_NUMBERS:
            return None
    return lookups, np.array(strides), np.where(corners < 0, strides[-1], corners)
