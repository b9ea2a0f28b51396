"""Short vectors as Numba values, with the arithmetic of numbers.

A vector fills 64 bytes: one register of AVX-512, two of AVX2 or four of Neon. Operators take any
mix of vectors and numbers, so one function of the rule serves one cube or eight. A comparison
gives a vector of flags.
"""

import operator
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core.cgutils import get_or_insert_function
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from skewcube.kernels.jit import inline

# The float64 values, or the 64-bit words, in one vector.
LANES = 8

_FEATURES = vars(config)["CPU_FEATURES"]  # Those that Numba was told to compile for, if any.
# Whether one instruction counts the bits of a vector, and one compresses its bytes.
HAS_VECTOR_BITS = "+avx512vpopcntdq" in (
    binding.get_host_cpu_features().flatten() if _FEATURES is None else _FEATURES
)

# Without it, counts are kept by byte, and a byte holds those of this many words.
MOST_PARTS = 1 << 26 if HAS_VECTOR_BITS else 31

_INDEX, _BYTES = ir.IntType(32), ir.VectorType(ir.IntType(8), 64)


class Vector(types.Type):
    def __init__(self, dtype: Any, count: int | None = None) -> None:
        self.dtype, self.count = dtype, count or 512 // dtype.bitwidth
        super().__init__(f"{dtype}x{self.count}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.count))


def _common(*kinds: Any) -> Any:
    """The type in which these operands meet. Numbers alone meet as float64."""
    return next((kind for kind in kinds if isinstance(kind, Vector)), types.float64)


def _as(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
    if isinstance(kind, Vector):
        return value
    if not isinstance(wanted, Vector):
        return context.cast(builder, value, kind, wanted)
    blank = context.get_value_type(wanted)(None)
    single = builder.insert_element(
        blank, context.cast(builder, value, kind, wanted.dtype), _INDEX(0)
    )
    return builder.shuffle_vector(single, blank, ir.VectorType(_INDEX, wanted.count)(None))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    vector = arguments[0].type
    element = "f64" if isinstance(vector.element, ir.DoubleType) else vector.element
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    name = f"llvm.{name}.v{vector.count}{element}"
    return builder.call(get_or_insert_function(builder.module, signature, name), arguments)


def _define(functions: list[Any], on_reals: str, on_integers: str, *comparison: str) -> None:
    """Give vectors an operator. Integers compare as unsigned."""

    class Template(AbstractTemplate):
        def generic(self, kinds: Any, _keywords: Any) -> Any:
            if isinstance(kind := _common(*kinds), Vector):
                result = Vector(types.boolean, kind.count) if comparison else kind
                return result(*map(types.unliteral, kinds))
            return None

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = _common(*signature.args)
        pairs = zip(arguments, signature.args, strict=True)
        operands = [_as(context, builder, *pair, kind) for pair in pairs]
        name = on_reals if isinstance(kind.dtype, types.Float) else on_integers
        return getattr(builder, name)(*comparison, *operands)

    for function in functions:
        infer_global(function)(Template)
        for other in (Vector, types.Number, types.Boolean):
            for kinds in {(Vector, other), (other, Vector)}:
                lower_builtin(function, *kinds)(build)


_define([operator.add, operator.iadd], "fadd", "add")
_define([operator.sub, operator.isub], "fsub", "sub")
_define([operator.mul, operator.imul], "fmul", "mul")
_define([operator.truediv], "fdiv", "udiv")
_define([operator.and_, operator.iand], "and_", "and_")
_define([operator.or_, operator.ior], "or_", "or_")
_define([operator.xor, operator.ixor], "xor", "xor")
_define([operator.lshift], "shl", "shl")
_define([operator.rshift], "lshr", "lshr")
for _sign, _name in {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "!=": "ne"}.items():
    _define([getattr(operator, _name)], "fcmp_ordered", "icmp_unsigned", _sign)


def where(flags: Any, chosen: Any, other: Any) -> Any:
    """One of two reals, lane by lane and with no branch."""
    return np.where(flags, chosen, other)


@type_callable(where)
def _type_where(_context: Any) -> Any:
    def result(flags: Any, chosen: Any, other: Any) -> Any:
        return Vector(types.float64) if isinstance(flags, Vector) else _common(chosen, other)

    return result


@lower_builtin(where, types.Any, types.Any, types.Any)
def _build_where(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    pairs = zip(arguments[1:], signature.args[1:], strict=True)
    both = (_as(context, builder, *pair, signature.return_type) for pair in pairs)
    return builder.select(arguments[0], *both)


@inline
def larger(one: Any, other: Any) -> Any:
    return where(one > other, one, other)


@intrinsic
def repeat(_context: Any, number: Any) -> Any:
    """One number in every lane."""
    kind = Vector(number)

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _as(context, builder, arguments[0], number, kind)

    return kind(number), build


def _loading(start: Any, kind: Vector) -> Any:
    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        address = builder.gep(arguments[0], arguments[1:])
        return builder.load(address, align=1, typ=context.get_value_type(kind))

    return kind(start, types.int64), build


@intrinsic
def load(_context: Any, start: Any, _offset: Any) -> Any:
    """The vector that starts `offset` items past a pointer."""
    return _loading(start, Vector(start.dtype))


@intrinsic
def load_pair(_context: Any, start: Any, _offset: Any) -> Any:
    """The same, with only two lanes."""
    return _loading(start, Vector(start.dtype, 2))


@intrinsic
def load_reals(_context: Any, start: Any, _offset: Any) -> Any:
    """The eight 32-bit integers that start `offset` items past a pointer, as reals."""
    kind = Vector(types.float64)

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        address = builder.gep(arguments[0], arguments[1:])
        integers = builder.load(address, align=1, typ=ir.VectorType(_INDEX, LANES))
        return builder.sitofp(integers, context.get_value_type(kind))

    return kind(start, types.int64), build


@intrinsic
def store(_context: Any, start: Any, _offset: Any, vector: Any) -> Any:
    """Write a vector `offset` items past a pointer."""

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        address = builder.gep(arguments[0], arguments[1:2])
        builder.store(arguments[2], builder.bitcast(address, arguments[2].type.as_pointer()), 1)
        return context.get_dummy_value()

    return types.none(start, types.int64, vector), build


@intrinsic
def as_vectors(_context: Any, start: Any) -> Any:
    """A pointer whose items are whole vectors. `start` must lie on a cache line."""
    kind = types.CPointer(Vector(start.dtype))

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(kind))

    return kind(start), build


@intrinsic
def lane(_context: Any, vector: Any, _index: Any) -> Any:
    """The number in one lane."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.extract_element(*arguments)

    return vector.dtype(vector, types.int64), build


@intrinsic
def bits(_context: Any, flags: Any) -> Any:
    """Flags as the low bits of a word."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        packed = builder.bitcast(arguments[0], ir.IntType(flags.count))
        return builder.zext(packed, ir.IntType(64))

    return types.uint64(flags), build


@intrinsic
def bytes_of(_context: Any, _word: Any) -> Any:
    """The bits of a word as bytes of 0 or 1."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.VectorType(ir.IntType(1), 64)), _BYTES)

    return Vector(types.uint8)(types.uint64), build


@intrinsic
def popcounts(_context: Any, words: Any) -> Any:
    """The number of set bits in each lane."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _call(builder, "ctpop", arguments[0].type, arguments[0])

    return words(words), build


@intrinsic
def part_counts(_context: Any, words: Any) -> Any:
    """The first half of `popcounts`. Up to `MOST_PARTS` of these may be added before the second."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        parts = builder.bitcast(arguments[0], arguments[0].type if HAS_VECTOR_BITS else _BYTES)
        return builder.bitcast(_call(builder, "ctpop", parts.type, parts), arguments[0].type)

    return words(words), build


@intrinsic
def whole_counts(_context: Any, parts: Any) -> Any:
    """The second half, for 32-bit lanes: each adds up its bytes."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        counts = arguments[0]
        for shift, mask in [] if HAS_VECTOR_BITS else [(8, 0x00FF00FF), (16, 0xFFFF)]:
            kept, step = (counts.type([own] * parts.count) for own in (mask, shift))
            upper = builder.and_(builder.lshr(counts, step), kept)
            counts = builder.add(builder.and_(counts, kept), upper)
        return counts

    return parts(parts), build


@intrinsic
def store_chosen(_context: Any, start: Any, _offset: Any, vector: Any, _chosen: Any) -> Any:
    """Write the lanes whose bit is set, in order. Up to 72 bytes from the start may change."""
    width = vector.dtype.bitwidth // 8

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        address, (lanes, chosen) = builder.gep(arguments[0], arguments[1:2]), arguments[2:]
        if HAS_VECTOR_BITS:
            packed = builder.trunc(chosen, ir.IntType(vector.count))
            flags = builder.bitcast(packed, ir.VectorType(ir.IntType(1), vector.count))
            kept = _call(builder, "experimental.vector.compress", lanes.type, lanes, flags, lanes)
            builder.store(kept, builder.bitcast(address, kept.type.as_pointer()), 1)
            return context.get_dummy_value()
        table = context.insert_unique_const(builder.module, f"shuffles{width}", _shuffles(width))
        octets = builder.bitcast(lanes, _BYTES)
        for group in range(vector.count // 8):
            marks = builder.and_(builder.lshr(chosen, chosen.type(8 * group)), chosen.type(255))
            order = builder.load(builder.gep(table, [_INDEX(0), marks]), align=1)
            first = 8 * width * group
            places = ir.VectorType(_INDEX, 16)([(first + own) % 64 for own in range(16)])
            source, kept = builder.shuffle_vector(octets, octets, places), order.type(None)
            for place in map(_INDEX, range(16)):  # This compiles to one shuffle of bytes.
                own = builder.extract_element(source, builder.extract_element(order, place))
                kept = builder.insert_element(kept, own, place)
            builder.store(kept, builder.bitcast(address, kept.type.as_pointer()), 1)
            address = builder.gep(address, [builder.ctpop(marks)])
        return context.get_dummy_value()

    return types.none(start, types.int64, vector, types.uint64), build


def _shuffles(width: int) -> Any:
    """For each choice among eight lanes of this many bytes, the places of the chosen bytes."""
    order = ir.VectorType(ir.IntType(8), 16)
    chosen = ([at for at in range(8 * width) if marks >> at // width & 1] for marks in range(256))
    return ir.ArrayType(order, 256)([order(own + [0] * (16 - len(own))) for own in chosen])


@intrinsic
def total(_context: Any, vector: Any) -> Any:
    """The sum of the 64-bit lanes. Reals are added in order, so every processor gives the same."""
    is_real = vector.dtype == types.float64

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        if not is_real:
            return _call(builder, "vector.reduce.add", ir.IntType(64), arguments[0])
        lanes = (builder.extract_element(arguments[0], _INDEX(own)) for own in range(LANES))
        return reduce(builder.fadd, lanes)

    return (types.float64 if is_real else types.int64)(vector), build


@intrinsic
def root(_context: Any, reals: Any) -> Any:
    """The square root of each lane."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _call(builder, "sqrt", arguments[0].type, arguments[0])

    return reals(reals), build


@intrinsic
def singles(_context: Any, reals: Any) -> Any:
    """The same lanes in single precision."""
    kind = Vector(types.float32, reals.count)

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.fptrunc(arguments[0], context.get_value_type(kind))

    return kind(reals), build


@intrinsic
def small_reals(_context: Any, words: Any) -> Any:
    """Whole numbers below 2^52 as reals. AVX2 cannot convert them, so each becomes a mantissa."""
    kind = Vector(types.float64)

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        reals = context.get_value_type(kind)
        shifted = builder.or_(arguments[0], arguments[0].type([0x433 << 52] * LANES))
        return builder.fsub(builder.bitcast(shifted, reals), reals([2.0**52] * LANES))

    return kind(words), build
