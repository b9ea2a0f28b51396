"""The fast Walsh-Hadamard transform: checking the input, and cutting the work to fit the caches."""

import threading
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skewcube.errors import InputError, LimitError, OptionError
from skewcube.kernels.fourier.butterflies import VECTOR_BYTES
from skewcube.kernels.fourier.hadamard import transform_blocks, transform_columns, transform_short
from skewcube.runtime.arrays import aligned, read_only
from skewcube.runtime.memory import require_memory
from skewcube.runtime.threads import parallel_map, thread_count

# Sizes are base-2 logarithms of bytes.
_LEAF = 15  # stays in the first-level cache
_BLOCK = 18  # stays in the second-level cache, beside the source that it came from
_TILE = 19  # the most that a tile of columns takes there
_TILE_ROW = (10, 12)  # the least and the most that is read from one place in memory
_TASK = (19, 22)  # the least and the most that a thread takes at once

# Values within ±1 survive 6 stages in int8, and 8 more in int16.
_INT8_STAGES = 6
_SIGN_LEAF_BITS = 10
_SIGN_BLOCK_BITS = 18

_local = threading.local()


def walsh_hadamard(
    values: ArrayLike, *, axis: int = -1, inplace: bool = False, threads: int | None = None
) -> NDArray[Any]:
    """The unnormalised Walsh-Hadamard transform along `axis`, in natural order.

    Item S of the result is the sum over x of values[x]·(−1)^popcount(S & x): 2^n times the
    Fourier coefficient of the lecture's Section 1.1. The other axes are a batch.

    float32 and float64 keep their type. Integers are exact: the result is int32 where the input
    is no wider and the sums fit, and int64 otherwise. Numbers, 0 and 1 among them, are taken as
    they are; a Boolean array is read as bits, with False as +1 and True as −1. With `inplace`,
    the result overwrites `values`, and must fit its type.

    >>> walsh_hadamard([1, 1, 1, -1]).tolist()
    [2, 2, 2, -2]
    """
    threads = thread_count(threads)
    array = _numbers(values)
    rows = _rows(array, axis)
    if inplace and (
        array is not values or array.dtype.kind not in "if" or not rows.flags.writeable
    ):
        raise InputError(
            "inplace=True needs a writeable NumPy array of floats or signed integers. "
            "Convert the values first, or leave inplace out."
        )
    usable = rows.flags.c_contiguous and rows.flags.aligned
    if not (inplace and usable):
        size = rows.size * max(rows.itemsize, 4) * (1 if usable else 2)
        require_memory(size, f"Transforming {rows.size:,} values", "Transform fewer at a time.")
    dtype, signs = _result_type(rows, inplace)

    out = rows if inplace and usable and rows.dtype == dtype else aligned(rows.shape, dtype)
    bits = rows.shape[-1].bit_length() - 1
    short = dtype.itemsize << bits < VECTOR_BYTES
    signs = signs and dtype == np.int32 and not short
    if signs:
        source = np.ascontiguousarray(rows)
    elif usable and rows.dtype == dtype and not short:
        source = rows
    else:
        source = out
        out[...] = 1 - 2 * rows.astype(np.int8) if rows.dtype == bool else rows
    if short:
        transform_short(out.reshape(-1), bits)
    elif out.size:
        _transform(out.reshape(-1), source.reshape(-1), bits, signs, threads)

    if not inplace:
        return out.swapaxes(axis, -1)
    if out is not rows:
        rows[...] = out
    return array


def _numbers(values: ArrayLike) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except (TypeError, ValueError) as error:
        raise InputError("values must be an array of numbers, with rows of one length.") from error
    if array.dtype.kind not in "biuf" or np.ma.is_masked(values):
        raise InputError(
            f"values must be real numbers of up to 64 bits with none missing, not {array.dtype}."
        )
    return values if isinstance(values, np.ndarray) else array


def _rows(array: NDArray[Any], axis: int) -> NDArray[Any]:
    """A view with the axis to transform last."""
    if array.ndim == 0:
        raise InputError("values is a single number. Give an array whose length is a power of two.")
    if not isinstance(axis, int | np.integer) or not -array.ndim <= axis < array.ndim:
        raise OptionError(f"axis must be from {-array.ndim} to {array.ndim - 1}, not {axis!r}.")
    length = array.shape[axis]
    if length.bit_count() != 1:
        raise InputError(
            f"The length of values must be a power of two, not {length:,}. "
            f"Pad it with zeros to {1 << length.bit_length():,}."
        )
    return np.asarray(array).swapaxes(axis, -1)


