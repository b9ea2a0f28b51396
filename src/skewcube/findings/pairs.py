"""Heat maps for the pairs of columns of the first two-condition findings."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skewcube.counting.tables import Tables
from skewcube.findings.numbers import Scorer
from skewcube.search.space import Space, large
from skewcube.table.columns import Layout

_MOST_PAIRS, _MOST_CELLS = 8, 24
# Smaller cells would come close to showing single rows.
_LEAST_ROWS = 5


@dataclass(frozen=True)
class PairTable:
    """The sums of two axes' cells."""

    axes: tuple[int, int]
    sums: np.ndarray
    shares: list[np.ndarray]  # Of each code of each axis, under a product reference.

    def to_dict(self, layout: Layout, scorer: Scorer) -> dict[str, Any]:
        sums = np.dstack([self.sums, scorer.rule.total * np.outer(*self.shares)])
        codes = []
        for place, axis in enumerate(self.axes):
            runs = layout.runs[layout.runs[:, 0] == axis]
            single = runs[runs[:, 2] == runs[:, 1] + 1, 1]
            sizes = sums[..., scorer.rule.size].sum(axis=1 - place)[single]
            codes.append(np.sort(single[np.argsort(-sizes, kind="stable")[:_MOST_CELLS]]))
        sums = sums[np.ix_(*codes)]
        rows, _, _, skew, *_ = scorer.arrays(sums)
        shown = large(scorer.rule, sums) & ((rows == 0) | (rows >= _LEAST_ROWS))
        cells = [
            [layout.condition(axis, code, code + 1).to_dict() for code in own.tolist()]
            for axis, own in zip(self.axes, codes, strict=True)
        ]
        return {
            "columns": [own[0]["column"] for own in cells],
            "cells": cells,
            "rows": np.where(shown, rows, None).tolist(),  # type: ignore[call-overload]
            "skew": np.where(shown & np.isfinite(skew), skew, None).tolist(),  # type: ignore[call-overload]
        }


def count_pairs(space: Space, cubes: np.ndarray) -> list[PairTable]:
    """The tables for the first pairs of axes among these cubes."""
    encoded = space.encoded
    pairs = space.runs[cubes[np.count_nonzero(cubes >= 0, axis=1) == 2][:256, :2], 0]
    chosen = list(dict.fromkeys(map(tuple, pairs.tolist())))[:_MOST_PAIRS]
    if not chosen:
        return []
    tables = Tables.of(np.array(chosen), encoded.layout.widths, space.rule.measures)
    sums = encoded.store.total(tables.count)
    shares = np.diff(encoded.running[..., -1], axis=1) / max(encoded.whole[-1], 1e-300)
    return [
        PairTable(
            pair, tables.table(sums, index), [shares[axis, : tables.widths[axis]] for axis in pair]
        )
        for index, pair in enumerate(chosen)
    ]
