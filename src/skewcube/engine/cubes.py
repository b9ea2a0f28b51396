"""The sums of given cubes, counted block by block."""

from dataclasses import dataclass

import numpy as np

from skewcube.engine.block import Block
from skewcube.kernels.count.cube_counts import GATHERED, count_cubes
from skewcube.kernels.simd.vectors import HAS_VECTOR_BITS
from skewcube.runtime.scratch import scratch

_EVERY_ROW = np.empty(0, np.int32)


@dataclass(frozen=True)
class Cubes:
    """A request for sums over the rows that lie in `inside` and in none of the first `aside` cubes.

    `runs` holds each condition's axis, low and high. A cube is a row of condition numbers,
    padded with -1. The sums have one spare column after the measures.
    """

    runs: np.ndarray
    cubes: np.ndarray
    measures: int
    inside: np.ndarray | None = None
    aside: int = 0

    def count(self, block: Block) -> np.ndarray:
        """The block's part of the sums, for the cubes that are not set aside."""
        kinds, axes = len(self.runs), len(block.widths)
        sums = np.zeros((len(self.cubes), self.measures + 1))
        count_cubes(
            block.codes,
            block.events,
            block.values,
            block.rows,
            self.runs,
            _EVERY_ROW if self.inside is None else self.inside,
            self.cubes,
            self.aside,
            HAS_VECTOR_BITS,
            sums,
            scratch("chosen", (2 * GATHERED,), np.int32),
            scratch("gathered", (axes + 1, GATHERED), np.uint8),
            scratch("masks", (kinds + 3 + 64, GATHERED // 64), np.uint64),
            scratch("states", (kinds + axes,), np.uint8),
        )
        return sums[self.aside :]
