"""Numbering the distinct texts of a column, straight from Arrow's string views.

A view is two words. The first holds the length and four bytes. The second holds the next eight
bytes of a short text, or where a long one lies.
"""

from typing import Any

import numpy as np

from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.simd.intrinsics import pointer, word_at

_SHORT = 12
_LOW = np.uint64(0xFFFFFFFF)
_HALF = np.uint64(32)
_ODD = np.uint64(0x9E3779B97F4A7C15)


@inline
def _mixed(state: Any, word: Any) -> Any:
    state = (state ^ word) * _ODD
    return state ^ (state >> _HALF)


@inline
def _same_text(one: int, other: int, length: int) -> bool:
    differ = word_at(one + length - 8) ^ word_at(other + length - 8)
    for start in range(4, length - 8, 8):
        differ |= word_at(one + start) ^ word_at(other + start)
    return not differ


@inline
def _hashed(head: Any, tail: Any, buffers: np.ndarray) -> tuple[Any, Any]:
    """A text's hash, and its second word, which for a long text becomes its address."""
    length, state = np.int64(head & _LOW), _mixed(_ODD, head)
    if length <= _SHORT:
        return _mixed(state, tail), tail
    address = buffers[np.int64(tail & _LOW)] + np.int64(tail >> _HALF)
    state = _mixed(state, word_at(address + length - 8))
    for start in range(4, length - 8, 8):
        state = _mixed(state, word_at(address + start))
    return state, np.uint64(address)


@inline
def scrambled(word: Any) -> Any:
    word = (word ^ word >> _HALF) * _ODD
    return (word ^ word >> _HALF) * _ODD


@kernel
def write_keys(words: np.ndarray, keys: np.ndarray) -> None:
    """Write 32 bits of each word's hash."""
    source, target = pointer(words, 0), pointer(keys, 0)
    for row in range(keys.size):
        target[row] = scrambled(source[row]) >> _HALF


@kernel
def hash_texts(views: np.ndarray, buffers: np.ndarray, valid: np.ndarray, out: np.ndarray) -> None:
    """Write each valid row's hash."""
    for row in range(out.size):
        if not valid.size or valid[row]:
            out[row] = _hashed(views[2 * row], views[2 * row + 1], buffers)[0]


@kernel
def index_texts(
    views: np.ndarray,
    buffers: np.ndarray,
    valid: np.ndarray,
    first: int,
    count: int,
    adding: bool,
    slots: np.ndarray,
    keys: np.ndarray,
    indices: np.ndarray,
) -> int:
    """Write each row's index, or all ones. Returns the texts known, or -1 if `keys` is too short.

    `buffers` holds addresses, and `valid` is empty if all rows are. `slots` is a hash table, of -1
    at first, into `count` keys: a view with an address for a long text, and its first row, counted
    from `first`. Unless `adding`, an unknown text gets the index `count`.
    """
    words, table, target = pointer(views, 0), pointer(slots, 0), pointer(indices, 0)
    flags, mask = pointer(valid, 0), slots.size - 1
    for row in range(indices.size):
        if valid.size and not flags[row]:
            target[row] = _LOW
            continue
        head = words[2 * row]
        length, (state, tail) = np.int64(head & _LOW), _hashed(head, words[2 * row + 1], buffers)
        slot = np.int64((state * _ODD) >> _HALF) & mask
        index = np.int64(table[slot])
        while index >= 0:
            key = pointer(keys, 3 * index)
            if key[0] == head and (
                key[1] == tail
                or (length > _SHORT and _same_text(np.int64(key[1]), np.int64(tail), length))
            ):
                break
            slot = (slot + 1) & mask
            index = np.int64(table[slot])
        if index < 0:
            index = np.int64(count)
            if adding:
                if count == keys.shape[0]:
                    return -1
                keys[count, 0], keys[count, 1], keys[count, 2] = head, tail, first + row
                table[slot], count = count, count + 1
        target[row] = index
    return count
