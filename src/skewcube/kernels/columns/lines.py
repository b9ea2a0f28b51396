"""One pass over the bytes of CSV rows, 64 at a time, with a bit for each byte."""

from typing import Any

import numpy as np

from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.simd.intrinsics import pointer, popcount, trailing_zeros
from skewcube.kernels.simd.row_masks import range_mask

IRREGULAR, PADDED, QUOTED, NOT_ASCII, BLANK = 1, 2, 4, 8, 16
_FEED, _RETURN, _SPACE, _NOUGHT = b"\n\r 0"
_LOW_BITS = 2**63 - 1


@inline
def _between(text: Any, low: int, high: int) -> Any:
    return np.int64(range_mask(text, low, high))


@inline
def _equal(text: Any, byte: int) -> Any:
    return _between(text, byte, byte + 1) if byte >= 0 else 0


@inline
def _after(mask: int, earlier: int) -> int:
    """The places just after those of a mask, given the same mask of the bytes before."""
    return mask << 1 | (earlier < 0)


@kernel
def scan_rows(
    text: np.ndarray,
    tail: np.ndarray,
    separator: int,
    quote: int,
    longest: int,
    zero_led: np.ndarray,
    blanks: np.ndarray,
) -> int:
    """Mark the columns with a cell such as 01, and the blank lines. Returns the flags that apply.

    `tail` is the last 1 to 64 bytes, then letters. A `quote` of -1 is none.
    """
    flags, column, last_end, inside = 0, 0, 0, 0
    edges = feeds = -1
    spaces = blank_returns = 0
    for word in range(blanks.size):
        here = pointer(tail, 0) if word + 1 == blanks.size else pointer(text, 64 * word)
        following = pointer(here, 1)
        old_edges, old_feeds, old_spaces, old_returns = edges, feeds, spaces, blank_returns
        separators, feeds = _equal(here, separator), _equal(here, _FEED)
        returns, quotes = _equal(here, _RETURN), _equal(here, quote)
        edges = separators | feeds | returns | quotes
        last_edge = np.int64(following[63]) in (separator, quote, _FEED, _RETURN)
        starts, ends = _after(edges, old_edges), edges >> 1 & _LOW_BITS | last_edge << 63
        odd = quotes
        for shift in (1, 2, 4, 8, 16, 32):
            odd ^= odd << shift
        inside = odd ^ inside >> 63
        separators, feeds, returns = separators & ~inside, feeds & ~inside, returns & ~inside
        stray = quotes & (inside & ~starts | ~inside & ~ends)
        if stray | returns & ~_equal(following, _FEED):
            return IRREGULAR

        line_starts = _after(feeds, old_feeds)
        blank_returns = line_starts & returns
        blank = blank_returns | feeds & (line_starts | _after(blank_returns, old_returns))
        spaces = _between(here, 0, _SPACE + 1) & ~(separators | feeds | returns)
        blanks[word] = blank
        flags |= PADDED * (spaces & (starts | ends) != 0) | QUOTED * (quotes != 0)
        flags |= NOT_ASCII * (_between(here, 128, 256) != 0) | BLANK * (blank != 0)
        zeros = _equal(here, _NOUGHT) & _between(following, _NOUGHT, _NOUGHT + 10)
        marks = feeds & ~blank | zeros & (starts | _after(spaces, old_spaces))
        while marks:
            mark = marks & -marks
            column += popcount(separators & mark - 1)
            separators, marks = separators & -mark, marks - mark
            if not mark & feeds:
                zero_led[min(column, zero_led.size - 1)] = True
                continue
            end = 64 * word + trailing_zeros(mark)
            if column + 1 != zero_led.size or end - last_end > longest:
                return IRREGULAR
            column, last_end = 0, end
        column += popcount(separators)
    return IRREGULAR if inside < 0 else flags
