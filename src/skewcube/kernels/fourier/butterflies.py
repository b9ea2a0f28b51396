"""Walsh-Hadamard butterflies on whole vectors, written as LLVM vector code.

The auto-vectoriser cannot pair items inside one register. A vector here is one cache line;
LLVM splits it where registers are narrower.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

VECTOR_BYTES = 64

_INDEX = ir.IntType(32)


def _lanes(dtype: Any) -> int:
    return VECTOR_BYTES if dtype == types.boolean else int(VECTOR_BYTES * 8 // dtype.bitwidth)


def _constants(item: Any, values: list[Any]) -> Any:
    return ir.Constant(ir.VectorType(item, len(values)), values)


def _widen(builder: Any, vector: Any, source: Any, wanted: Any) -> Any:
    """A loaded vector as the type to compute in. False becomes +1 and True becomes -1."""
    if source == types.boolean:
        zero, plus, minus = (
            _constants(vector.type.element, [value] * wanted.count) for value in (0, 1, -1)
        )
        vector = builder.select(builder.icmp_unsigned("==", vector, zero), plus, minus)
    return vector if vector.type == wanted else builder.sext(vector, wanted)


def _sum_and_difference(builder: Any, first: Any, second: Any) -> tuple[Any, Any]:
    if isinstance(first.type.element, ir.IntType):
        return builder.add(first, second), builder.sub(first, second)
    return builder.fadd(first, second), builder.fsub(first, second)


def _transform_pair(builder: Any, first: Any, second: Any) -> tuple[Any, Any]:
    """Every stage of the items in two vectors.

    Each round pairs neighbours and rotates the bits of the index by one, so the last round
    leaves them in natural order. That costs one shuffle and one sum for each vector and stage.
    """
    lanes = first.type.count
    even, odd = (_constants(_INDEX, list(range(start, 2 * lanes, 2))) for start in (0, 1))
    for _ in range(lanes.bit_length()):
        halves = (builder.shuffle_vector(first, second, picked) for picked in (even, odd))
        first, second = _sum_and_difference(builder, *halves)
    return first, second


def _butterfly(stages: int, inside: bool, halved: bool = False) -> Any:
    """An intrinsic that loads 2^stages vectors, transforms across them, and stores them.

    With `inside`, it also transforms each vector across its own lanes. With `halved`, the
    vectors are half as long.
    """

    def typed(_context: Any, out: Any, _out_step: Any, source: Any, _source_step: Any) -> Any:
        lanes = _lanes(out.dtype) >> halved

        def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            def place(start: Any, step: Any, row: int, dtype: Any) -> Any:
                address = builder.gep(start, [builder.mul(step, step.type(row))])
                return builder.bitcast(address, vector_of(dtype).as_pointer())

            def vector_of(dtype: Any) -> Any:
                return ir.VectorType(context.get_data_type(dtype), lanes)

            vectors = []
            for row in range(1 << stages):
                address = place(arguments[2], arguments[3], row, source.dtype)
                loaded = builder.load(address, align=1, typ=vector_of(source.dtype))
                vectors.append(_widen(builder, loaded, source.dtype, vector_of(out.dtype)))
            for stage in range(stages):
                combine = _transform_pair if inside and stage == 0 else _sum_and_difference
                for low in (row for row in range(1 << stages) if not row >> stage & 1):
                    high = low + (1 << stage)
                    vectors[low], vectors[high] = combine(builder, vectors[low], vectors[high])
            for row, vector in enumerate(vectors):
                builder.store(vector, place(arguments[0], arguments[1], row, out.dtype), align=1)
            return context.get_dummy_value()

        return types.void(out, types.int64, source, types.int64), build

    return intrinsic(typed)


across_2, across_4, across_8 = (_butterfly(stages, inside=False) for stages in (1, 2, 3))
whole_2, whole_4, whole_8 = (_butterfly(stages, inside=True) for stages in (1, 2, 3))
whole_1 = _butterfly(1, inside=True, halved=True)


@intrinsic
def lane_bits(_context: Any, items: Any) -> Any:
    """The base-2 logarithm of the items in one vector of a pointer's or an array's type."""

    def build(context: Any, _builder: Any, _signature: Any, _arguments: Any) -> Any:
        return context.get_constant(types.int64, _lanes(items.dtype).bit_length() - 1)

    return types.int64(items), build
