"""Choosing between the exhaustive route and the Fourier route."""

import numpy as np

from skewcube.errors import LimitError, OptionError
from skewcube.kernels.count.set_counts import FIRST_MASK
from skewcube.runtime.threads import thread_count
from skewcube.search.space import Space
lazy from skewcube.fourier.bits import pack_columns, padded_words
lazy from skewcube.search.fourier_route import estimated_seconds, propose_sets

# Below this much work the exhaustive route ends before the other has planned.
_WORTH_PLANNING = 1e7
# The Fourier route's estimate leaves out planning and judging, and measures this much short.
_FOURIER_OVERRUN = 1.5
_MOST_BITS = 1 << 34


def fourier_obstacle(space: Space) -> str | None:
    """Why the Fourier route cannot take this search, if it cannot."""
    encoded, layout = space.encoded, space.encoded.layout
    if encoded.measure.fourier_obstacle:
        return encoded.measure.fourier_obstacle
    for axis in space.order[layout.widths[space.order] != 2][:1]:
        name = layout.columns[layout.owners[axis]].field.name
        return f"column {name!r} is not Boolean, or has missing values"
    most = _MOST_BITS if encoded.measure.counts_rows else _MOST_BITS // 16
    if encoded.measure.rows * len(space.order) > most:
        return f"it holds the table in memory, up to {most:,} cells"
    return None


def prefers_fourier(space: Space, exhaustive_work: float) -> bool:
    """Whether the Fourier route applies and should take less time."""
    if exhaustive_work < _WORTH_PLANNING or fourier_obstacle(space):
        return False
    options, encoded = space.options, space.encoded
    seconds = estimated_seconds(
        int(encoded.measure.rows),
        _shares(space, np.sort(space.order)),
        space.depth,
        options.min_skew,
        options.margin,
        encoded.store.threads,
    )
    blocks = max(1.0, encoded.store.rows / 2**20)
    return _FOURIER_OVERRUN * seconds < 1e-9 * exhaustive_work * blocks / thread_count(
        encoded.store.threads
    )


def fourier_sets(space: Space) -> tuple[np.ndarray, dict[str, object]]:
    """The sets that the Fourier route proposes, and a record of how."""
    if obstacle := fourier_obstacle(space):
        error = LimitError if "memory" in obstacle else OptionError
        raise error(f"The Fourier route cannot be used: {obstacle}. Use method='exhaustive'.")
    options, axes = space.options, np.sort(space.order)
    proposal = propose_sets(
        _packed(space, axes),
        int(space.encoded.measure.rows),
        _shares(space, axes),
        depth=space.depth,
        min_skew=options.min_skew,
        margin=options.margin,
        minimality=options.minimality,
        direction=options.direction,
        threads=space.encoded.store.threads,
        seed=options.seed,
    )
    pads = [((0, 0), (0, space.depth - own.shape[1])) for own in proposal.sets]
    sets = np.vstack(
        [
            np.pad(axes[own], pad, constant_values=-1)
            for own, pad in zip(proposal.sets, pads, strict=True)
        ]
    )
    record = {
        "method": "fourier",
        "finder": proposal.finder,
        "miss_probability": proposal.miss_probability,
    }
    return sets[np.lexsort(sets.T[::-1])].astype(np.int32), record


def _shares(space: Space, axes: np.ndarray) -> np.ndarray:
    """The reference's chance of code 1 on each axis."""
    running = space.encoded.running[axes, :, -1]
    return (running[:, 2] - running[:, 1]) / running[:, 2]


def _packed(space: Space, axes: np.ndarray) -> np.ndarray:
    """Code 1 of each axis as bits, with counted rows repeated."""
    encoded = space.encoded
    parts, loose = [], np.empty((len(axes), 0), np.uint8)
    for block in encoded.store.blocks():
        if block.values is None and not loose.size and block.rows % 64 == 0:
            index = block.index
            parts.append(index.masks[index.axes[axes, FIRST_MASK] + 1, : block.rows // 64])
            continue
        codes = block.codes[axes, : block.rows]
        if block.values is not None:
            codes = np.repeat(codes, block.values[:, 0].astype(np.intp), axis=1)
        codes = np.hstack([loose, codes]) if loose.size else codes
        words = codes.shape[1] // 64
        parts.append(np.packbits(codes[:, : 64 * words], axis=1, bitorder="little").view(np.uint64))
        loose = codes[:, 64 * words :]
    packed = np.zeros((len(axes), padded_words(int(encoded.measure.rows))), np.uint64)
    if loose.size:
        parts.append(pack_columns(loose.view(np.bool_).T)[:, :1])
    np.concatenate(parts, axis=1, out=packed[:, : sum(part.shape[1] for part in parts)])
    return packed
