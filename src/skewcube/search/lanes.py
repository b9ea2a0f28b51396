"""Laying out the conditions of columns with no intervals as lanes."""

import numpy as np

from skewcube.kernels.judge.stems import WIDTH, Lanes
from skewcube.search.space import Space


def lanes_of(space: Space, axes: list[int]) -> tuple[Lanes, np.ndarray]:
    """The lanes of these axes, and the axis and codes that each lane reads."""
    table, owners = space.axes.table.tolist(), space.encoded.layout.owners.tolist()
    codes = space.runs[:, 1].tolist()
    rows = space.encoded.single_sums(space.runs)[:, 0].tolist()
    spans, names = [], []
    sources: list[tuple[int, int, int]] = []
    for axis in axes:
        (width, first, end, _), start = table[axis], len(sources)
        paired = width == end - first == 2
        # The commonest value comes last, since its fans follow from the others'.
        rising = sorted(range(first, end), key=rows.__getitem__)
        if paired:
            one, other = rising
            names += [one, other]
            sources.append((axis, codes[one], codes[other]))
        else:
            names += [name for own in rising for name in (own, -1)]
            sources += [(axis, codes[own], -1) for own in rising]
        spans.append([start, len(sources), 0, paired])
    ends = {owners[axis]: span[1] for axis, span in zip(axes, spans, strict=True)}
    for axis, span in zip(axes, spans, strict=True):
        span[2] = ends[owners[axis]]
    items = np.array(names + [-1] * (-len(names) % (2 * WIDTH)))
    shares = space.axes.shares[items]
    marks = np.packbits((items >= 0).reshape(-1, 8, 2), axis=1, bitorder="little").ravel()
    by_lane = np.ascontiguousarray(shares.reshape(-1, 2).T)
    first_paired = next((span[0] for span in spans if span[3]), len(items))
    return Lanes(
        np.array(spans), items, shares, by_lane, marks, len(sources), first_paired
    ), np.array(sources)
