"""What the encoded rows show of a grouping: its units, and the traits that they have.

The units with the smallest keys are a sample that does not depend on how rows are split.
"""

from dataclasses import dataclass

import numpy as np

from skewcube.engine.block import Block

KEPT_KEYS = 1 << 14
_SAMPLED_UNITS, _GLANCED_ROWS = 64, 512


@dataclass(frozen=True)
class UnitCensus:
    """`lows` and `highs` hold the least and the greatest code, by axis and sampled unit."""

    keys: np.ndarray  # The smallest, rising.
    rows: np.ndarray  # Of each sampled unit.
    lows: np.ndarray
    highs: np.ndarray

    @classmethod
    def of(cls, line: int, axes: np.ndarray, block: Block) -> UnitCensus:
        own = block.keys[line]
        keys = np.sort(own)
        starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
        sampled = min(len(starts), _SAMPLED_UNITS)
        bounds, keys = np.append(starts, len(keys))[: sampled + 1], keys[starts[:KEPT_KEYS]]
        lows = np.zeros((len(axes), sampled), np.uint8)
        highs = lows + 255
        if len(axes):
            rows = np.flatnonzero(own <= keys[sampled - 1])
            # A glance spares the axes that plainly vary inside most units.
            some = rows[:: -(-len(rows) // _GLANCED_ROWS)]
            some = some[np.argsort(own[some])]
            codes, pairs = block.codes[axes[:, None], some], own[some[1:]] == own[some[:-1]]
            changes = ((codes[:, 1:] != codes[:, :-1]) & pairs).sum(axis=1)
            if len(steady := np.flatnonzero(changes <= max(0.1 * pairs.sum(), 8))):
                codes = block.codes[axes[steady, None], rows[np.argsort(own[rows])]]
                lows[steady] = np.minimum.reduceat(codes, bounds[:-1], axis=1)
                highs[steady] = np.maximum.reduceat(codes, bounds[:-1], axis=1)
        return cls(keys, np.diff(bounds), lows, highs)

    def __add__(self, other: UnitCensus) -> UnitCensus:
        keys = np.union1d(self.keys, other.keys)[:KEPT_KEYS]
        sampled = min(len(keys), _SAMPLED_UNITS)
        rows, highs = np.zeros(sampled, np.int64), np.zeros((len(self.lows), sampled), np.uint8)
        lows = highs + 255
        for own in (self, other):
            places = keys.searchsorted(own.keys[: len(own.rows)])
            places = places[places < sampled]
            rows[places] += own.rows[: len(places)]
            lows[:, places] = np.minimum(lows[:, places], own.lows[:, : len(places)])
            highs[:, places] = np.maximum(highs[:, places], own.highs[:, : len(places)])
        return UnitCensus(keys, rows, lows, highs)

    @property
    def count(self) -> int:
        """The number of units. Past `KEPT_KEYS` it is an estimate, within about 1%."""
        if len(self.keys) < KEPT_KEYS:
            return len(self.keys)
        return int(float(f"{(KEPT_KEYS - 1) * 2.0**32 / float(self.keys[-1]):.2g}"))
