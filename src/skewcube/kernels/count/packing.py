"""Laying out rows as bits, in the three ways that counting fans reads them."""

from typing import Any, NamedTuple

import numpy as np

from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.judge.stems import WIDTH
from skewcube.kernels.simd.intrinsics import pointer, popcount
from skewcube.kernels.simd.row_masks import range_mask
from skewcube.kernels.simd.vectors import load, repeat, store, store_chosen

_PADDING = np.uint8(255)
# The vectors of lanes in one sheet.
SHEET = 8


class Bits(NamedTuple):
    """Rows as bits, 32 to a word, in stretches that are all events or hold none."""

    lines: Any  # By item, then word.
    across: Any  # By vector, then word, then lane.
    # By sheet, then four rows, then lane, with 4 bits for each vector. The last sheet is full.
    sheets: Any
    stretches: Any  # The first word, the end, and the measures that a row adds to.
    steps: Any  # The numbers from 0 to 31, in 16 bits.


@inline
def _part_rows(codes: Any, events: Any, rows: int, split: int, end: int, parted: Any) -> None:
    """Copy the codes of the rows that are not events, and from `split` on those of the events."""
    filled = 0
    for kind in range(2):
        for first in range(0, rows, 64):
            chosen = range_mask(pointer(events, first), kind, kind + 1)
            store_chosen(parted, filled, load(codes, first), chosen)
            filled += popcount(chosen)
        for first in range(filled, end if kind else split, 64):
            store(parted, first, repeat(_PADDING))
        filled = split
        if split == end:
            break


@kernel
def pack_lanes(
    codes: np.ndarray,
    events: np.ndarray,
    rows: int,
    split: int,
    end: int,
    sources: np.ndarray,
    first_lane: int,
    end_lane: int,
    first_word: int,
    lines: np.ndarray,
    across: np.ndarray,
    parted: np.ndarray,
) -> None:
    """Write a block's rows as bits, in `end` places from `first_word` on, events from `split`.

    `sources` holds each lane's axis, its code, and its second code or -1.
    """
    words, padded, known = lines.shape[1], codes.shape[1], -1
    copy = pointer(parted, 0)
    for lane in range(first_lane, end_lane):
        axis = sources[lane, 0]
        if axis != known:
            _part_rows(pointer(codes, axis * padded), pointer(events, 0), rows, split, end, copy)
            known = axis
        for second in range(1 + (sources[lane, 2] >= 0)):
            line, code = (
                pointer(lines, (2 * lane + second) * words + first_word),
                sources[lane, 1 + second],
            )
            for word in range(0, end >> 5, 2):
                mask = range_mask(pointer(copy, 32 * word), code, code + 1)
                line[word], line[word + 1] = mask, mask >> np.uint64(32)
    for vector in range(first_lane >> 4, (end_lane + 15) >> 4):
        for start in range(first_word, first_word + (end >> 5), WIDTH):
            target = pointer(across, (vector * words + start) * WIDTH)
            for place in range(min(WIDTH, end_lane - vector * WIDTH)):
                line = pointer(lines, 2 * (vector * WIDTH + place) * words + start)
                for word in range(WIDTH):
                    target[word * WIDTH + place] = line[word]


@kernel
def pack_sheets(across: np.ndarray, sheet: int, sheets: np.ndarray) -> None:
    """Write one sheet."""
    vectors, words = across.shape[:2]
    first = vectors - SHEET * (sheets.shape[0] - sheet)
    for word in range(words):
        for four in range(8):
            nibbles = repeat(np.int32(0))
            for vector in range(max(first, 0), first + SHEET):
                own = load(pointer(across, vector * words * WIDTH), word * WIDTH)
                nibbles |= (own >> 4 * four & 15) << 4 * (vector - first)
            store(pointer(sheets, sheet * 8 * words * WIDTH), (8 * word + four) * WIDTH, nibbles)
