"""Masks with one bit for each byte of a text, in words of 64."""

from collections.abc import Callable

import numpy as np

_TILE_BYTES = 1 << 18
_ONE, _LAST = np.uint64(1), np.uint64(63)


def masks_of(text: np.ndarray, *tests: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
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


def after(mask: np.ndarray, first: int = 0) -> np.ndarray:
    """The places just after those of `mask`."""
    moved = mask << _ONE
    moved[1:] |= mask[:-1] >> _LAST
    moved[0] |= np.uint64(first)
    return moved


def before(mask: np.ndarray) -> np.ndarray:
    moved = mask >> _ONE
    moved[:-1] |= mask[1:] << _LAST
    return moved


def odd_so_far(mask: np.ndarray) -> np.ndarray:
    """The places up to which an odd number of bits are set."""
    odd = mask.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        odd ^= odd << np.uint64(shift)
    odd[1:] ^= -np.bitwise_xor.accumulate(odd[:-1] >> _LAST)
    return odd


def places(mask: np.ndarray) -> np.ndarray:
    if not mask.any():
        return np.empty(0, dtype=np.intp)
    packed = mask.view(np.uint8)
    filled = np.flatnonzero(packed != 0)
    bits = np.flatnonzero(np.unpackbits(packed[filled], bitorder="little").view(bool))
    return filled[bits >> 3] * 8 + (bits & 7)


def rank(mask: np.ndarray, at: np.ndarray) -> np.ndarray:
    """How many bits are set before each place."""
    if not len(at):
        return at
    words = at >> 6
    through = np.cumsum(np.bitwise_count(mask), dtype=np.intp)
    return through[words] - np.bitwise_count(mask[words] >> (at & 63).astype(np.uint64))
