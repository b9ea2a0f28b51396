"""Each row's bin, by the quickest way for the number of cuts."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np

from skewcube.kernels.columns.ranks import count_cuts, look_up
from skewcube.kernels.count.codes import recode
from skewcube.runtime.arrays import read_only

# Up to this many cuts, comparing every row with each is quicker than a search.
_FEW_CUTS = 16
_STRETCH = 1 << 16


def write_bins(values: np.ndarray, cuts: Sequence[Any], codes: np.ndarray) -> None:
    """Write to `codes` how many of the rising cuts each value reaches."""
    whole = values.dtype.kind in "iu"
    if whole:
        limits = np.iinfo(values.dtype)
        cuts = [ceil(max(cut, limits.min)) for cut in cuts if cut <= limits.max]
    wide = np.dtype(np.int64) if whole and values.dtype != np.uint64 else values.dtype
    table, lookup = np.array(cuts, wide), None
    if whole and len(cuts) > _FEW_CUTS and limits.min < cuts[0] > cuts[-1] - _STRETCH:
        span = np.arange(cuts[0] - 1, cuts[-1] + 1, dtype=wide)
        lookup = table.searchsorted(span, side="right").astype(np.uint8)
    # A stretch at a time, so that the values stay in cache from one step to the next.
    for start in range(0, len(values), _STRETCH):
        stretch = values[start : start + _STRETCH]
        out = codes[start : start + len(stretch)]
        if len(cuts) <= _FEW_CUTS:
            out[:] = 0
            for cut in cuts:
                out += (stretch >= cut).view(np.uint8)
        elif lookup is not None:
            offsets = stretch.astype(wide).clip(cuts[0] - 1, cuts[-1]) - (cuts[0] - 1)
            recode(read_only(offsets.astype(np.uint32)), lookup, out)
        else:
            count_cuts(read_only(np.ascontiguousarray(stretch, wide)), table, out)


def places_among(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Each value's place among some distinct ones of its type, or their number if it has none."""
    places = np.empty(len(values), np.uint32)
    slots = np.full(16 << len(known).bit_length(), len(known), np.uint32)
    look_up(_words(values), _words(np.append(known, known.dtype.type(0))), slots, places)
    return places


def _words(numbers: np.ndarray) -> np.ndarray:
    if numbers.dtype.kind == "f":
        return np.add(numbers, 0.0, dtype=np.float64).view(np.int64)  # Adding 0 clears -0.0.
    return numbers.astype(np.int64)
