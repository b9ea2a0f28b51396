"""What there is to search: the conditions that are large alone, and the bar for each size."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from math import inf, log
from operator import mul
from typing import Any, NamedTuple

import numpy as np

from skewcube.columns.layout import OrderedColumn
from skewcube.engine.encoded import Encoded
from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.measures.rule import TOLERANCE, Rule, is_large
from skewcube.options import Options
from skewcube.search.examiner import Examiner

# The part of alpha that goes to the findings off the grid.
OFF_GRID_SHARE = 0.1


class Axes(NamedTuple):
    """Axes and their conditions, as `judge_sets` takes them."""

    table: np.ndarray
    conditions: np.ndarray
    shares: np.ndarray


def large(rule: Rule, sums: np.ndarray) -> np.ndarray:
    """Which of these cubes have enough support."""
    return on_arrays(is_large)(rule, sums[..., rule.observed], sums[..., rule.size])


def products_by_size(factors: Sequence[Any], depth: int) -> list[Any]:
    """For each size up to `depth`, the sum over all sets of that size of their factors' product."""
    sums, running = [1], [1] * len(factors)
    for _ in range(depth):
        # The same sums, among the factors before each.
        running = [0, *accumulate(map(mul, factors, running, strict=False))]
        sums.append(running[-1])
    return sums


def log_multiplier(options: Options, cubes: float) -> float:
    """The log of what a p-value is multiplied by, among this many cubes of its size."""
    return log(2 * options.depth * max(cubes, 1)) - options.sharpen * log(1 - OFF_GRID_SHARE)


@dataclass(frozen=True)
class Space:
    """The conditions are numbered in order of column, then of value."""

    encoded: Encoded
    options: Options
    rule: Rule
    runs: np.ndarray
    axes: Axes
    order: np.ndarray  # The axes that have conditions, in the order that sets take them.
    depth: int  # No more than there are columns.
    column_conditions: list[int]
    cubes: list[int]  # How many there are of each size.
    levels: np.ndarray  # The -log p that each size must reach.
    support_is_given: bool

    @property
    def columns(self) -> int:
        """How many columns have conditions."""
        return sum(map(bool, self.column_conditions))

    @property
    def penalties(self) -> list[float]:
        """For each size, the log of what a p-value is multiplied by."""
        return [log_multiplier(self.options, own) for own in self.cubes]

    @cached_property
    def examiner(self) -> Examiner:
        return Examiner.of(self.encoded, self.runs, self.rule)

    def axes_of(self, cubes: np.ndarray) -> np.ndarray:
        """The axis of each of some cubes' conditions. Padding stays -1."""
        return np.append(self.runs[:, 0], -1)[cubes]

    def have_runs(self, sets: np.ndarray) -> np.ndarray:
        """Which sets of axes, padded with -1, have conditions that overlap."""
        return np.append(self.axes.table[:, 3], 0)[sets].any(axis=1)

    @classmethod
    def of(cls, encoded: Encoded, options: Options, support_is_given: bool = True) -> Space:
        layout, rule = encoded.layout, encoded.measure.rule_for(options)
        sums = encoded.single_sums(layout.runs)
        kept = large(rule, sums)
        owners = layout.owners[layout.runs[kept, 0]]
        per_column = np.bincount(owners, minlength=len(layout.columns)).tolist()
        depth = min(options.depth, sum(map(bool, per_column)))
        cubes = products_by_size(per_column, min(depth, 64))
        levels = np.full(len(cubes), -inf)
        if options.alpha is not None and depth:
            levels[:] = [log_multiplier(options, own) for own in cubes]
            levels -= log(options.alpha) + TOLERANCE
            rule = encoded.measure.tightened(rule, levels[1:].min(), sums[kept])
            kept = large(rule, sums)
        runs = layout.runs[kept]
        ends = np.cumsum(per_axis := np.bincount(runs[:, 0], minlength=len(layout.widths)))
        is_cut = np.array([isinstance(own, OrderedColumn) for own in layout.every], np.bool_)
        overlapping = is_cut[layout.owners] & (layout.widths > 2)
        shares = sums[kept, -1] / max(rule.total, 1e-300)
        axes = Axes(
            np.column_stack([layout.widths, ends - per_axis, ends, overlapping]),
            np.array([runs[:, 1], runs[:, 2], np.arange(len(runs))]),
            shares,
        )
        # The first axis is the judge's inner loop, so it should be long. The last is the one
        # counted, over its uncommon rows only, so it should have few of those.
        commonest = np.diff(encoded.running[..., rule.rows], axis=1).max(axis=1, initial=0)
        order = np.lexsort((commonest, -per_axis * overlapping))
        order = order[per_axis[order] > 0]
        return cls(
            encoded,
            options,
            rule,
            runs,
            axes,
            order,
            depth,
            per_column,
            cubes,
            levels,
            support_is_given,
        )