def _result_type(rows: NDArray[Any], inplace: bool) -> tuple[np.dtype[Any], bool]:
    """A type that no sum overflows, and whether the values are single bytes within ±1."""
    if rows.dtype.kind == "f":
        return np.dtype(np.float32 if rows.itemsize <= 4 else np.float64), False
    peak = 1 if rows.dtype == bool else max(int(rows.max(initial=0)), -int(rows.min(initial=0)))
    limit = np.iinfo(rows.dtype if inplace else np.int64).max
    reach = peak * rows.shape[-1]
    if reach > limit:
        # No sum passes that of the magnitudes, which floats give exactly up to 2^53.
        reach = int(np.abs(rows, dtype=np.float64).sum(axis=-1).max())
        reach += reach >> 53 << 13
    if reach > limit:
        raise LimitError(
            f"Sums of these integers can reach {reach:.3g}, which overflows "
            f"{rows.dtype if inplace else 'int64'}. Convert them to "
            f"{'float64' if limit > 1 << 32 else 'int64, or leave inplace out'}."
        )
    narrow = rows.itemsize <= 4 and reach < 1 << 31
    return np.dtype(np.int32 if narrow else np.int64), peak <= 1 and rows.dtype.char in "?b"


def _scratch() -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """This thread's space for a block or tile, and for a leaf. Fresh pages would cost more."""
    if not hasattr(_local, "scratch"):
        large = max(1 << _TILE, 1 << _BLOCK, 2 << _SIGN_BLOCK_BITS)
        _local.scratch = aligned((large,), np.uint8), aligned((1 << _LEAF,), np.uint8)
    return _local.scratch


def _task_items(out: NDArray[Any], unit: int) -> int:
    """The items that a thread takes at once: a multiple of `unit`."""
    size = min(max(out.nbytes // 8, 1 << _TASK[0]), 1 << _TASK[1])
    return max(size // out.itemsize // unit, 1) * unit


def _transform(
    out: NDArray[Any], source: NDArray[Any], bits: int, signs: bool, threads: int
) -> None:
    if signs and 0 < bits - _SIGN_BLOCK_BITS <= _INT8_STAGES:
        # The far stages go first, while items are single bytes; the output is then written once.
        low = bits - _INT8_STAGES
        partial = aligned(out.shape, np.int8)
        _columns(partial, source, low, _INT8_STAGES, threads)
        _blocks(out, partial, low, signs, threads)
        return
    item_bits = out.itemsize.bit_length() - 1
    done = min(bits, _SIGN_BLOCK_BITS if signs else _BLOCK - item_bits)
    _blocks(out, source, done, signs, threads)
    for rounds in range(-(-(bits - done) // (_TILE - _TILE_ROW[0])), 0, -1):
        stages = (bits - done) // rounds
        _columns(out, out, done, stages, threads)
        done += stages


def _blocks(out: NDArray[Any], source: NDArray[Any], bits: int, signs: bool, threads: int) -> None:
    """The first `bits` stages."""
    leaf_bits = _SIGN_LEAF_BITS if signs else _LEAF - (out.itemsize.bit_length() - 1)
    source, step = read_only(source), _task_items(out, 1 << bits)

    def work(start: int) -> None:
        large, small = _scratch()
        block = large.view(np.int16 if signs else out.dtype)
        leaf = small.view(out.dtype) if signs else block
        part = slice(start, start + step)
        transform_blocks(out[part], source[part], bits, leaf_bits, block, leaf)

    parallel_map(work, range(0, out.size, step), threads)


def _columns(out: NDArray[Any], source: NDArray[Any], low: int, stages: int, threads: int) -> None:
    """`stages` stages, from stage `low` up."""
    row = min(max(_BLOCK - stages, _TILE_ROW[0]), _TILE_ROW[1])
    width_bits = row - (out.itemsize.bit_length() - 1)
    tile_bits = width_bits + stages
    tiles, step = out.size >> tile_bits, _task_items(out, 1 << tile_bits) >> tile_bits
    source = read_only(source)

    def work(first: int) -> None:
        last, tile = min(first + step, tiles), _scratch()[0].view(out.dtype)
        transform_columns(out, source, low, stages, width_bits, first, last, tile)

    parallel_map(work, range(0, tiles, step), threads)
