"""Counting given cubes over some of the rows of one block."""

from typing import Any, NamedTuple

import numpy as np

from skewcube.kernels.count.codes import add_row, list_rows
from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.simd.intrinsics import pointer, popcount, trailing_zeros
from skewcube.kernels.simd.row_masks import range_mask
from skewcube.kernels.simd.vectors import load, store_chosen

# Chosen rows are copied side by side, this many at a time, so that cost follows their number.
GATHERED = 8192
_WORDS = GATHERED // 64
_UNKNOWN, _EMPTY, _READY = range(3)
_ALL = np.uint64(2**64 - 1)


class Chosen(NamedTuple):
    """Some rows of a block, as masks of 64 rows each, and perhaps one by one."""

    masks: Any
    firsts: Any
    words: int
    rows: Any
    size: int
    compressing: bool


@inline
def _choose(region: np.ndarray, word: int, masks: Any, firsts: Any) -> tuple[int, int, int]:
    """List a region's next rows. Returns the word reached, and the masks and rows listed."""
    words = count = 0
    while word < region.size and count <= GATHERED - 128:
        masks[words], firsts[words] = region[word], 64 * word
        count, words, word = count + popcount(region[word]), words + (region[word] != 0), word + 1
    return word, words, count


@inline
def _gather(source: Any, chosen: Chosen, target: Any) -> None:
    if chosen.compressing:
        for word in range(chosen.words):
            store_chosen(target, 0, load(source, chosen.firsts[word]), chosen.masks[word])
            target = pointer(target, popcount(chosen.masks[word]))
    else:
        for index in range(chosen.size):
            target[index] = source[np.int64(chosen.rows[index])]


@inline
def _add_values(mask: Any, words: int, chosen: Any, values: Any, sums: Any) -> None:
    for word in range(words):
        bits = mask[word]
        while bits:
            add_row(sums, 0, values, chosen[64 * word + trailing_zeros(bits)])
            bits &= bits - np.uint64(1)


@kernel
def count_cubes(
    codes: np.ndarray,
    events: np.ndarray,
    values: Any,
    region: np.ndarray,
    conditions: np.ndarray,
    cubes: np.ndarray,
    sparse: int,
    sums: np.ndarray,
    chosen: np.ndarray,
    gathered: np.ndarray,
    masks: np.ndarray,
    states: np.ndarray,
) -> None:
    """Sum each cube's measures over the rows that have a bit in `region`.

    A condition is (axis, low, high), and a cube lists conditions, padded with -1. Without
    `values` the measures are rows and events. Words of up to `sparse` rows are copied row by
    row. The arguments after `sums` are scratch space.
    """
    padded, kinds, depth = codes.shape[1], conditions.shape[0], cubes.shape[1]
    picks, firsts, first = pointer(chosen, 0), pointer(chosen, GATHERED), 0
    spans = pointer(masks, (kinds + 3) * _WORDS)
    left, flags = pointer(masks, kinds * _WORDS), pointer(masks, (kinds + 1) * _WORDS)
    mask = pointer(masks, (kinds + 2) * _WORDS)
    while first < region.size:
        first, listed, count = _choose(region, first, spans, firsts)
        picked = Chosen(spans, firsts, listed, picks, count, count > sparse * listed)
        if values is not None or not picked.compressing:
            count = 0
            for word in range(listed):
                count = list_rows(spans[word], firsts[word], picks, count)
        words = (count + 63) // 64
        for index in range(states.size):
            states[index] = _UNKNOWN
        spare = pointer(gathered, codes.shape[0] * GATHERED)
        _gather(pointer(events, 0), picked, spare)
        for word in range(words):
            left[word] = _ALL >> np.uint64(max(0, 64 * word + 64 - count))
            flags[word] = range_mask(pointer(spare, 64 * word), 1, 2)

        for cube in range(cubes.shape[0]):
            source, empty = left, False
            for position in range(depth):
                condition = cubes[cube, position]
                if condition < 0:
                    break
                own = pointer(masks, condition * _WORDS)
                if states[condition] == _UNKNOWN:
                    axis = conditions[condition, 0]
                    copy = pointer(gathered, axis * GATHERED)
                    if states[kinds + axis] == _UNKNOWN:
                        _gather(pointer(codes, axis * padded), picked, copy)
                        states[kinds + axis] = _READY
                    low, high, seen = (
                        conditions[condition, 1],
                        conditions[condition, 2],
                        _ALL ^ _ALL,
                    )
                    for word in range(words):
                        own[word] = range_mask(pointer(copy, 64 * word), low, high)
                        seen |= own[word] & left[word]
                    states[condition] = _READY if seen else _EMPTY
                empty = states[condition] == _EMPTY
                if empty:
                    break
                for word in range(words):
                    mask[word] = source[word] & own[word]
                source = mask
            if empty:
                continue
            if values is None:
                held = flagged = 0
                for word in range(words):
                    held += popcount(source[word])
                    flagged += popcount(source[word] & flags[word])
                sums[cube, 0] += held
                sums[cube, 1] += flagged
            else:
                _add_values(source, words, picks, values, pointer(sums, cube * sums.shape[1]))
