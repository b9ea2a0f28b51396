"""The sums of given cubes, counted block by block."""

from dataclasses import dataclass, field

import numpy as np

from skewcube.engine.block import Block
from skewcube.engine.regions import Region
from skewcube.kernels.count.cube_counts import GATHERED, count_cubes
from skewcube.kernels.simd.vectors import HAS_VECTOR_BITS
from skewcube.runtime.scratch import scratch

# The rows of a word that take as long to copy one by one as to shuffle together.
_SPARSE = 2 if HAS_VECTOR_BITS else 10


@dataclass(frozen=True)
class Cubes:
    """A request for sums over the rows of a region.

    `runs` holds each condition's axis, low and high. A cube is a row of condition numbers,
    padded with -1. The sums have one spare column after the measures.
    """

    runs: np.ndarray
    cubes: np.ndarray
    measures: int
    region: Region = field(default_factory=Region)

    def count(self, block: Block) -> np.ndarray:
        kinds, axes = len(self.runs), len(block.widths)
        sums = np.zeros((len(self.cubes), self.measures + 1))
        count_cubes(
            block.codes,
            block.events,
            block.values,
            self.region.mask(block.source or block),
            self.runs,
            self.cubes,
            _SPARSE,
            sums,
            scratch("chosen", (2 * GATHERED,), np.int32),
            scratch("gathered", (axes + 1, GATHERED), np.uint8),
            scratch("masks", (kinds + 3 + 64, GATHERED // 64), np.uint64),
            scratch("states", (kinds + axes,), np.uint8),
        )
        return sums
