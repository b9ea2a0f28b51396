"""Scratch space in many parts, handed to a kernel as one array of addresses.

Numba unpacks each array argument with code of its own, which is slow to compile and to run.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numba import from_dtype, types
from numba.extending import intrinsic

from skewcube.kernels.jit import Whole
from skewcube.kernels.simd.vectors import LANES, Vector
from skewcube.runtime.scratch import scratch

# The fields of a room's named tuple are pointers to these, or else plain integers.
Shorts = Annotated[Any, np.uint16, 1]
Words = Annotated[Any, np.int32, 1]
Integers = Annotated[Any, np.int64, 1]
Reals = Annotated[Any, np.float64, 1]
Vectors = Annotated[Any, np.float64, LANES]
SingleVectors = Annotated[Any, np.float32, LANES]


class Room(NamedTuple):
    addresses: np.ndarray
    arrays: list[np.ndarray]  # The addresses are good while these are held.


def reserve(fields: type, **given: Any) -> Room:
    """Each pointer is given by its number of items, or as an array."""
    numbers, arrays = [], []
    for name, kind in fields.__annotations__.items():
        own = given[name]
        if kind is not int:
            dtype, lanes = kind.__metadata__
            if not isinstance(own, np.ndarray):
                own = scratch(f"{fields.__name__}.{name}", (own * lanes,), dtype)
            arrays.append(own)
            own = own.ctypes.data
        numbers.append(own)
    return Room(np.array(numbers, np.int64), arrays)


def _held(kind: Any) -> Any:
    if kind is int:
        return types.int64
    dtype, lanes = kind.__metadata__
    item = from_dtype(np.dtype(dtype))
    return types.CPointer(Vector(item, lanes) if lanes > 1 else item)


@intrinsic
def opened(_context: Any, addresses: Any, fields: Any) -> Any:
    """The named tuple that a room's addresses stand for."""
    kinds = list(map(_held, fields.instance_class.__annotations__.values()))
    result = Whole(kinds, fields.instance_class)

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        start, values = context.make_array(addresses)(context, builder, arguments[0]).data, []
        for place, kind in enumerate(kinds):
            own = builder.load(builder.gep(start, [context.get_constant(types.int64, place)]))
            is_number = kind == types.int64
            values.append(own if is_number else builder.inttoptr(own, context.get_value_type(kind)))
        return context.make_tuple(builder, result, values)

    return result(addresses, fields), build
