"""Choosing the few findings to show first, and the lead that explains each of the others."""

from dataclasses import dataclass

import numpy as np

from skewcube.columns.layout import AXIS_VALUES
from skewcube.engine.block import Block
from skewcube.engine.cubes import Cubes
from skewcube.kernels.count.codes import recode
from skewcube.kernels.judge.scores import next_lead
from skewcube.runtime.arrays import read_only
from skewcube.runtime.progress import stage
from skewcube.runtime.threads import parallel_map
from skewcube.search.found import Found
from skewcube.search.space import Space

_LEAST_SAMPLE, _MOST_SAMPLE = 1 << 13, 1 << 18
_DRAWS = 1 << 16


@dataclass(frozen=True)
class Ranking:
    """Findings in the order shown: higher leads, lower leads, then the rest by likelihood ratio."""

    order: np.ndarray
    leads: int
    explained_by: np.ndarray  # For each place, the place of its lead.


def rank(space: Space, found: Found, factors: np.ndarray) -> Ranking:
    """For each sign, take the strongest finding, set its rows aside, and score the rest again."""
    rule, count = space.rule, len(found.cubes)
    if count == 0:
        return Ranking(np.empty(0, np.intp), 0, np.empty(0, np.intp))
    sizes = found.sizes
    sums = found.own
    # Single precision, so that rounding does not break a tie.
    ratios = found.trials(0 * sizes, True)[0].log_p(rule).clip(max=1e38).astype(np.float32)
    order = np.lexsort((*found.cubes.T[::-1], sizes, -ratios))
    ordered_signs = space.encoded.measure.signs(sums)[order]
    sample = _reference_sample(space, found.cubes) if space.axes.shares.any() else None
    stage("Choosing leads")
    lead_of = np.empty(count, np.intp)

    def choose(sign: int) -> list[int]:
        own = order[ordered_signs == sign]
        if len(own) == 0:
            return []
        leads, explained = _cover(space, found.cubes[own], sums[own], factors[own], sign, sample)
        lead_of[own] = own[explained]
        return own[leads].tolist()

    threads = space.encoded.store.threads if space.encoded.store.rows * count > 3e7 else 1
    leads = [lead for own in parallel_map(choose, (1, -1), threads) for lead in own]
    order = np.concatenate([leads, order[lead_of[order] != order]])
    return Ranking(order, len(leads), np.argsort(order)[lead_of[order]])


def _cover(
    space: Space,
    cubes: np.ndarray,
    left: np.ndarray,
    factors: np.ndarray,
    sign: int,
    sample: Block | None,
) -> tuple[list[int], np.ndarray]:
    """The leads among findings of one sign, strongest first, and each finding's lead."""
    rule, encoded = space.rule, space.encoded
    sizes = (cubes >= 0).sum(axis=1)
    levels, explained, most = (
        space.levels[sizes] * factors,
        np.zeros(len(cubes), np.int64),
        np.full(len(cubes), -np.inf),
    )
    if sample is not None:
        mass_per_draw = left[:, -1] / np.maximum(Cubes(space.runs, cubes, 1).count(sample)[:, 0], 1)
    leads: list[int] = []
    lead = 0
    while lead >= 0:
        listed, inside = np.concatenate([cubes[leads], cubes]), cubes[lead, : sizes[lead]]
        taken = encoded.store.total(
            Cubes(space.runs, listed, rule.measures, inside, len(leads)).count
        )
        if sample is not None:
            drawn = Cubes(space.runs, listed, 1, inside, len(leads)).count(sample)
            taken[:, -1] = drawn[:, 0] * mass_per_draw
        leads.append(lead)
        lead = next_lead(rule, encoded.whole, levels, sign, lead, taken, left, explained, most)
    return leads, explained


def _reference_sample(space: Space, cubes: np.ndarray) -> Block:
    """Rows drawn from the product reference, to tell how much of it the leads cover."""
    encoded, layout = space.encoded, space.encoded.layout
    rows = int(np.clip(2 * encoded.measure.rows, _LEAST_SAMPLE, _MOST_SAMPLE))
    block = Block.blank(layout.widths, rows, None, None)
    quantiles = (np.arange(_DRAWS) + 0.5) / _DRAWS
    random = np.random.default_rng(space.options.seed)
    used = space.runs[np.unique(cubes[cubes >= 0]), 0]
    for owner in np.unique(layout.owners[used]).tolist():
        draws = read_only(random.integers(_DRAWS, size=rows, dtype=np.uint32))
        below = 0.0
        for axis in range(*layout.first_axes[owner : owner + 2]):
            width = layout.widths[axis]
            ends = encoded.running[axis, 1 : width + 1, -1] / encoded.whole[-1]
            # Each axis of a column takes the next stretch of the draws.
            edges = quantiles.searchsorted(below + np.append(0.0, ends[:-1]))
            lookup = np.repeat(
                np.roll(np.arange(width + 1).clip(max=width - 1), 1).astype(np.uint8),
                np.diff([0, *edges, _DRAWS]),
            )
            recode(draws, lookup, block.codes[axis])
            below += ends[min(width, AXIS_VALUES) - 1]
    return block
