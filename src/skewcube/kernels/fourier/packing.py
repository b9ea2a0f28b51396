"""Packing a row-major table of bits into one run of words for each column."""

import numpy as np
from numpy.typing import NDArray

from skewcube.kernels.jit import kernel
from skewcube.kernels.simd.intrinsics import pointer

LINE = 8
"""Words in a cache line. Each column is padded to whole lines."""

STRIP = 1024
"""Columns packed together, so that the scratch space stays in cache."""


@kernel
def pack_lines(
    bits: NDArray[np.uint8],
    first_line: int,
    out: NDArray[np.uint64],
    octets: NDArray[np.uint8],
    words: NDArray[np.uint64],
) -> None:
    """Pack each 512 rows of `bits` into one line of every column of `out`, from `first_line` on.

    Rows fold into bytes and bytes into words along the columns, which vectorises. Only whole
    lines are transposed. `octets` and `words` are scratch, of shape (8, STRIP).
    """
    rows, columns = bits.shape
    for line in range(rows // (64 * LINE)):
        for left in range(0, columns, STRIP):
            width = min(STRIP, columns - left)
            for word in range(LINE):
                for octet in range(8):
                    source = pointer(bits, ((line * LINE + word) * 64 + octet * 8) * columns + left)
                    folded = pointer(octets, octet * STRIP)
                    for column in range(width):
                        value = 0
                        for bit in range(8):
                            value |= (source[bit * columns + column] != 0) << bit
                        folded[column] = value
                folded = pointer(octets, 0)
                joined = pointer(words, word * STRIP)
                for column in range(width):
                    total = np.uint64(0)
                    for octet in range(8):
                        total |= np.uint64(folded[octet * STRIP + column]) << np.uint64(8 * octet)
                    joined[column] = total
            joined = pointer(words, 0)
            for column in range(width):
                target = pointer(out, (left + column) * out.shape[1] + (first_line + line) * LINE)
                for word in range(LINE):
                    target[word] = joined[word * STRIP + column]
