"""A quick look at CSV bytes for what Polars' reader passes over in silence.

Polars fills out a short row, and reads 01234 as 1234. Both show in masks of one bit a byte,
which cost a small part of parsing: the set bits before a place give its row and column.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skewcube.io.table import MAX_CELL_CHARACTERS

_TILE_BYTES = 1 << 18
_ONE, _LAST = np.uint64(1), np.uint64(63)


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
    separators, feeds, low, noughts, digits = _masks(
        text,
        lambda tile: tile == ord(separator),
        lambda tile: tile == ord("\n"),
        lambda tile: tile <= ord(" "),
        lambda tile: tile == ord("0"),
        lambda tile: tile - np.uint8(ord("0")) < 10,
    )
    returns = np.zeros_like(feeds)
    if b"\r" in data:
        (returns,) = _masks(text, lambda tile: tile == ord("\r"))
    edges = separators | feeds | returns
    if quote and quote.encode() in data:
        (quotes,) = _masks(text, lambda tile: tile == ord(quote))
        inside, edges = _odd_so_far(quotes), edges | quotes
        stray = quotes & ((inside & ~_after(edges, first=1)) | (~inside & ~_before(edges)))
        if stray.any() or inside[-1] >> _LAST:
            raise IrregularError
        separators, feeds, returns = separators & ~inside, feeds & ~inside, returns & ~inside
    if (returns & ~_before(feeds)).any():
        raise IrregularError

    line_starts = _after(feeds, first=1)
    blank_returns = line_starts & returns
    blanks = blank_returns | (feeds & (line_starts | _after(blank_returns)))
    ends = _places(feeds & ~blanks)
    if (np.diff(_rank(separators, ends), prepend=0) != width - 1).any():
        raise IrregularError
    if np.diff(ends, prepend=0).max(initial=0) > MAX_CELL_CHARACTERS:
        raise IrregularError

    spaces = low & ~(separators | feeds | returns)
    starts = _after(edges, first=1)

    zeros = _places(noughts & _before(digits) & (starts | _after(spaces)))
    columns = _rank(separators, zeros) - np.searchsorted(ends, zeros) * (width - 1)
    return CheckedRows(
        np.delete(text, _places(blanks)).tobytes() if blanks.any() else data,
        frozenset(np.flatnonzero(np.bincount(columns)).tolist()),
        bool((spaces & (starts | _before(edges))).any()),
    )


def _masks(text: np.ndarray, *tests: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """For each test, a bit for each byte. All tests see a tile while it is in the cache."""
    masks = np.empty((len(tests), -(-len(text) // 64)), dtype="<u8")
    masks[:, -1] = 0
    packed = masks.view(np.uint8)
    for start in range(0, len(text), _TILE_BYTES):
        tile = text[start : start + _TILE_BYTES]
        for row, test in enumerate(tests):
            bits = np.packbits(test(tile), bitorder="little")
            packed[row, start // 8 : start // 8 + len(bits)] = bits
    return masks


def _after(mask: np.ndarray, first: int = 0) -> np.ndarray:
    """The places just after those of `mask`."""
    moved = mask << _ONE
    moved[1:] |= mask[:-1] >> _LAST
    moved[0] |= np.uint64(first)
    return moved


def _before(mask: np.ndarray) -> np.ndarray:
    moved = mask >> _ONE
    moved[:-1] |= mask[1:] << _LAST
    return moved


def _odd_so_far(mask: np.ndarray) -> np.ndarray:
    """The places up to which an odd number of bits are set."""
    odd = mask.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        odd ^= odd << np.uint64(shift)
    odd[1:] ^= -np.bitwise_xor.accumulate(odd[:-1] >> _LAST)
    return odd


def _places(mask: np.ndarray) -> np.ndarray:
    if not mask.any():
        return np.empty(0, dtype=np.intp)
    packed = mask.view(np.uint8)
    filled = np.flatnonzero(packed != 0)
    bits = np.flatnonzero(np.unpackbits(packed[filled], bitorder="little").view(bool))
    return filled[bits >> 3] * 8 + (bits & 7)


def _rank(mask: np.ndarray, places: np.ndarray) -> np.ndarray:
    """How many bits are set before each place."""
    if not len(places):
        return places
    words = places >> 6
    through = np.cumsum(np.bitwise_count(mask), dtype=np.intp)
    return through[words] - np.bitwise_count(mask[words] >> (places & 63).astype(np.uint64))
