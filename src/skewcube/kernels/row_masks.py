"""Vector operations on byte codes and row masks, written out so that short runs stay fast."""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_WORD = ir.IntType(64)
_WORDS = ir.VectorType(_WORD, 8)
_BYTES = ir.VectorType(ir.IntType(8), 64)


def has_vector_popcount() -> bool:
    """Whether this processor counts the bits of 512 rows in one instruction."""
    return bool(binding.get_host_cpu_features().get("avx512vpopcntdq"))


def _load(builder: Any, address: Any, vector: Any) -> Any:
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=1)


def _repeat_byte(builder: Any, number: Any) -> Any:
    first = ir.Constant(ir.IntType(32), 0)
    blank = ir.Constant(_BYTES, None)
    single = builder.insert_element(blank, builder.trunc(number, _BYTES.element), first)
    return builder.shuffle_vector(single, blank, ir.Constant(ir.VectorType(first.type, 64), None))


@intrinsic
def range_mask(_context: Any, codes: Any, _low: Any, _high: Any) -> Any:
    """One bit for each of the next 64 codes, set where `low <= code < high`."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        address, low, high = arguments
        shifted = builder.sub(_load(builder, address, _BYTES), _repeat_byte(builder, low))
        span = _repeat_byte(builder, builder.sub(high, low))
        return builder.bitcast(builder.icmp_unsigned("<", shifted, span), _WORD)

    return types.uint64(codes, types.int64, types.int64), build


@intrinsic
def four_overlaps(_context: Any, masks: Any, other: Any, _words: Any) -> Any:
    """The rows that each of four consecutive masks shares with `other`, 16 bits to a count.

    Masks are `words` long: a multiple of 8, and under 1,024.
    """

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first, shared, words = arguments

        def call(name: str, result: Any, vector: Any) -> Any:
            kind = ir.FunctionType(result, [_WORDS])
            return builder.call(
                cgutils.get_or_insert_function(builder.module, kind, name), [vector]
            )

        totals = [cgutils.alloca_once_value(builder, ir.Constant(_WORDS, None)) for _ in range(4)]
        with cgutils.for_range_slice(builder, _WORD(0), words, _WORD(8)) as (word, _):
            right = _load(builder, builder.gep(shared, [word]), _WORDS)
            for index, total in enumerate(totals):
                offset = builder.add(word, builder.mul(words, _WORD(index)))
                both = builder.and_(_load(builder, builder.gep(first, [offset]), _WORDS), right)
                bits = call("llvm.ctpop.v8i64", _WORDS, both)
                builder.store(builder.add(builder.load(total), bits), total)
        packed = builder.load(totals[0])
        for index in (1, 2, 3):
            shift = ir.Constant(_WORDS, [16 * index] * 8)
            packed = builder.or_(packed, builder.shl(builder.load(totals[index]), shift))
        return call("llvm.vector.reduce.add.v8i64", _WORD, packed)

    return types.int64(masks, other, types.int64), build


@intrinsic
def intersect(_context: Any, target: Any, one: Any, other: Any, _words: Any) -> Any:
    """Write the rows that two masks share, and return whether there are any."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        seen = cgutils.alloca_once_value(builder, ir.Constant(_WORDS, None))
        with cgutils.for_range_slice(builder, _WORD(0), arguments[3], _WORD(8)) as (word, _):
            place, *sources = (builder.gep(own, [word]) for own in arguments[:3])
            both = builder.and_(*(_load(builder, source, _WORDS) for source in sources))
            builder.store(both, builder.bitcast(place, _WORDS.as_pointer()), align=1)
            builder.store(builder.or_(builder.load(seen), both), seen)
        lanes = builder.icmp_unsigned("!=", builder.load(seen), ir.Constant(_WORDS, None))
        return builder.icmp_unsigned(
            "!=", builder.bitcast(lanes, _BYTES.element), _BYTES.element(0)
        )

    return types.boolean(target, one, other, types.int64), build
