"""Bits: reading them from ±1 values, listing every point, and packing them into words."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skewcube.errors import InputError
from skewcube.kernels.fourier.packing import LINE, STRIP, pack_lines
from skewcube.runtime.arrays import Bits, Words, read_only, zero_words
from skewcube.runtime.threads import parallel_map

LINE_ROWS = 64 * LINE
_CELLS_PER_ITEM = 1 << 23


def as_bits(X: ArrayLike, name: str = "X") -> Bits:
    """Read ±1 values or bits, of any shape, as a Boolean array that is True for −1.

    Numbers count as bits when a 0 is among them, so an array of ones alone is all +1.

    >>> as_bits([1, -1, 1]).tolist(), as_bits([0, 1, 0]).tolist()
    ([False, True, False], [False, True, False])
    """
    wanted = f"{name} must hold only -1 and +1, or only bits (Booleans, or 0 and 1)"
    try:
        values = np.asarray(X)
        if values.dtype == object:  # A frame with nullable columns, or of several types.
            numbers = values.astype(np.float64)
            # As numbers, Booleans that are all true would be read as +1.
            true = (numbers == 1).all() and all(isinstance(v, bool | np.bool_) for v in values.flat)
            values = numbers.astype(np.bool_) if true else numbers
    except (TypeError, ValueError) as error:
        raise InputError(f"{wanted}, in a dense array with rows of one length.") from error
    if np.ma.is_masked(X):
        raise InputError(f"{wanted}, but some are masked. Fill them, or drop their rows.")
    if values.dtype == np.bool_:
        return values
    if values.dtype.kind not in "iuf":
        raise InputError(f"{wanted}, but its type is {values.dtype}.")

    ones = values == 1
    others = values.size - np.count_nonzero(ones)
    if others == 0:
        return ~ones
    if np.count_nonzero(values == 0) == others:
        return ones
    if np.count_nonzero(values == -1) == others:
        return ~ones
    stray = ~np.isin(values, (-1, 0, 1))
    if not stray.any():
        raise InputError(f"{wanted}, but it holds both -1 and 0. Use one coding throughout.")
    place = np.unravel_index(np.argmax(stray), values.shape)
    raise InputError(f"{wanted}, but {name}[{', '.join(map(str, place))}] is {values[place]}.")


def signs(bits: Bits) -> NDArray[np.int8]:
    """Bits as ±1."""
    return 1 - 2 * bits.astype(np.int8)


def all_points(n: int) -> Bits:
    """The 2ⁿ points, with each column contiguous. Variable i is bit i of the row number."""
    columns = np.zeros((n, 1 << n), np.bool_)
    for variable, column in enumerate(columns):
        column.reshape(-1, 2, 1 << variable)[:, 1] = True
    return columns.T


def pack_rows(bits: Bits) -> Words:
    """Pack a (rows, n) Boolean array into (rows, words), with no more words than n bits need."""
    octets = np.packbits(bits, axis=1, bitorder="little")
    words = np.zeros((len(bits), -(-bits.shape[1] // 64)), np.uint64)
    words.view(np.uint8)[:, : octets.shape[1]] = octets
    return words


def unpack_rows(words: Words, n: int) -> Bits:
    """The inverse of `pack_rows`."""
    octets = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(octets, axis=1, count=n, bitorder="little").view(np.bool_)


def padded_words(rows: int) -> int:
    """The words that hold `rows` bits, in whole cache lines."""
    return -(-rows // LINE_ROWS) * LINE


def pack_columns(bits: Bits, threads: int | None = None) -> Words:
    """Pack a (rows, columns) Boolean array into (columns, words).

    Row r is bit r % 64 of word r // 64. Each column is padded with zeros to a multiple of 8 words.
    """
    rows, columns = bits.shape
    packed = zero_words(columns, padded_words(rows))

    def pack_column_major(start: int) -> None:
        octets = np.packbits(bits.T[start : start + step], axis=1, bitorder="little")
        packed.view(np.uint8)[start : start + step, : octets.shape[1]] = octets

    def pack_row_major(start: int) -> None:
        block = read_only(np.ascontiguousarray(bits[start : start + step]).view(np.uint8))
        whole = len(block) - len(block) % LINE_ROWS
        scratch = np.empty((8, STRIP), np.uint8), zero_words(LINE, STRIP)
        pack_lines(block, start // LINE_ROWS, packed, *scratch)
        octets = np.packbits(block[whole:], axis=0, bitorder="little").T
        first = (start + whole) // 8
        packed.view(np.uint8)[:, first : first + octets.shape[1]] = octets

    if bits.size == 0:
        return packed
    if bits.strides[0] == 1 or rows < LINE_ROWS:
        step = max(1, _CELLS_PER_ITEM // rows)
        parallel_map(pack_column_major, range(0, columns, step), threads)
    else:
        step = max(1, _CELLS_PER_ITEM // (columns * LINE_ROWS)) * LINE_ROWS
        parallel_map(pack_row_major, range(0, rows, step), threads)
    return packed
