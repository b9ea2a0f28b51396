"""Counting given cubes slot by slot, over one block of rows.

Rows are sorted by slot, and cut into pieces. Each piece takes one lane of a band of vectors, 32
rows to a word, so that the counts of 16 pieces come out side by side.
"""

from typing import Any, NamedTuple

import numpy as np

from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.simd.intrinsics import pointer, short_loops
from skewcube.kernels.simd.row_masks import range_mask
from skewcube.kernels.simd.vectors import LANES, load, part_counts, repeat, store, whole_counts

PIECES = 16
# A byte holds the counts of this many words.
PIECE_WORDS = 30
# Cubes whose sums stay in cache while they go over the bands together.
_BATCH = 32


class Bands(NamedTuple):
    """Where a block's rows lie."""

    order: Any  # The rows, by slot.
    starts: Any  # The first word of each band, and then the end.
    firsts: Any  # For each word, the place in `order` of its first row.
    present: Any  # And a bit for each of its rows.


@kernel
def mask_by_slot(
    codes: np.ndarray,
    bands: Bands,
    runs: np.ndarray,
    chosen: np.ndarray,
    masks: np.ndarray,
    spare: np.ndarray,
) -> None:
    """Write the masks of the chosen runs, which rise by axis. `spare` has room for the rows."""
    short_loops()
    copy, order, known = pointer(spare, 0), pointer(bands.order, 0), -1
    firsts, present = pointer(bands.firsts, 0), pointer(bands.present, 0)
    for kind in chosen:
        run, mask = pointer(runs, 3 * kind), pointer(masks, kind * masks.shape[1])
        if run[0] != known:
            known, source = run[0], pointer(codes, run[0] * codes.shape[1])
            for place in range(bands.order.size):
                copy[place] = source[np.int64(order[place])]
        low, high = run[1], run[2]
        for word in range(masks.shape[1]):
            mask[word] = range_mask(pointer(copy, firsts[word]), low, high) & present[word]


@inline
def band_rows(
    masks: np.ndarray, cubes: np.ndarray, cube: int, start: int, size: int, mask: Any
) -> Any:
    """Write a cube's rows in one band to `mask`, and return each piece's count."""
    lines, names, words = (
        pointer(masks, start),
        pointer(cubes, cube * cubes.shape[1]),
        masks.shape[1],
    )
    one = pointer(lines, names[0] * words)
    two, three = pointer(lines, names[1] * words), pointer(lines, names[2] * words)
    for position in range(3, cubes.shape[1]):
        more = pointer(lines, names[position] * words)
        for word in range(0, size, PIECES):
            store(mask, word, load(one, word) & load(more, word))
        one = mask
    parts = repeat(np.uint32(0))
    for word in range(0, size, PIECES):
        held = load(one, word) & load(two, word) & load(three, word)
        parts += part_counts(held)
        store(mask, word, held)
    return whole_counts(parts)


@kernel
def count_by_slot(
    bands: Bands,
    targets: np.ndarray,
    masks: np.ndarray,
    cubes: np.ndarray,
    sums: np.ndarray,
    spare: np.ndarray,
) -> None:
    """Write the rows, and perhaps the events, by cube and slot. A cube is three masks or more.

    `targets` holds each piece's slot. A piece of events has its slot in the second place.
    """
    short_loops()
    _, places, slots = sums.shape
    length, mask = places * slots, pointer(spare, 0)
    for batch in range(0, cubes.shape[0], _BATCH):
        last = min(batch + _BATCH, cubes.shape[0])
        for place in range(batch * length, last * length, LANES):
            store(pointer(sums, 0), place, repeat(0.0))
        for band in range(bands.starts.size - 1):
            start, size = bands.starts[band], bands.starts[band + 1] - bands.starts[band]
            lanes = pointer(targets, band * PIECES)
            for cube in range(batch, last):
                store(mask, 0, band_rows(masks, cubes, cube, start, size, mask))
                out = pointer(sums, cube * length)
                for lane in range(PIECES):
                    out[lanes[lane]] += mask[lane]
        for cube in range(batch, last if places == 2 else 0):
            out = pointer(sums, cube * length)
            for slot in range(0, slots, LANES):
                store(out, slot, load(out, slot) + load(out, slots + slot))
