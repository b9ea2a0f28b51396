"""A quick look at CSV bytes for what Polars' reader passes over in silence.

Polars fills out a short row, and reads 01234 as 1234. Both show in masks of one bit a byte,
which cost a small part of parsing: the set bits before a place give its row and column.
"""

from dataclasses import dataclass

import numpy as np

from skewcube.io.table import MAX_CELL_CHARACTERS
from skewcube.runtime.bitmasks import after, before, masks_of, odd_so_far, places, rank


class IrregularError(Exception):
    """The file needs the careful reader, which knows line numbers and odd quoting."""


@dataclass(frozen=True)
class CheckedRows:
    """What a block of whole, regular rows holds."""

    data: bytes
    """The block without its blank lines."""
    zero_led: frozenset[int]
    """Columns in which a cell may start with a zero and another digit."""
    padded: bool
    """Whether a cell may start or end with a space."""


def scan(data: bytes, separator: str, quote: str, width: int) -> CheckedRows:
    """Check a block that ends in a line feed. Raises IrregularError unless it is strict CSV."""
    text = np.frombuffer(data, np.uint8)
    separators, feeds, low, noughts, digits = masks_of(
        text,
        lambda tile: tile == ord(separator),
        lambda tile: tile == ord("\n"),
        lambda tile: tile <= ord(" "),
        lambda tile: tile == ord("0"),
        lambda tile: tile - np.uint8(ord("0")) < 10,
    )
    returns = np.zeros_like(feeds)
    if b"\r" in data:
        (returns,) = masks_of(text, lambda tile: tile == ord("\r"))
    edges = separators | feeds | returns
    if quote and quote.encode() in data:
        (quotes,) = masks_of(text, lambda tile: tile == ord(quote))
        inside, edges = odd_so_far(quotes), edges | quotes
        stray = quotes & ((inside & ~after(edges, first=1)) | (~inside & ~before(edges)))
        if stray.any() or inside[-1] >> 63:
            raise IrregularError
        separators, feeds, returns = separators & ~inside, feeds & ~inside, returns & ~inside
    if (returns & ~before(feeds)).any():
        raise IrregularError

    line_starts = after(feeds, first=1)
    blank_returns = line_starts & returns
    blanks = blank_returns | (feeds & (line_starts | after(blank_returns)))
    ends = places(feeds & ~blanks)
    if (np.diff(rank(separators, ends), prepend=0) != width - 1).any():
        raise IrregularError
    if np.diff(ends, prepend=0).max(initial=0) > MAX_CELL_CHARACTERS:
        raise IrregularError

    spaces = low & ~(separators | feeds | returns)
    starts = after(edges, first=1)

    zeros = places(noughts & before(digits) & (starts | after(spaces)))
    columns = rank(separators, zeros) - np.searchsorted(ends, zeros) * (width - 1)
    return CheckedRows(
        np.delete(text, places(blanks)).tobytes() if blanks.any() else data,
        frozenset(np.flatnonzero(np.bincount(columns)).tolist()),
        bool((spaces & (starts | before(edges))).any()),
    )
