"""Summing real values over given cubes, slot by slot. Sums are exact, so their order is free.

A cube with few rows adds them one by one. For the others, a table holds the sum of every subset of
four neighbouring rows, so that a word of 32 rows takes eight look-ups.
"""

from typing import Any

import numpy as np

from skewcube.kernels.count.codes import list_rows
from skewcube.kernels.count.unit_counts import PIECE_WORDS, PIECES, Bands, band_rows
from skewcube.kernels.jit import inline, kernel, routine
from skewcube.kernels.simd.intrinsics import pointer, short_loops
from skewcube.kernels.simd.vectors import lane, load_pair, store

# The cubes that share tables, and the words whose tables stay in the nearest cache.
BATCH, TABLE_WORDS = 256, 10
# Tables pay from this many rows in each word, and for this many such cubes.
_DENSE_ROWS, _LEAST_CUBES = 0.2, 6


@routine
def _fill_tables(pairs: Any, width: int, quarters: int, table: Any) -> None:
    for quarter in range(quarters):
        own = pointer(table, 32 * quarter)
        own[0] = own[1] = 0.0
        for row in range(4):
            pair = load_pair(pairs, (4 * quarter + row) * width)
            for entry in range(0, 2 << row, 2):
                store(own, (2 << row) + entry, load_pair(own, entry) + pair)


@inline
def _look_up(bits: int, table: Any) -> Any:
    low, high = load_pair(table, 2 * (bits & 15)), load_pair(table, 32 + (bits >> 3 & 30))
    for quarter in range(2, 8, 2):
        low += load_pair(table, 32 * quarter + (bits >> (4 * quarter - 1) & 30))
        high += load_pair(table, 32 * quarter + 32 + (bits >> (4 * quarter + 3) & 30))
    return low + high


@inline
def _add_pair(sums: Any, place: int, places: int, slots: int, pair: Any) -> None:
    sums[place * slots] += lane(pair, 0)
    sums[min(place + 1, places - 1) * slots] += lane(pair, 1)


@routine
def _add_rows(
    mask: Any, size: int, first: int, amounts: Any, rows: Any, sums: Any, places: int, slots: int
) -> None:
    """Add the rows of one piece, which has some."""
    short_loops()
    listed, width = 0, amounts.shape[1]
    for word in range(0, size, 2 * PIECES):
        upper = np.uint64(mask[word + PIECES] * (word + PIECES < size)) << np.uint64(32)
        listed = list_rows(np.uint64(mask[word]) | upper, first + 2 * word, rows, listed)
    for place in range(0, places, 2):
        pairs = pointer(amounts, place)
        pair = load_pair(pairs, width * rows[0])
        for index in range(1, listed):
            pair += load_pair(pairs, width * rows[index])
        _add_pair(sums, place, places, slots, pair)


@routine
def _add_dense(
    held: Any,
    dense: Any,
    count: int,
    words: int,
    first: int,
    amounts: Any,
    table: Any,
    sums: Any,
    slot: int,
) -> None:
    """Add one piece to the listed cubes, whose words lie end to end."""
    (_, places, slots), width = sums.shape, amounts.shape[1]
    for place in range(0, places, 2):
        for word in range(0, words, TABLE_WORDS):
            some, row = min(TABLE_WORDS, words - word), first + 32 * word
            _fill_tables(pointer(amounts, row * width + place), width, 8 * some, table)
            for index in range(count):
                line = pointer(held, index * words + word)
                pair = _look_up(np.int64(line[0]), table)
                for more in range(1, some):
                    pair += _look_up(np.int64(line[more]), pointer(table, 256 * more))
                own = pointer(sums, dense[index] * places * slots + slot)
                _add_pair(own, place, places, slots, pair)


@kernel
def sum_by_slot(
    bands: Bands,
    targets: np.ndarray,
    masks: np.ndarray,
    cubes: np.ndarray,
    sums: np.ndarray,
    spare: np.ndarray,
    targeted: np.ndarray,
    amounts: np.ndarray,
    held: np.ndarray,
    integers: np.ndarray,
    table: np.ndarray,
) -> None:
    """As `count_by_slot`, but it adds `amounts` to the `targeted` lines of `sums`.

    `amounts` goes by sorted row, has an even width, and ends with a piece of zeros. The later
    arguments are scratch space.
    """
    short_loops()
    _, places, slots = sums.shape
    counts, mask = pointer(spare, 0), pointer(spare, PIECES)
    dense, rows = pointer(integers, 0), pointer(integers, BATCH)
    for batch in range(0, cubes.shape[0], BATCH):
        last = min(batch + BATCH, cubes.shape[0])
        for band in range(bands.starts.size - 1):
            start, size = bands.starts[band], bands.starts[band + 1] - bands.starts[band]
            slot_of, words, count = pointer(targets, band * PIECES), size // PIECES, 0
            for index in range(batch, last):
                cube = targeted[index]
                store(counts, 0, band_rows(masks, cubes, index, start, size, mask))
                filled = 0
                for piece in range(PIECES):
                    filled += counts[piece]
                is_dense = filled > _DENSE_ROWS * size and last - batch >= _LEAST_CUBES
                for piece in range(PIECES):
                    if is_dense:
                        line = pointer(held, piece * BATCH * PIECE_WORDS + count * words)
                        for word in range(words):
                            line[word] = mask[word * PIECES + piece]
                    elif counts[piece]:
                        own, first = pointer(mask, piece), bands.firsts[start + piece]
                        out = pointer(sums, cube * places * slots + slot_of[piece])
                        _add_rows(own, size, first, amounts, rows, out, places, slots)
                dense[count], count = cube, count + is_dense
            for piece in range(PIECES if count else 0):
                line, first = (
                    pointer(held, piece * BATCH * PIECE_WORDS),
                    bands.firsts[start + piece],
                )
                _add_dense(
                    line,
                    dense,
                    count,
                    words,
                    first,
                    amounts,
                    pointer(table, 0),
                    sums,
                    slot_of[piece],
                )
