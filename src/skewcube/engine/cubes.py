"""The sums of given cubes, counted block by block."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from skewcube.engine.block import Block
from skewcube.engine.regions import Region
from skewcube.engine.store import Store
from skewcube.kernels.count.cube_counts import GATHERED, count_cubes
from skewcube.kernels.simd.vectors import HAS_VECTOR_BITS
from skewcube.runtime.scratch import scratch

# The rows of a word that take as long to copy one by one as to shuffle together.
_SPARSE = 2 if HAS_VECTOR_BITS else 10


@dataclass(frozen=True)
class Cubes:
    """A request for sums over the rows of a region.

    `runs` holds each condition's axis, low and high. A cube is a row of condition numbers,
    padded with -1. The sums have one spare column after the measures. If only the first cubes are
    `summed`, it holds every cube's stored rows inside the region's cube, set aside or not.
    """

    runs: np.ndarray
    cubes: np.ndarray
    measures: int
    region: Region = field(default_factory=Region)
    summed: int | None = None

    def count(self, block: Block) -> np.ndarray:
        kinds, axes, count = len(self.runs), len(block.widths), len(self.cubes)
        sums, held = np.zeros((count, self.measures + 1)), np.zeros(count)
        source, counts_aside = block.source or block, self.summed is not None
        count_cubes(
            block.codes,
            block.events,
            block.values,
            (Region(self.region.inside) if counts_aside else self.region).mask(source),
            self.region.left(source),
            self.runs,
            self.cubes,
            self.summed if counts_aside else count,
            _SPARSE,
            sums,
            held,
            scratch("chosen", (2 * GATHERED,), np.int32),
            scratch("gathered", (axes + 1, GATHERED), np.uint8),
            scratch("masks", (kinds + 4 + 64, GATHERED // 64), np.uint64),
            scratch("states", (kinds + axes,), np.uint8),
        )
        if counts_aside:
            sums[:, -1] = held
        return sums


def region_sums(store: Store, regions: Sequence[Region], measures: int) -> np.ndarray:
    """The sums of each of some regions, in one pass."""
    runs, everything = np.zeros((0, 3), np.int64), np.full((1, 1), -1, np.int32)
    requests = [Cubes(runs, everything, measures, own) for own in regions]
    return store.total(partial(_count_each, requests)) if regions else np.zeros((0, measures + 1))


def _count_each(requests: Sequence[Cubes], block: Block) -> np.ndarray:
    return np.concatenate([own.count(block) for own in requests])
