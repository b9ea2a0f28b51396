"""Joining two lists of half-sets on their parities over 64 sampled rows.

A half's key is the XOR of its columns' keys. The low bits pick its bucket, and the 40 high bits
are a fingerprint. A stored half keeps its fingerprint, with the link to the next half of its bucket
in place of the low bits. No branch depends on a load from the table, so cache misses overlap.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.simd.intrinsics import pointer, popcount
from skewcube.runtime.arrays import Sets, Words

LINK_BITS = 24
BATCH = 1024
"""Probes in flight together."""

_LINK = np.uint64((1 << LINK_BITS) - 1)
_STEPS_PER_CALL = 1 << 24


class Buckets(NamedTuple):
    """One thread's hash table. Links count from 1, and 0 ends a chain."""

    heads: NDArray[np.uint32]
    """A power of two long."""
    entries: Words
    """One longer than the list of stored halves."""
    flight: Words
    """(2, BATCH): each probe's fingerprint with its next link, and its index."""


@inline
def _key(keys: Any, members: Any, size: int) -> Any:
    key = keys[members[0]]
    for position in range(1, size):
        key ^= keys[members[position]]
    return key


@kernel
def store_halves(keys: Words, label: np.uint64, halves: Sets, buckets: Buckets) -> None:
    """Fill the table with the halves, each XORed with the key `label`."""
    heads, entries = pointer(buckets.heads, 0), pointer(buckets.entries, 0)
    for index in range(len(buckets.heads)):
        heads[index] = 0
    count, size = halves.shape
    mask = np.uint64(len(buckets.heads) - 1)
    for half in range(count):
        key = label ^ _key(pointer(keys, 0), pointer(halves, half * size), size)
        bucket = np.int64(key & mask)
        entries[half + 1] = key & ~_LINK | np.uint64(heads[bucket])
        heads[bucket] = half + 1


@kernel
def probe_halves(
    keys: Words, halves: Sets, buckets: Buckets, cutoff: int, done: int, flying: int, out: Sets
) -> tuple[int, int, int]:
    """List the (stored, probing) pairs in one bucket whose fingerprints differ in few bits.

    Returns `done`, `flying` and the pairs found. Crowded buckets make it return early: call it
    again with the first two until every half is done and none is in flight.
    """
    heads, entries = pointer(buckets.heads, 0), pointer(buckets.entries, 0)
    probes, indices = pointer(buckets.flight, 0), pointer(buckets.flight, BATCH)
    count, size = halves.shape
    mask = np.uint64(len(buckets.heads) - 1)
    found = steps = 0
    while (done < count or flying) and found + BATCH <= len(out) and steps < _STEPS_PER_CALL:
        stop = min(count, done + BATCH - flying)
        # Looking up comes apart from compacting, whose stores would hold the loads back.
        fresh = flying
        for half in range(done, stop):
            key = _key(pointer(keys, 0), pointer(halves, half * size), size)
            probes[fresh] = key & ~_LINK | np.uint64(heads[np.int64(key & mask)])
            indices[fresh] = half
            fresh += 1
        done, flying = stop, 0
        for slot in range(fresh):
            probe = probes[slot]
            probes[flying], indices[flying] = probe, indices[slot]
            flying += probe & _LINK != 0
        for slot in range(flying):
            probe = probes[slot]
            entry = entries[np.int64(probe & _LINK)]
            if popcount((entry ^ probe) & ~_LINK) <= cutoff:
                out[found, 0], out[found, 1] = np.int64(probe & _LINK) - 1, indices[slot]
                found += 1
            probes[slot] = probe & ~_LINK | entry & _LINK
        steps += fresh
    return done, flying, found
