"""The cubes on one set of columns, and the sparsest of them for each cell of the grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np

from skewcube.anomaly.axes import Axis
from skewcube.columns.conditions import Condition, describe

_GATHERED = 1 << 17


@dataclass(frozen=True)
class SparseCube:
    """A cube, with the fitted rows seen in it and the rows expected there."""

    conditions: tuple[Condition, ...]
    seen: int
    expected: float
    reference: str = "uniform"
    """"uniform" if `expected` follows the cube's volume, "independent" if it follows the share
    of rows that meet each condition alone."""

    @property
    def sparsity(self) -> float:
        """Expected over seen, the paper's ρ′. An empty cube counts as holding half a row."""
        return float(sparsity(self.expected, self.seen))

    def __str__(self) -> str:
        seen = f"{self.seen:,} row{'' if self.seen == 1 else 's'}"
        return f"{describe(self.conditions)}: {seen} seen, {self.expected:,.1f} expected"

    def to_dict(self) -> dict[str, Any]:
        return {
            "conditions": [condition.to_dict() for condition in self.conditions],
            "seen": self.seen,
            "expected": self.expected,
            "reference": self.reference,
        }


def sparsity(expected: Any, seen: Any) -> Any:
    return expected / np.maximum(seen, 0.5)


class Spans(NamedTuple):
    """Runs of slots on one axis. A cube takes one run from each of its axes."""

    starts: np.ndarray
    stops: np.ndarray
    choices: np.ndarray
    """For each slot, the runs that may stand for it, widest first and padded with repeats."""

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Add up each run along the first dimension."""
        before = np.zeros((len(values) + 1, *values.shape[1:]))
        values.cumsum(axis=0, out=before[1:])
        return before[self.stops] - before[self.starts]


@lru_cache(maxsize=256)
def intervals(slots: int, ordered: int) -> Spans:
    """Every run of ordered slots, and every other slot alone."""
    runs = [(a, a + size) for size in range(ordered, 0, -1) for a in range(ordered - size + 1)]
    starts, stops = np.array(runs + [(slot, slot + 1) for slot in range(ordered, slots)]).T
    holding = [np.flatnonzero((starts <= slot) & (slot < stops)) for slot in range(ordered)]
    choices = np.empty((slots, max(map(len, holding), default=1)), np.intp)
    choices[ordered:] = np.arange(len(runs), len(starts))[:, None]
    for slot, held in enumerate(holding):
        choices[slot] = np.resize(held, choices.shape[1])
    return Spans(starts, stops, choices)


@lru_cache(maxsize=256)
def windows(slots: int, ordered: int, radii: tuple[int, ...]) -> Spans:
    """Runs centred on each ordered slot. Another slot has itself, and the whole axis."""
    slot, radius = np.arange(slots)[:, None], np.array(radii)
    starts = np.where(slot < ordered, np.maximum(slot - radius, 0), slot * (radius == 0))
    alone = np.where(radius == 0, slot + 1, slots)
    stops = np.where(slot < ordered, np.minimum(slot + radius + 1, ordered), alone)
    runs, choices = np.unique(starts * (slots + 1) + stops, return_inverse=True)
    return Spans(runs // (slots + 1), runs % (slots + 1), choices.reshape(starts.shape))


class Boxes:
    """Rows seen and expected in every cube that takes one run from each of some axes."""

    def __init__(
        self, axes: Sequence[Axis], spans: Sequence[Spans], counts: np.ndarray, reference: str
    ) -> None:
        self.axes, self.spans, self.reference = axes, spans, reference
        rows = int(counts.sum())
        # With its far values, a whole axis would add up to more than 1.
        shares = [
            runs.sums(axis.volumes if reference == "uniform" else axis.counts / rows).clip(max=1)
            for axis, runs in zip(axes, spans, strict=True)
        ]
        self.expected = reduce(np.multiply.outer, shares[1:], rows * shares[0])
        self.seen = counts
        for runs in spans:
            self.seen = _rotated(runs.sums(self.seen))

    def largest(self, values: np.ndarray) -> np.ndarray:
        """For each cell of the grid, the largest of `values` over the cubes that stand for it.

        The choices of one axis do not depend on another's, so the axes are taken in turn.
        """
        for runs in self.spans:
            step = max(1, _GATHERED // (len(runs.choices) * values[0].size))
            parts = (
                values[runs.choices[:, first : first + step]].max(axis=1)
                for first in range(0, runs.choices.shape[1], step)
            )
            values = _rotated(reduce(np.maximum, parts))
        return values

    def best(self, values: np.ndarray, cell: Sequence[int]) -> SparseCube:
        """The cube that gives one cell its entry of `largest`."""
        choices = [runs.choices[slot] for runs, slot in zip(self.spans, cell, strict=True)]
        among = values[np.ix_(*choices)]
        places = np.unravel_index(among.argmax(), among.shape)
        return self.cube([held[place] for held, place in zip(choices, places, strict=True)])

    @cached_property
    def partial(self) -> list[np.ndarray]:
        """For each axis, which runs are less than the whole of it."""
        return [
            (runs.starts > 0) | (runs.stops <= np.flatnonzero(axis.volumes)[-1])
            for axis, runs in zip(self.axes, self.spans, strict=True)
        ]

    def cube(self, box: Sequence[int]) -> SparseCube:
        """The cube that takes run `box[i]` from axis i. A whole axis needs no condition."""
        conditions = [
            axis.condition(int(runs.starts[run]), int(runs.stops[run]))
            for axis, runs, partial, run in zip(
                self.axes, self.spans, self.partial, box, strict=True
            )
            if partial[run]
        ]
        seen, expected = int(self.seen[tuple(box)]), float(self.expected[tuple(box)])
        return SparseCube(tuple(conditions), seen, expected, self.reference)


def _rotated(values: np.ndarray) -> np.ndarray:
    """The first dimension moved to the end."""
    return values.transpose(*range(1, values.ndim), 0)
