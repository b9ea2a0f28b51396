"""Eight 64-bit words as one value, for loops that must keep their sums in vector registers.

LLVM maps the value to one AVX-512 register, two of AVX2 or four of Neon.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model

LANES = 8

_WORDS = ir.VectorType(ir.IntType(64), LANES)
_REALS = ir.VectorType(ir.DoubleType(), LANES)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _WORDS)


def _address(builder: Any, start: Any, offset: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(start, [offset]), vector.as_pointer())


def _repeat(builder: Any, value: Any, vector: Any) -> Any:
    single = builder.insert_element(vector(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), LANES)(None))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(get_or_insert_function(builder.module, signature, name), arguments)


@intrinsic
def load(_context: Any, start: Any, offset: Any) -> Any:
    """The eight words that lie `offset` words past a pointer."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.load(_address(builder, arguments[0], arguments[1], _WORDS), align=8)

    return _lanes(start, types.int64), build


@intrinsic
def store(_context: Any, start: Any, offset: Any, value: Any) -> Any:
    """Write eight words `offset` words past a pointer."""

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(builder, arguments[0], arguments[1], _WORDS), align=8)
        return context.get_dummy_value()

    return types.none(start, types.int64, _lanes), build


@intrinsic
def splat(_context: Any, word: Any) -> Any:
    """One word in every lane."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _repeat(builder, arguments[0], _WORDS)

    return _lanes(types.uint64), build


@intrinsic
def xor(_context: Any, first: Any, second: Any) -> Any:
    """Exclusive or, lane by lane."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.xor(*arguments)

    return _lanes(_lanes, _lanes), build


@intrinsic
def add_popcount(_context: Any, sums: Any, words: Any) -> Any:
    """Add the number of set bits in each lane of `words` to that lane of `sums`."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.add(arguments[0], _call(builder, "llvm.ctpop.v8i64", _WORDS, arguments[1]))

    return _lanes(_lanes, _lanes), build


@intrinsic
def total(_context: Any, sums: Any) -> Any:
    """The sum of the lanes."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _call(builder, "llvm.vector.reduce.add.v8i64", ir.IntType(64), arguments[0])

    return types.int64(_lanes), build


@intrinsic
def outside(_context: Any, counts: Any, centres: Any, radii: Any, offset: Any) -> Any:
    """A mask of the counts that lie at least their radius from their centre.

    The three are pointers: to whole numbers below 2^52, and to floats.
    """

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        count, centre, radius = (
            builder.load(_address(builder, start, arguments[3], vector), align=8)
            for start, vector in zip(arguments[:3], (_WORDS, _REALS, _REALS), strict=True)
        )
        # AVX2 cannot convert 64-bit integers, so write each into the mantissa of 2^52.
        shifted = builder.bitcast(builder.or_(count, _WORDS([0x433 << 52] * LANES)), _REALS)
        gap = builder.fsub(builder.fsub(shifted, _REALS([2.0**52] * LANES)), centre)
        far = builder.fcmp_ordered(">=", _call(builder, "llvm.fabs.v8f64", _REALS, gap), radius)
        return builder.zext(builder.bitcast(far, ir.IntType(LANES)), ir.IntType(64))

    return types.uint64(counts, centres, radii, types.int64), build
