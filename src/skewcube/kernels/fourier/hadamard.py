"""The Walsh-Hadamard transform in cache-sized pieces.

Stage k pairs the items whose indices differ in bit k. Stages commute, so each pass over memory
does up to three of them, in whichever order suits the cache. The output may be the source, or
of a wider integer type.
"""

from typing import Any

import numpy as np

from skewcube.kernels.fourier.butterflies import (
    across_2,
    across_4,
    across_8,
    lane_bits,
    whole_1,
    whole_2,
    whole_4,
    whole_8,
)
from skewcube.kernels.jit import inline, kernel, routine
from skewcube.kernels.simd.intrinsics import pointer, popcount, prefetch


@routine
def _across(
    out: Any, out_step: int, source: Any, source_step: int, width: int, stages: int
) -> None:
    """Transform down the columns of 2, 4 or 8 rows of `width` items."""
    lanes = 1 << lane_bits(out)
    at = 0
    while at < width:
        if stages == 3:
            across_8(pointer(out, at), out_step, pointer(source, at), source_step)
        elif stages == 2:
            across_4(pointer(out, at), out_step, pointer(source, at), source_step)
        else:
            across_2(pointer(out, at), out_step, pointer(source, at), source_step)
        at += lanes


@routine
def _lowest(out: Any, source: Any, size: int, bits: int, ahead: Any) -> None:
    """Every stage of runs of 2^bits items, each of which fills 1 to 8 vectors.

    Meanwhile it fetches as many items from `ahead`, whose first pass will not read them in order.
    """
    lanes = 1 << lane_bits(out)
    stages = bits - lane_bits(out)
    at = 0
    while at < size:
        if stages == 3:
            for line in range(0, 8 * lanes, 1 << lane_bits(ahead)):
                prefetch(pointer(ahead, at + line))
            whole_8(pointer(out, at), lanes, pointer(source, at), lanes)
        elif stages == 2:
            whole_4(pointer(out, at), lanes, pointer(source, at), lanes)
        elif stages == 1:
            whole_2(pointer(out, at), lanes, pointer(source, at), lanes)
        else:
            whole_1(pointer(out, at), lanes // 2, pointer(source, at), lanes // 2)
        at += 1 << bits


@inline
def _next_stages(left: int) -> int:
    """The stages for the next pass. The odd one or two go first, where strides are longest."""
    return (left - 1) % 3 + 1


@routine
def _sweep(work: Any, size: int, low: int, high: int) -> None:
    """Stages `low` to `high` - 1, in place."""
    while high > low:
        stages = _next_stages(high - low)
        step = 1 << (high - stages)
        at = 0
        while at < size:
            _across(pointer(work, at), step, pointer(work, at), step, step, stages)
            at += 1 << high
        high -= stages


@inline
def _highest(work: Any, source: Any, low: int, bits: int) -> None:
    """Stages `low` and up of one run of 2^bits items, from `source` into `work`."""
    stages = _next_stages(bits - low)
    step = 1 << (bits - stages)
    _across(work, step, source, step, step, stages)
    _sweep(work, 1 << bits, low, bits - stages)


@routine
def _leaves(out: Any, source: Any, size: int, bits: int, work: Any, slide: int, ahead: Any) -> None:
    """Every stage of runs that fit the first-level cache."""
    low = lane_bits(out) + 3
    if bits <= low:
        _lowest(out, source, size, bits, ahead)
        return
    at = 0
    while at < size:
        _highest(pointer(work, at * slide), pointer(source, at), low, bits)
        _lowest(pointer(out, at), pointer(work, at * slide), 1 << bits, low, pointer(ahead, at))
        at += 1 << bits


@kernel
def transform_blocks(
    out: Any, source: Any, bits: int, leaf_bits: int, block: Any, leaf: Any
) -> None:
    """Transform each run of 2^bits items, which is a vector or more and fits the cache.

    The stages from `leaf_bits` up are done in the scratch `block`, whose type may be narrower
    than the output's. The rest are done in the scratch `leaf`, which may be `block` itself.
    """
    if bits <= leaf_bits:
        _leaves(
            pointer(out, 0),
            pointer(source, 0),
            out.size,
            bits,
            pointer(leaf, 0),
            0,
            pointer(source, 1 << bits),
        )
        return
    slide = int(block.itemsize == leaf.itemsize)
    for run in range(out.size >> bits):
        at = run << bits
        _highest(pointer(block, 0), pointer(source, at), leaf_bits, bits)
        _leaves(
            pointer(out, at),
            pointer(block, 0),
            1 << bits,
            leaf_bits,
            pointer(leaf, 0),
            slide,
            pointer(source, at + (1 << bits)),
        )


@kernel
def transform_columns(
    out: Any, source: Any, low: int, stages: int, width_bits: int, first: int, last: int, tile: Any
) -> None:
    """Stages `low` to `low + stages` - 1, on tiles `first` to `last` - 1.

    A tile is 2^stages rows of 2^width_bits items. Its rows lie a large power of two apart and
    would evict each other from the cache, so the passes in between work on a compact copy.
    """
    step, width = 1 << low, 1 << width_bits
    for index in range(first, last):
        column = index << width_bits
        at = (column >> low << (low + stages)) + (column & (step - 1))
        if stages <= 3:
            _across(pointer(out, at), step, pointer(source, at), step, width, stages)
            continue
        opening = min(3, stages - 3)
        for group in range(1 << (stages - opening)):
            row = group << opening
            rows = pointer(source, at + row * step)
            _across(pointer(tile, row * width), width, rows, step, width, opening)
        closing = stages - 3
        _sweep(pointer(tile, 0), width << stages, width_bits + opening, width_bits + closing)
        for row in range(1 << closing):
            target, copy = pointer(out, at + row * step), pointer(tile, row * width)
            _across(target, step << closing, copy, width << closing, width, stages - closing)


@kernel
def transform_short(values: Any, bits: int) -> None:
    """Transform, in place, each run of 2^bits items that is shorter than a vector."""
    items = pointer(values, 0)
    for stage in range(bits):
        step = 1 << stage
        for pair in range(values.size >> 1):
            low = pair + (pair & -step)
            first, second = items[low], items[low + step]
            items[low], items[low + step] = first + second, first - second


@kernel
def sum_squares(values: Any, first_row: int, by_level: Any, by_row: Any) -> None:
    """Add the squares of a matrix's integers to two int64 summaries.

    Row r goes, item by item, into the row of `by_level` that counts the set bits of
    `first_row` + r. Its total goes into `by_row`.
    """
    rows, width = values.shape
    for row in range(rows):
        items = pointer(values, row * width)
        level = pointer(by_level, popcount(np.uint64(first_row + row)) * width)
        total = np.int64(0)
        for column in range(width):
            square = np.int64(items[column]) * np.int64(items[column])
            level[column] += square
            total += square
        by_row[row] = total
