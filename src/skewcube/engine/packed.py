"""All rows as bits, in the layouts that counting fans takes."""

from collections.abc import Sequence

import numpy as np

from skewcube.engine.block import Block
from skewcube.kernels.count.packing import SHEET, Bits, pack_lanes, pack_sheets
from skewcube.kernels.judge.stems import WIDTH
from skewcube.runtime.scratch import scratch
from skewcube.runtime.threads import parallel_map

# A stretch of rows should stay in cache from one stem to the next.
STRETCH_BYTES = 1 << 19
_LEAST_WORDS, MOST_WORDS = 128, 2048
_THREADED_BITS = 1 << 23
_STEPS = np.arange(2 * WIDTH, dtype=np.uint16)


def packed(blocks: Sequence[Block], sources: np.ndarray, threads: int | None) -> Bits:
    """The rows under each lane's codes, good until this thread packs again."""
    lanes, vectors = len(sources), -(-len(sources) // WIDTH)
    longest = min(max(STRETCH_BYTES // (64 * vectors) & -32, _LEAST_WORDS), MOST_WORDS)
    words, places, stretches = 0, [], []
    for block in blocks:
        others, events = (-(-int(rows) // 1024) * 32 for rows in block.total)
        places.append((block, 32 * others, 32 * (others + events), words))
        for measures, end in ((1, words + others), (2, words + others + events)):
            starts = range(words, end, longest)
            stretches += [(start, min(start + longest, end), measures) for start in starts]
            words = end
    lines = scratch("lines", (2 * lanes, words), np.int32)
    across = scratch("across", (vectors, words, WIDTH), np.int32)
    step = WIDTH if 32 * words * lanes > _THREADED_BITS else lanes

    def pack(task: tuple[tuple[Block, int, int, int], int]) -> None:
        (block, split, end, first_word), lane = task
        parted = scratch("parted", (end + 128,), np.uint8)
        stretch = (lane, min(lane + step, lanes), first_word)
        pack_lanes(
            block.codes,
            block.events,
            block.rows,
            split,
            end,
            sources,
            *stretch,
            lines,
            across,
            parted,
        )

    parallel_map(pack, [(own, lane) for own in places for lane in range(0, lanes, step)], threads)
    # With few vectors, a sheet would be mostly empty, and words are as quick.
    count = -(-vectors // SHEET) if 2 * vectors >= SHEET else 0
    sheets = scratch("sheets", (count, 8 * words, WIDTH), np.int32)
    parallel_map(
        lambda own: pack_sheets(across, own, sheets), range(count), threads if step < lanes else 1
    )
    return Bits(lines, across, sheets, np.array(stretches), _STEPS)
