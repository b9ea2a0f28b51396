"""Counting fans: a stem's rows under 16 conditions at a time, skipping the words that it lacks."""

from typing import Any, NamedTuple

import numpy as np

from skewcube.kernels.jit import inline, kernel, routine
from skewcube.kernels.judge.stems import FIRST, ITEMS, TWIN, TWIN_AT, WIDTH, Stems, fan_at, row_of
from skewcube.kernels.measures.rule import Rule
from skewcube.kernels.simd.intrinsics import pointer, popcount
from skewcube.kernels.simd.row_masks import range_mask
from skewcube.kernels.simd.vectors import (
    MOST_PARTS,
    bits,
    load,
    part_counts,
    repeat,
    store,
    store_chosen,
    whole_counts,
)

_PADDING = np.uint8(255)


class Bits(NamedTuple):
    """Rows as bits, 32 to a word, in stretches that are all events or hold none."""

    lines: Any  # By item, then word.
    across: Any  # By vector, then word, then lane.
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


@inline
def _list_words(
    rows: Bits, stem: Any, size: int, first: int, end: int, masks: Any, places: Any
) -> int:
    """Write a stem's rows in one stretch to `masks`, and list the words that hold any."""
    words, count, place = rows.lines.shape[1], 0, load(pointer(rows.steps, 0), 0)
    lines = pointer(rows.lines, first)
    one = pointer(lines, stem[ITEMS] * words)
    two = pointer(lines, stem[ITEMS + 2 * min(1, size - 1)] * words)
    three = pointer(lines, stem[ITEMS + 2 * min(2, size - 1)] * words)
    for position in range(3, size):
        more = pointer(lines, stem[ITEMS + 2 * position] * words)
        for word in range(0, end - first, WIDTH):
            store(masks, word, load(one, word) & load(more, word))
        one = masks
    for word in range(0, end - first, 2 * WIDTH):
        low = load(one, word) & load(two, word) & load(three, word)
        high = load(one, word + WIDTH) & load(two, word + WIDTH) & load(three, word + WIDTH)
        store(masks, word, low)
        store(masks, word + WIDTH, high)
        filled = bits(low != 0) | bits(high != 0) << np.uint64(WIDTH)
        store_chosen(places, count, place, filled)
        count, place = count + popcount(filled), place + 2 * WIDTH
    return count


@inline
def _add(fan: Any, measures: int, parts: Any) -> None:
    counts = whole_counts(parts)
    store(fan, 0, load(fan, 0) + counts)
    if measures == 2:
        store(fan, WIDTH, load(fan, WIDTH) + counts)


@inline
def _add_overlaps(
    across: Any,
    stride: int,
    vectors: int,
    masks: Any,
    places: Any,
    count: int,
    fan: Any,
    step: int,
    measures: int,
) -> None:
    """Add the listed words' rows to a fan, three vectors at a time while that many are left."""
    none = repeat(np.int32(0))
    while vectors > 0:
        second, third = pointer(across, stride), pointer(across, 2 * stride)
        one = two = three = none
        if vectors == 1:
            for entry in range(count):
                word = np.int64(places[entry])
                one += part_counts(load(across, word * WIDTH) & masks[word])
        elif vectors == 2 or vectors == 4:
            for entry in range(count):
                word = np.int64(places[entry])
                one += part_counts(load(across, word * WIDTH) & masks[word])
                two += part_counts(load(second, word * WIDTH) & masks[word])
        else:
            for entry in range(count):
                word = np.int64(places[entry])
                one += part_counts(load(across, word * WIDTH) & masks[word])
                two += part_counts(load(second, word * WIDTH) & masks[word])
                three += part_counts(load(third, word * WIDTH) & masks[word])
        done = 2 if vectors == 4 else min(vectors, 3)
        _add(fan, measures, one)
        if done > 1:
            _add(pointer(fan, step), measures, two)
        if done > 2:
            _add(pointer(fan, 2 * step), measures, three)
        across, fan = pointer(across, done * stride), pointer(fan, done * step)
        vectors -= done


@routine
def count_fans(
    rule: Rule,
    rows: Bits,
    kept: Stems,
    batch: Stems,
    count: int,
    slots: int,
    size: int,
    masks: Any,
    places: Any,
) -> None:
    """Fill the fans of a batch of stems of this size. The last two arguments are scratch space."""
    step, stride, vectors = (
        rule.measures * WIDTH,
        rows.across.shape[1] * WIDTH,
        rows.across.shape[0],
    )
    fans = pointer(batch.fans, 0)
    for place in range(slots * step):
        fans[place] = 0
    for stretch in range(rows.stretches.shape[0]):
        first, end = rows.stretches[stretch, 0], rows.stretches[stretch, 1]
        for stem in range(count):
            row = row_of(batch, stem)
            if row[TWIN] == 0:
                listed = _list_words(rows, row, size, first, end, masks, places)
                skipped = row[FIRST] >> 4
                for entry in range(0, listed, MOST_PARTS):
                    _add_overlaps(
                        pointer(rows.across, skipped * stride + first * WIDTH),
                        stride,
                        vectors - skipped,
                        masks,
                        pointer(places, entry),
                        min(listed - entry, MOST_PARTS),
                        fan_at(rule, batch, stem, skipped * WIDTH),
                        step,
                        rows.stretches[stretch, 2],
                    )
    for stem in range(count):
        row = row_of(batch, stem)
        if row[TWIN]:
            lane, parent = row[FIRST] & ~15, row[ITEMS + 2 * row[TWIN_AT] + 1]
            fan, twin = fan_at(rule, batch, stem, lane), fan_at(rule, batch, stem - row[TWIN], lane)
            both = fan_at(rule, kept, parent, lane)
            for place in range(0, (vectors - (lane >> 4)) * step, WIDTH):
                store(fan, place, load(both, place) - load(twin, place))
