"""Counting given cubes over some of the rows of one block."""

from typing import Any

import numpy as np

from skewcube.kernels.codes import list_rows
from skewcube.kernels.intrinsics import pointer, popcount, trailing_zeros
from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.row_masks import range_mask

# Chosen rows are copied side by side, this many at a time, so that cost follows their number.
GATHERED = 8192
_WORDS = GATHERED // 64
_UNKNOWN, _EMPTY, _READY = range(3)
_ALL = np.uint64(2**64 - 1)


@inline
def _gather(source: Any, chosen: Any, count: int, target: Any) -> None:
    for index in range(count):
        target[index] = source[np.int64(chosen[index])]


@inline
def _add_values(mask: Any, words: int, chosen: Any, values: Any, sums: Any) -> None:
    measures = values.shape[1]
    for measure in range(0, measures, 2):  # Blocks pad their measures to an even number.
        source, one, two = pointer(values, measure), 0.0, 0.0
        for word in range(words):
            bits = mask[word]
            while bits:
                place = chosen[64 * word + trailing_zeros(bits)] * measures
                one += source[place]
                two += source[place + 1]
                bits &= bits - np.uint64(1)
        sums[measure] += one
        sums[measure + 1] += two


@kernel
def count_cubes(
    codes: np.ndarray,
    events: np.ndarray,
    values: Any,
    rows: int,
    conditions: np.ndarray,
    inside: np.ndarray,
    cubes: np.ndarray,
    aside: int,
    sums: np.ndarray,
    chosen: np.ndarray,
    gathered: np.ndarray,
    masks: np.ndarray,
    states: np.ndarray,
) -> None:
    """Sum each cube's measures over the rows in `inside` and in none of the first `aside` cubes.

    A condition is (axis, low, high), and a cube lists conditions, padded with -1. Without
    `values` the measures are rows and events. The arguments after `sums` are scratch space.
    """
    padded, kinds, depth = codes.shape[1], conditions.shape[0], cubes.shape[1]
    picks, first = pointer(chosen, 0), 0
    left, flags = pointer(masks, kinds * _WORDS), pointer(masks, (kinds + 1) * _WORDS)
    mask = pointer(masks, (kinds + 2) * _WORDS)
    while first < rows:
        count = 0
        while first < rows and count <= GATHERED - 64:
            bits = _ALL >> np.uint64(max(0, first + 64 - rows))
            for condition in inside:
                place = pointer(codes, conditions[condition, 0] * padded + first)
                bits &= range_mask(place, conditions[condition, 1], conditions[condition, 2])
            count = list_rows(bits, first, picks, count)
            first += 64
        words = (count + 63) // 64
        for index in range(states.size):
            states[index] = _UNKNOWN
        spare = pointer(gathered, codes.shape[0] * GATHERED)
        _gather(pointer(events, 0), picks, count, spare)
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
                        _gather(pointer(codes, axis * padded), picks, count, copy)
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
            if cube < aside:
                for word in range(words):
                    left[word] &= ~source[word]
            elif values is None:
                held = flagged = 0
                for word in range(words):
                    held += popcount(source[word])
                    flagged += popcount(source[word] & flags[word])
                sums[cube, 0] += held
                sums[cube, 1] += flagged
            else:
                _add_values(source, words, picks, values, pointer(sums, cube * sums.shape[1]))
