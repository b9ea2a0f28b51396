"""The scratch space in which the table of one set is judged."""

from typing import NamedTuple

import numpy as np

from skewcube.kernels.judge.runs import FREE, PLAN_INTEGERS, PLAN_REALS
from skewcube.kernels.rooms import Integers, Reals, Room, SingleVectors, Vectors, reserve
from skewcube.kernels.simd.vectors import LANES

_CODES = 256
# The vectors that hold every plane of the first three axes, where those fit.
SPREAD_VECTORS = 1 << 14


class Work(NamedTuple):
    """A room, as kernels hold it."""

    # For each axis of the set:
    strides: Integers
    firsts: Integers  # The range of its conditions.
    ends: Integers
    cube: Integers  # Its condition in hand.
    order: Integers
    spans: Integers
    slab_starts: Integers
    masses: Reals  # The expected rows of its slab.
    # For the table:
    running: Reals
    slabs: Reals
    places: Integers  # The plans of the first axis.
    signs: Reals
    # For one plane:
    needed: Integers  # Whether each line bounds a live condition.
    live: Integers  # Conditions of the second axis.
    offsets: Integers  # For each, the places in a row of its two ends.
    entries: Integers  # The place of each, above a byte with every lane.
    survivors: Integers  # Some of those, with the lanes that still pass.
    planes: Vectors  # Rows of its lines: zeros, then one for each code of the third axis.
    row: Vectors  # The difference of two of those.
    single_planes: SingleVectors  # Much the same two, as the sieve holds them.
    single_row: SingleVectors
    # Sums: of one cube, of a vector of cubes and of their parents, and of all a cube's subsets.
    sums: Reals
    own: Vectors
    parent: Vectors
    subsets: Reals
    # For each candidate:
    candidates: Integers
    candidate_sums: Reals
    ratios: Reals
    queue: Integers
    capacity: int
    halt: Integers  # Another thread sets it to end the work, whose result is then void.


def work_for(
    size: int, conditions: int, measures: int, longest: int, capacity: int, halt: np.ndarray
) -> Room:
    """Room for sets of up to `size` axes, and tables of up to `longest` numbers."""
    plans, wide, row = conditions // FREE + 1, measures + 1, _CODES * measures + 1
    per_axis = ("strides", "firsts", "ends", "cube", "order", "spans", "slab_starts", "masses")
    return reserve(
        Work,
        **dict.fromkeys(per_axis, size + 2),
        # Both are read, and slabs are written, in whole vectors.
        running=longest + LANES,
        slabs=longest + size * LANES,
        places=plans * PLAN_INTEGERS,
        signs=plans * PLAN_REALS,
        needed=_CODES,
        **dict.fromkeys(("live", "entries", "survivors"), conditions),
        offsets=2 * conditions,
        **dict.fromkeys(("planes", "single_planes"), max(SPREAD_VECTORS, 3 * row)),
        **dict.fromkeys(("row", "single_row"), row),
        **dict.fromkeys(("sums", "own", "parent"), wide),
        subsets=wide << size,
        candidates=capacity * size,
        candidate_sums=capacity * wide,
        **dict.fromkeys(("ratios", "queue", "capacity"), capacity),
        halt=halt,
    )
