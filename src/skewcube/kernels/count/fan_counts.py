"""Counting fans: a stem's rows under 16 conditions at a time.

The stems that share a parent and a column are siblings, and their fans add up to the parent's but
for the rows that they leave. A column's commonest value comes last, and most often it is those rows
that are counted for it, or none. Dense rows are counted by words, and sparse ones one by one.
"""

from typing import Any, NamedTuple

import numpy as np

from skewcube.kernels.count.packing import SHEET, Bits
from skewcube.kernels.jit import inline, routine
from skewcube.kernels.judge.stems import BRANCH, FIRST, ITEMS, WIDTH, Stems, fan_at, row_of, sums_of
from skewcube.kernels.measures.rule import Rule
from skewcube.kernels.rooms import Integers, Shorts, Words
from skewcube.kernels.simd.intrinsics import pointer, popcount, trailing_zeros
from skewcube.kernels.simd.vectors import (
    HAS_VECTOR_BITS,
    MOST_PARTS,
    bits,
    load,
    part_counts,
    repeat,
    store,
    store_chosen,
    whole_counts,
)

# A stem's plan: the position at which it takes its parent's fan, or -1; the rows to count. Then
# for each position, the sibling before it or -1, and the rows that they all hold.
TAKEN, COUNTED, LINKS = range(3)
# Rough steps: for a word and a vector, to list a row, and for a row and a sheet.
_WORD_COST, _LISTING_COST, _ROW_COST = (3, 9, 7) if HAS_VECTOR_BITS else (17, 9, 11)
# Sums of 4 bits take this many rows, and sums of 8 bits this many of those.
_NIBBLE_ROWS, _BYTE_TURNS = 15, 17


class FanRoom(NamedTuple):
    """A room, as kernels hold it."""

    plans: Words
    latest: Words  # For each kept stem, its latest child in the batch, or any other number.
    left: Words  # The words of the rows that some siblings leave.
    masks: Words  # Those of the rows to count.
    places: Shorts  # The words that hold any.
    rows: Shorts
    queue: Integers  # Words with rows left to list, each below the number of its first row.


@inline
def _plan_of(room: FanRoom, size: int, stem: int) -> Any:
    return pointer(room.plans, stem * (LINKS + 2 * size))


@inline
def _plan(kept: Stems, batch: Stems, stem: int, size: int, room: FanRoom) -> None:
    row, plan, own = row_of(batch, stem), _plan_of(room, size, stem), int(sums_of(batch, stem)[0])
    plan[TAKEN], plan[COUNTED], least = -1, own, (own + 1) >> 1
    for position in range(size):
        place, link = ITEMS + 2 * position + 1, LINKS + 2 * position
        parent = np.int64(row[place])
        before, held = np.int64(room.latest[parent]), own
        other = row_of(batch, before)
        if 0 <= before < stem and other[place] == parent and other[BRANCH] == row[BRANCH]:
            held += _plan_of(room, size, before)[link + 1]
        else:
            before = np.int64(-1)
        plan[link], plan[link + 1], room.latest[parent] = before, held, stem
        left = int(sums_of(kept, parent)[0]) - held
        if left < least:
            plan[TAKEN], plan[COUNTED], least = position, left, left


@inline
def _sibling_before(room: FanRoom, size: int, stem: int, position: int) -> Any:
    return np.int64(_plan_of(room, size, stem)[LINKS + 2 * position])


@inline
def _list_words(
    rows: Bits, batch: Stems, stem: int, size: int, first: int, end: int, room: FanRoom
) -> int:
    """Write the rows to count in one stretch to `room.masks`, and list the words that hold any."""
    words, count, place = rows.lines.shape[1], 0, load(pointer(rows.steps, 0), 0)
    lines, row, masks = pointer(rows.lines, first), row_of(batch, stem), room.masks
    taken, sibling, flip = int(_plan_of(room, size, stem)[TAKEN]), stem, 0
    left = pointer(lines, row[ITEMS + 2 * max(taken, 0)] * words)
    while taken >= 0 and sibling >= 0:
        line = pointer(lines, row_of(batch, sibling)[ITEMS + 2 * taken] * words)
        for word in range(0, end - first, WIDTH):
            store(room.left, word, ((load(left, word) ^ flip) | load(line, word)) ^ -1)
        left, flip, sibling = room.left, -1, _sibling_before(room, size, sibling, taken)

    def line_at(position: int) -> Any:
        return left if position == taken else pointer(lines, row[ITEMS + 2 * position] * words)

    one, two, three = line_at(0), line_at(min(1, size - 1)), line_at(min(2, size - 1))
    for position in range(3, size):
        more = line_at(position)
        for word in range(0, end - first, WIDTH):
            store(masks, word, load(one, word) & load(more, word))
        one = masks
    for word in range(0, end - first, 2 * WIDTH):
        low = load(one, word) & load(two, word) & load(three, word)
        high = load(one, word + WIDTH) & load(two, word + WIDTH) & load(three, word + WIDTH)
        store(masks, word, low)
        store(masks, word + WIDTH, high)
        filled = bits(low != 0) | bits(high != 0) << np.uint64(WIDTH)
        store_chosen(room.places, count, place, filled)
        count, place = count + popcount(filled), place + 2 * WIDTH
    return count


