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
    return int(VECTOR_BYTES * 8 // dtype.bitwidth)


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


def _pair_lanes(builder: Any, vector: Any, distance: int) -> Any:
    """One stage inside a vector: each lane becomes its partner plus or minus itself."""
    lanes, item = range(vector.type.count), vector.type.element
    partners = _constants(_INDEX, [lane ^ distance for lane in lanes])
    swapped = builder.shuffle_vector(vector, vector, partners)
    if isinstance(item, ir.IntType):
        upper = _constants(ir.IntType(1), [int(lane & distance > 0) for lane in lanes])
        return builder.select(upper, builder.sub(swapped, vector), builder.add(swapped, vector))
    # A product with ±1 is exact, so fusing it with the sum changes no result.
    signs = _constants(item, [-1.0 if lane & distance else 1.0 for lane in lanes])
    signed = builder.fmul(vector, signs, flags=["contract"])
    return builder.fadd(signed, swapped, flags=["contract"])


def _pair_vectors(builder: Any, vectors: list[Any], distance: int) -> None:
    """One stage between vectors."""
    whole = isinstance(vectors[0].type.element, ir.IntType)
    add, subtract = (builder.add, builder.sub) if whole else (builder.fadd, builder.fsub)
    for low in range(len(vectors)):
        if not low & distance:
            first, second = vectors[low], vectors[low + distance]
            vectors[low], vectors[low + distance] = add(first, second), subtract(first, second)


def _butterfly(stages: int, inside: bool) -> Any:
    """An intrinsic that loads 2^stages vectors, transforms across them, and stores them.

    With `inside`, it also transforms each vector across its own lanes.
    """

    def typed(_context: Any, out: Any, _out_step: Any, source: Any, _source_step: Any) -> Any:
        lanes = _lanes(out.dtype)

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
            for stage in range(lanes.bit_length() - 1 if inside else 0):
                vectors = [_pair_lanes(builder, vector, 1 << stage) for vector in vectors]
            for stage in range(stages):
                _pair_vectors(builder, vectors, 1 << stage)
            for row, vector in enumerate(vectors):
                builder.store(vector, place(arguments[0], arguments[1], row, out.dtype), align=1)
            return context.get_dummy_value()

        return types.void(out, types.int64, source, types.int64), build

    return intrinsic(typed)


across_2, across_4, across_8 = (_butterfly(stages, inside=False) for stages in (1, 2, 3))
whole_1, whole_2, whole_4, whole_8 = (_butterfly(stages, inside=True) for stages in range(4))


@intrinsic
def lane_bits(_context: Any, items: Any) -> Any:
    """The base-2 logarithm of the items in one vector of a pointer's or an array's type."""

    def build(context: Any, _builder: Any, _signature: Any, _arguments: Any) -> Any:
        return context.get_constant(types.int64, _lanes(items.dtype).bit_length() - 1)

    return types.int64(items), build
