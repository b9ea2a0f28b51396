"""Machine operations that Numba does not expose."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@intrinsic
def popcount(_context: Any, word: Any) -> Any:
    """The number of set bits in a 64-bit word, as an int64."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), build


@intrinsic
def trailing_zeros(_context: Any, word: Any) -> Any:
    """The position of the lowest set bit of a nonzero 64-bit word."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 1))

    return types.int64(types.uint64), build


@intrinsic
def pointer(_context: Any, source: Any, offset: Any) -> Any:
    """The address `offset` items into a contiguous array, or past another pointer.

    Indexing a pointer skips the check for negative indices, which blocks vectorisation.
    """
    is_array = isinstance(source, types.Array)

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        start = arguments[0]
        if is_array:
            start = context.make_array(source)(context, builder, start).data
        return builder.gep(start, [arguments[1]])

    return types.CPointer(source.dtype)(source, types.int64), build
