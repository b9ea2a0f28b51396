"""Heat maps for the pairs of columns of the first two-condition findings."""

from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np

from skewcube.findings.numbers import Scorer
from skewcube.search.requests import pair_tables
from skewcube.search.space import Space, large
from skewcube.table.columns import Layout

_LEAST_PAIRS, _MOST_PAIRS, _MOST_CELLS = 6, 100, 24
# Smaller cells would come close to showing single rows.
_LEAST_ROWS = 5


@dataclass(frozen=True)
class PairTable:
    """The sums of two axes' cells."""

    axes: tuple[int, int]
    sums: np.ndarray
    found: np.ndarray  # The two conditions of each finding on any pair, as runs.

    def to_dict(self, layout: Layout, scorer: Scorer, running: np.ndarray) -> dict[str, Any]:
        codes, shares = [], []
        lows = self.found[(self.found[:, :, 0] == self.axes).all(axis=1), :, 1]
        for axis, found in zip(self.axes, lows.T, strict=True):
            singles = np.diff(running[axis, : layout.widths[axis] + 1], axis=0)
            own = layout.runs[
                (layout.runs[:, 0] == axis) & (np.diff(layout.runs[:, 1:]) == 1)[:, 0], 1
            ]
            own = own[large(scorer.rule, singles[own])]
            order = np.lexsort((-singles[own, scorer.rule.size], ~np.isin(own, found)))
            codes.append(np.sort(own[order[:_MOST_CELLS]]))
            shares.append(singles[:, -1] / max(singles[:, -1].sum(), 1e-300))
        sums = np.dstack([self.sums, scorer.rule.total * np.outer(*shares)])[np.ix_(*codes)]
        rows, _, _, skew, *_ = scorer.arrays(sums)
        shown = large(scorer.rule, sums) & ((rows == 0) | (rows >= _LEAST_ROWS))
        return {
            "columns": [layout.columns[layout.owners[axis]].field.name for axis in self.axes],
            "cells": [
                [layout.condition(axis, code, code + 1).to_dict() for code in own.tolist()]
                for axis, own in zip(self.axes, codes, strict=True)
            ],
            "rows": np.ma.masked_where(~shown, rows).tolist(),
            "skew": np.ma.masked_where(~shown | ~np.isfinite(skew), skew).tolist(),
        }


def count_pairs(space: Space, cubes: np.ndarray) -> list[PairTable]:
    """The tables for the first pairs of axes among these cubes: few beside the search's own."""
    most = min(max(_LEAST_PAIRS, comb(space.columns, space.depth) // 8), _MOST_PAIRS)
    cubes = cubes[(cubes >= 0).sum(axis=1) == 2][: 10 * most, :2]
    if len(cubes) == 0:
        return []
    runs = space.runs[cubes]
    pairs = list(dict.fromkeys(zip(*runs[:, :, 0].T.tolist(), strict=True)))[:most]
    tables = pair_tables(space, sorted(pairs))
    return [PairTable(pair, tables[pair], runs) for pair in pairs]
