"""Machine operations that Numba does not expose."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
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
def bit_length(_context: Any, word: Any) -> Any:
    """The position after the highest set bit of a 64-bit word."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.sub(arguments[0].type(64), builder.ctlz(arguments[0], ir.IntType(1)(0)))

    return types.int64(types.uint64), build


@intrinsic
def word_at(_context: Any, _address: Any) -> Any:
    """The eight bytes at an address."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], arguments[0].type.as_pointer()), align=1)

    return types.uint64(types.int64), build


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


@intrinsic
def prefetch(_context: Any, address: Any) -> Any:
    """Start to bring a line into the cache. Any address is safe."""

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        line, number = builder.bitcast(arguments[0], cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [line.type, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [line, number(0), number(2), number(1)])
        return context.get_dummy_value()

    return types.none(address), build


@intrinsic
def short_loops(_context: Any) -> Any:
    """Mark the calling function's loops as a few turns long, so that they are left as written.

    Setting up a vector loop costs several times what two turns of a plain one do.
    """

    def build(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        attributes = builder.function.attributes
        attributes.add("optsize")
        if "alwaysinline" not in attributes:
            attributes.add("noinline")  # In a caller, its loops would be rewritten after all.
        return context.get_dummy_value()

    return types.none(), build


@intrinsic(prefer_literal=True)
def replaced(_context: Any, fields: Any, place: Any, value: Any) -> Any:
    """A tuple with another value at one constant place."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.insert_value(arguments[0], arguments[2], place.literal_value)

    return fields(fields, place, fields[place.literal_value]), build
