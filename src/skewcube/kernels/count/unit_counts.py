"""Counting given cubes slot by slot, over one block of rows.

Rows are sorted by slot, and cut into pieces. Each piece takes one lane of a band of vectors, 32
rows to a word, so that the counts of 16 pieces come out side by side.
"""

from typing import Any, NamedTuple

import numpy as np

from skewcube.kernels.count.codes import list_rows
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
def _add_amounts(
    mask: Any, words: int, first: int, amounts: Any, rows: Any, sums: Any, slots: int, places: int
) -> None:
    """Add the rows of one lane. Sums are exact, so their order is free."""
    listed = 0
    for word in range(0, words, 2 * PIECES):
        upper = np.uint64(mask[word + PIECES]) << np.uint64(32)
        listed = list_rows(np.uint64(mask[word]) | upper, first + 2 * word, rows, listed)
    for place in range(0, places if listed else 0, 2):
        pairs, one, two = pointer(amounts, place * amounts.shape[1]), 0.0, 0.0
        for index in range(listed):
            one, two = one + pairs[2 * rows[index]], two + pairs[2 * rows[index] + 1]
        sums[place * slots] += one
        sums[min(place + 1, places - 1) * slots] += two


@kernel
def count_by_slot(
    bands: Bands,
    targets: np.ndarray,
    amounts: Any,
    masks: np.ndarray,
    cubes: np.ndarray,
    sums: np.ndarray,
    spare: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Write `sums`, by cube, place and slot. A cube is three masks or more.

    `targets` holds each piece's slot. `amounts` goes by pair of places, then by sorted row.
    Without it the places are rows and events, and a piece of events has its slot in the second.
    """
    short_loops()
    _, places, slots = sums.shape
    words, length, mask = masks.shape[1], places * slots, pointer(spare, 0)
    for batch in range(0, cubes.shape[0], _BATCH):
        last = min(batch + _BATCH, cubes.shape[0])
        for place in range(batch * length, last * length, LANES):
            store(pointer(sums, 0), place, repeat(0.0))
        for band in range(bands.starts.size - 1):
            start, size = bands.starts[band], bands.starts[band + 1] - bands.starts[band]
            lines, lanes = pointer(masks, start), pointer(targets, band * PIECES)
            for cube in range(batch, last):
                names, out = pointer(cubes, cube * cubes.shape[1]), pointer(sums, cube * length)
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
                    if amounts is None:
                        parts += part_counts(held)
                    else:
                        store(mask, word, held)
                if amounts is None:
                    store(mask, 0, whole_counts(parts))
                    for lane in range(PIECES):
                        out[lanes[lane]] += mask[lane]
                else:
                    store(mask, size, parts)
                    for lane in range(PIECES):
                        own, first = pointer(out, lanes[lane]), bands.firsts[start + lane]
                        lane_mask, listed = pointer(mask, lane), pointer(rows, 0)
                        _add_amounts(lane_mask, size, first, amounts, listed, own, slots, places)
        for cube in range(batch, last if amounts is None and places == 2 else 0):
            out = pointer(sums, cube * length)
            for slot in range(0, slots, LANES):
                store(out, slot, load(out, slot) + load(out, slots + slot))
