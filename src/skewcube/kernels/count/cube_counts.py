"""Counting given cubes over some of the rows of one block."""

from typing import Any, NamedTuple

import numpy as np

from skewcube.kernels.count.codes import add_row, list_rows
from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.simd.intrinsics import pointer, popcount, trailing_zeros
from skewcube.kernels.simd.row_masks import range_mask
from skewcube.kernels.simd.vectors import (
    LANES,
    bytes_of,
    load,
    popcounts,
    repeat,
    store,
    store_chosen,
    total,
)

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
    # It leaves a word free, so that a mask's last vector can always be cleared.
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
def _gather_kinds(events: Any, left: Any, chosen: Chosen, target: Any) -> None:
    """The same for events, with 2 more for the rows that have a bit in `left`."""
    if chosen.compressing:
        for word in range(chosen.words):
            first = chosen.firsts[word]
            kinds = load(events, first) | bytes_of(left[first >> 6]) << 1
            store_chosen(target, 0, kinds, chosen.masks[word])
            target = pointer(target, popcount(chosen.masks[word]))
    else:
        for index in range(chosen.size):
            row = np.int64(chosen.rows[index])
            target[index] = events[row] | (np.int64(left[row >> 6]) >> (row & 63) & 1) << 1


@inline
def _shared(one: Any, two: Any, three: Any, words: int, target: Any) -> int:
    """Write the rows that three masks share, and count them."""
    counts = repeat(np.uint64(0))
    for word in range(0, words, LANES):
        held = load(one, word) & load(two, word) & load(three, word)
        store(target, word, held)
        counts += popcounts(held)
    return total(counts)


@inline
def _add_values(mask: Any, left: Any, words: int, chosen: Any, values: Any, sums: Any) -> None:
    for word in range(words):
        bits = mask[word] & left[word]
        while bits:
            add_row(sums, 0, values, chosen[64 * word + trailing_zeros(bits)])
            bits &= bits - np.uint64(1)


@kernel
def count_cubes(
    codes: np.ndarray,
    events: np.ndarray,
    values: Any,
    region: np.ndarray,
    left: np.ndarray,
    conditions: np.ndarray,
    cubes: np.ndarray,
    summed: int,
    sparse: int,
    sums: np.ndarray,
    held: np.ndarray,
    chosen: np.ndarray,
    gathered: np.ndarray,
    masks: np.ndarray,
    states: np.ndarray,
) -> None:
    """Count each cube's rows that have a bit in `region`, to `held`.

    The first `summed` cubes also sum the measures of those that have one in `left`. A condition is
    (axis, low, high), and a cube lists conditions, padded with -1. Without `values` the measures
    are rows and events. Words of up to `sparse` rows are copied row by row. The arguments after
    `held` are scratch space.
    """
    padded, kinds, depth = codes.shape[1], conditions.shape[0], cubes.shape[1]
    picks, firsts, first = pointer(chosen, 0), pointer(chosen, GATHERED), 0
    every, kept = pointer(masks, kinds * _WORDS), pointer(masks, (kinds + 1) * _WORDS)
    flags, mask = pointer(masks, (kinds + 2) * _WORDS), pointer(masks, (kinds + 3) * _WORDS)
    spans = pointer(masks, (kinds + 4) * _WORDS)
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
        _gather_kinds(pointer(events, 0), pointer(left, 0), picked, spare)
        store(every, words & -LANES, repeat(np.uint64(0)))
        for word in range(words):
            every[word] = _ALL >> np.uint64(max(0, 64 * word + 64 - count))
            kept[word] = range_mask(pointer(spare, 64 * word), 2, 4)
            flags[word] = range_mask(pointer(spare, 64 * word), 3, 4)

        for cube in range(cubes.shape[0]):
            one = two = three = every
            empty = False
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
                    low, high = conditions[condition, 1], conditions[condition, 2]
                    seen = _ALL ^ _ALL
                    store(own, words & -LANES, repeat(np.uint64(0)))
                    for word in range(words):
                        own[word] = range_mask(pointer(copy, 64 * word), low, high) & every[word]
                        seen |= own[word]
                    states[condition] = _READY if seen else _EMPTY
                empty = states[condition] == _EMPTY
                if empty:
                    break
                if position > 2:
                    _shared(one, two, three, words, mask)
                    one = two = mask
                one, two, three = own, one, two
            if empty:
                continue
            rows = _shared(one, two, three, words, mask)
            held[cube] += rows
            if cube >= summed or not rows:
                continue
            if values is None:
                sums[cube, 0] += _shared(mask, kept, kept, words, mask)
                sums[cube, 1] += _shared(mask, flags, flags, words, mask)
            else:
                _add_values(mask, kept, words, picks, values, pointer(sums, cube * sums.shape[1]))
