"""Rows drawn from a product reference."""

import numpy as np

from skewcube.columns.layout import AXIS_VALUES
from skewcube.engine.block import Block
from skewcube.kernels.count.codes import recode
from skewcube.runtime.arrays import read_only
from skewcube.search.space import Space

_LEAST_SAMPLE, _MOST_SAMPLE = 1 << 13, 1 << 18
_DRAWS = 1 << 16


def reference_sample(space: Space, cubes: np.ndarray) -> Block:
    """They tell how much of the reference the leads among these cubes cover."""
    encoded, layout = space.encoded, space.encoded.layout
    rows = int(np.clip(2 * encoded.measure.rows, _LEAST_SAMPLE, _MOST_SAMPLE))
    block = Block.blank(layout.widths, rows, None, None)
    quantiles = (np.arange(_DRAWS) + 0.5) / _DRAWS
    random = np.random.default_rng(space.options.seed)
    used = space.runs[np.unique(cubes[cubes >= 0]), 0]
    for owner in np.unique(layout.owners[used]).tolist():
        draws = read_only(random.integers(_DRAWS, size=rows, dtype=np.uint32))
        below = 0.0
        for axis in range(*layout.first_axes[owner : owner + 2]):
            width = layout.widths[axis]
            ends = encoded.running[axis, 1 : width + 1, -1] / encoded.whole[-1]
            # Each axis of a column takes the next stretch of the draws.
            edges = quantiles.searchsorted(below + np.append(0.0, ends[:-1]))
            lookup = np.repeat(
                np.roll(np.arange(width + 1).clip(max=width - 1), 1).astype(np.uint8),
                np.diff([0, *edges, _DRAWS]),
            )
            recode(draws, lookup, block.codes[axis])
            below += ends[min(width, AXIS_VALUES) - 1]
    return block
