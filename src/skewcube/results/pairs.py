"""Heat maps for the pairs of columns of the first two-condition findings."""

from math import comb
from typing import Any

import numpy as np

from skewcube.columns.layout import Layout
from skewcube.kernels.measures.rule import Rule
from skewcube.measures.measure import Measure
from skewcube.search.pair_tables import Pair, by_pair, count_pairs
from skewcube.search.space import Space, large

_LEAST_PAIRS, _MOST_PAIRS, _MOST_CELLS = 6, 100, 24
# A side grows past its commonest values to hold those of the findings, up to this many.
_MOST_FOUND = 100
# Smaller cells would come close to showing single rows.
_LEAST_ROWS = 5


class HeatMaps:
    """The first pairs of axes among some cubes, counted now: few beside the search's own."""

    def __init__(self, space: Space, cubes: np.ndarray) -> None:
        most = min(max(_LEAST_PAIRS, comb(space.columns, space.depth) // 8), _MOST_PAIRS)
        cubes = cubes[(cubes >= 0).sum(axis=1) == 2][:, :2]
        self._found = space.runs[cubes]
        axes = self._found[: 10 * most, :, 0].T.tolist()
        self._pairs = list(dict.fromkeys(zip(*axes, strict=True)))[:most]
        self._counted = count_pairs(space, self._pairs) if self._pairs else []

    def to_dicts(
        self, layout: Layout, measure: Measure, rule: Rule, running: np.ndarray
    ) -> list[Any]:
        tables = by_pair(self._counted)
        return [
            _heat_map(pair, tables[pair], self._found, layout, measure, rule, running)
            for pair in self._pairs
        ]


def _heat_map(
    axes: Pair,
    table: np.ndarray,
    found: np.ndarray,
    layout: Layout,
    measure: Measure,
    rule: Rule,
    running: np.ndarray,
) -> dict[str, Any]:
    """`found` holds the two conditions of the findings on any pair, as runs."""
    codes, shares = [], []
    lows = found[(found[:, :, 0] == axes).all(axis=1), :, 1]
    for axis, own_lows in zip(axes, lows.T, strict=True):
        singles = np.diff(running[axis, : layout.widths[axis] + 1], axis=0)
        own = layout.runs[(layout.runs[:, 0] == axis) & (np.diff(layout.runs[:, 1:]) == 1)[:, 0], 1]
        own = own[large(rule, singles[own])]
        listed = np.isin(own, own_lows)
        order = np.lexsort((-singles[own, rule.size], ~listed))
        codes.append(np.sort(own[order[: np.clip(listed.sum(), _MOST_CELLS, _MOST_FOUND)]]))
        shares.append(singles[:, -1] / max(singles[:, -1].sum(), 1e-300))
    sums = np.dstack([table, rule.total * np.outer(*shares)])[np.ix_(*codes)]
    rows, _, _, skew, *_ = measure.scores(sums)
    fields = [layout.columns[layout.owners[axis]].field for axis in axes]
    shown = large(rule, sums) & ((rows == 0) | (rows >= _LEAST_ROWS))
    return {
        "columns": [own.label if own.is_derived else own.name for own in fields],
        "cells": [
            [layout.condition(axis, code, code + 1).to_dict() for code in own.tolist()]
            for axis, own in zip(axes, codes, strict=True)
        ],
        "rows": np.ma.masked_where(~shown, rows).tolist(),
        "skew": np.ma.masked_where(~shown | ~np.isfinite(skew), skew).tolist(),
    }