@inline
def _list_rows(room: FanRoom, words: int) -> int:
    """Each word gives one row, and what is left of it joins a queue. So no branch is missed."""
    rows, queue, waiting = room.rows, room.queue, 0
    for entry in range(words):
        word = np.int64(room.places[entry])
        rest = word << 37 | np.int64(np.uint32(room.masks[word]))
        rows[entry], queue[waiting] = 32 * word + trailing_zeros(rest), rest & rest - 1
        waiting += np.uint32(rest & rest - 1) != 0
    rows, done = pointer(rows, words), 0
    while done < waiting:
        rest = queue[done]
        rows[done], queue[waiting] = (rest >> 32) + trailing_zeros(rest), rest & rest - 1
        done, waiting = done + 1, waiting + (np.uint32(rest & rest - 1) != 0)
    return words + done


@inline
def _add_rows(
    sheet: Any, rows: Any, count: int, fan: Any, skipped: int, step: int, measures: int
) -> None:
    """Add some rows to a sheet's part of a fan, which lacks its first `skipped` vectors."""
    entry = 0
    while entry < count:
        even = odd = repeat(np.int32(0))
        end = min(entry + _NIBBLE_ROWS * _BYTE_TURNS, count)
        while entry < end:
            nibbles, stop = repeat(np.int32(0)), min(entry + _NIBBLE_ROWS, end)
            for place in range(entry, stop):
                row = np.int64(rows[place])
                nibbles += load(sheet, (row >> 2) * WIDTH) >> (row & 3) & 0x11111111
            even, odd, entry = (
                even + (nibbles & 0x0F0F0F0F),
                odd + (nibbles >> 4 & 0x0F0F0F0F),
                stop,
            )
        for vector in range(skipped, SHEET):
            counts = (odd if vector & 1 else even) >> 8 * (vector >> 1) & 255
            _add(pointer(fan, vector * step), measures, counts)


@inline
def _add(fan: Any, measures: int, counts: Any) -> None:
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
        _add(fan, measures, whole_counts(one))
        if done > 1:
            _add(pointer(fan, step), measures, whole_counts(two))
        if done > 2:
            _add(pointer(fan, 2 * step), measures, whole_counts(three))
        across, fan = pointer(across, done * stride), pointer(fan, done * step)
        vectors -= done


@inline
def _count_stretch(
    rule: Rule, rows: Bits, batch: Stems, stem: int, size: int, stretch: Any, room: FanRoom
) -> None:
    (vectors, words), step = rows.across.shape[:2], rule.measures * WIDTH
    first, end, measures, skipped = (
        stretch[0],
        stretch[1],
        stretch[2],
        row_of(batch, stem)[FIRST] >> 4,
    )
    listed, fan = (
        _list_words(rows, batch, stem, size, first, end, room),
        fan_at(rule, batch, stem, 0),
    )
    sheets, likely = (vectors - skipped + SHEET - 1) >> 3, _plan_of(room, size, stem)[COUNTED]
    by_row, by_word = _LISTING_COST + _ROW_COST * sheets, _WORD_COST * (vectors - skipped)
    if (
        rows.sheets.size
        and by_row * max(likely * (end - first), listed * words) < by_word * listed * words
    ):
        count = _list_rows(room, listed)
        for back in range(1, sheets + 1):
            sheet = pointer(
                rows.sheets, ((rows.sheets.shape[0] - back) * words + first) * 8 * WIDTH
            )
            start = vectors - SHEET * back
            own = pointer(fan, start * step)
            _add_rows(sheet, room.rows, count, own, max(skipped - start, 0), step, measures)
        return
    for entry in range(0, listed, MOST_PARTS):
        _add_overlaps(
            pointer(rows.across, (skipped * words + first) * WIDTH),
            words * WIDTH,
            vectors - skipped,
            room.masks,
            pointer(room.places, entry),
            min(listed - entry, MOST_PARTS),
            pointer(fan, skipped * step),
            step,
            measures,
        )


@routine
def count_fans(
    rule: Rule,
    rows: Bits,
    kept: Stems,
    batch: Stems,
    count: int,
    slots: int,
    size: int,
    room: FanRoom,
) -> None:
    """Fill the fans of a batch of stems of this size."""
    step, fans = rule.measures * WIDTH, pointer(batch.fans, 0)
    for place in range(0, slots * step, WIDTH):
        store(fans, place, repeat(np.int32(0)))
    for stem in range(count):
        _plan(kept, batch, stem, size, room)
    for stretch in range(rows.stretches.shape[0]):
        for stem in range(count):
            if _plan_of(room, size, stem)[COUNTED]:
                _count_stretch(
                    rule, rows, batch, stem, size, pointer(rows.stretches, 3 * stretch), room
                )
    for stem in range(count):
        row, taken = row_of(batch, stem), np.int64(_plan_of(room, size, stem)[TAKEN])
        if taken >= 0:
            lane, sibling = row[FIRST] & ~15, stem
            fan = fan_at(rule, batch, stem, lane)
            whole = fan_at(rule, kept, row[ITEMS + 2 * taken + 1], lane)
            while sibling >= 0:
                part = fan_at(rule, batch, sibling, lane)
                for place in range(0, (rows.across.shape[0] - (lane >> 4)) * step, WIDTH):
                    store(fan, place, load(whole, place) - load(part, place))
                whole, sibling = fan, _sibling_before(room, size, sibling, taken)
