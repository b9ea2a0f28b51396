"""The scratch space in which the table of one set is judged."""

from typing import Any, NamedTuple

import numpy as np

from skewcube.kernels.judge.runs import FREE, PLAN_INTEGERS, PLAN_REALS
from skewcube.kernels.simd.vectors import LANES
from skewcube.runtime.scratch import scratch

_CODES = 256
# The vectors that hold every plane of the first three axes, where those fit.
SPREAD_VECTORS = 1 << 14


class Work(NamedTuple):
    """Arrays, which kernels hold as pointers. Those with two dimensions hold vectors."""

    # For each axis of the set:
    strides: Any
    firsts: Any  # The range of its conditions.
    ends: Any
    cube: Any  # Its condition in hand.
    order: Any
    spans: Any
    slab_starts: Any
    masses: Any  # The expected rows of its slab.
    # For the table:
    running: Any
    slabs: Any
    places: Any  # The plans of the first axis.
    signs: Any
    # For one plane:
    needed: Any  # Whether each line bounds a live condition.
    live: Any  # Conditions of the second axis.
    offsets: Any  # For each, the places in a row of its two ends.
    entries: Any  # The place of each, above a byte with every lane.
    survivors: Any  # Some of those, with the lanes that still pass.
    planes: Any  # Rows of its lines as vectors: zeros, then one for each code of the third axis.
    row: Any  # The difference of two of those.
    single_planes: Any  # Much the same two, as the sieve holds them.
    single_row: Any
    # Sums: of one cube, of a vector of cubes and of their parents, and of all a cube's subsets.
    sums: Any
    own: Any
    parent: Any
    subsets: Any
    # For each candidate:
    candidates: Any
    candidate_sums: Any
    ratios: Any
    queue: Any
    capacity: int
    halt: Any  # Another thread sets its one number to end the work, whose result is then void.


def work_for(
    size: int, conditions: int, measures: int, longest: int, capacity: int, halt: np.ndarray
) -> Work:
    """Room for sets of up to `size` axes, and tables of up to `longest` numbers."""
    plans, wide, row = conditions // FREE + 1, measures + 1, (_CODES * measures + 1, LANES)
    per_axis = ("strides", "firsts", "ends", "cube", "order", "spans", "slab_starts")
    integers = dict.fromkeys(per_axis, (size + 2,)) | {
        "places": (plans * PLAN_INTEGERS,),
        "needed": (_CODES,),
        "live": (conditions,),
        "offsets": (2 * conditions,),
        "entries": (conditions,),
        "survivors": (conditions,),
        "candidates": (capacity * size,),
        "queue": (capacity,),
    }
    reals: dict[str, tuple[int, ...]] = {
        "masses": (size + 1,),
        # Both are read, and slabs are written, in whole vectors.
        "running": (longest + LANES,),
        "slabs": (longest + size * LANES,),
        "signs": (plans * PLAN_REALS,),
        "row": row,
        "planes": (max(SPREAD_VECTORS, 3 * row[0]), LANES),
        "sums": (wide,),
        "own": (wide, LANES),
        "parent": (wide, LANES),
        "subsets": (wide << size,),
        "candidate_sums": (capacity * wide,),
        "ratios": (capacity,),
    }
    return Work(
        capacity=capacity,
        halt=halt,
        single_planes=scratch("work_single_planes", reals["planes"], np.float32),
        single_row=scratch("work_single_row", row, np.float32),
        **{name: scratch(f"work_{name}", shape, np.int64) for name, shape in integers.items()},
        **{name: scratch(f"work_{name}", shape, np.float64) for name, shape in reals.items()},
    )
