"""The permutation test of a mean: the chance of its gap when the parent's rows are shuffled."""

from typing import NamedTuple

import numpy as np

from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.measures.means import B, D, pooled
from skewcube.kernels.measures.permutation import NODES, shuffled_tails, spread_histograms
from skewcube.kernels.measures.rule import Rule
from skewcube.measures.trials import Rows, Trials, distinct_cubes

_TRIALS_AT_ONCE = 1 << 11
# A histogram stands for a parent's rows if it has their variance, to within these factors.
_LEAST_VARIANCE, _MOST_VARIANCE = 0.995, 1.025


class Outcomes(NamedTuple):
    """What is known of all rows, on the scale of their sums."""

    reach: float  # The most that one adds to the observed sum, either way.
    largest_base: float
    buckets: np.ndarray | None  # As `Spread` gives them, if all rows have one base.
    repeated: bool  # Whether a row may stand for several.


def raise_to_shuffled(
    rule: Rule,
    outcomes: Outcomes,
    rows: Rows,
    trials: Trials,
    log_p: np.ndarray,
    enough: np.ndarray,
) -> None:
    """Raise the log p-values to this test's. Any below `enough` need not be exact."""
    inside, outside, gap, squares = on_arrays(pooled)(rule, trials.own.T, trials.around.T)
    drawn, everyone = trials.own[:, rule.rows], trials.around[:, rule.rows]
    with np.errstate(all="ignore"):
        ratio, deviation = trials.around[:, D] / trials.around[:, B], np.sqrt(squares / everyone)
        excess = gap * drawn * (1 - drawn / everyone) / deviation
        terms = np.column_stack([ratio, inside / deviation, outside / deviation])
        largest = outcomes.reach + np.abs(ratio) * outcomes.largest_base
        if outcomes.buckets is not None:
            # Only the values on the side of the smaller group's gap matter.
            is_high = (excess > 0) == (2 * drawn <= everyone)
            ends = np.where(is_high, outcomes.buckets[-1, 1], outcomes.buckets[0, 0])
            largest = np.abs(ends - ratio)
        largest = largest * np.maximum(inside, outside) / deviation + 1e-6
        bound = _log_bennett(np.minimum(drawn, everyone - drawn), largest, np.abs(excess))
    usable = (log_p < 0) & np.isfinite(excess)
    tails, unsure = np.where(usable, bound, 0.0), np.flatnonzero(usable & ~(bound <= enough))
    for start in range(0, len(unsure), _TRIALS_AT_ONCE):
        some = unsure[start : start + _TRIALS_AT_ONCE]
        parents, sources = trials.parents[some], np.arange(len(some))
        if outcomes.buckets is None:
            masses = rows.residuals(trials.cubes[some], parents, terms[some], rule.rows)
        else:  # A parent's residuals are the same for all its children.
            firsts, sources = distinct_cubes(parents)
            own = parents[firsts], terms[some[firsts]]
            masses = _masses(rows, outcomes.buckets, outcomes.repeated, *own)
        out, spare = np.empty(len(some)), np.empty(2 * len(NODES))
        shuffled_tails(NODES, masses, sources, drawn[some], excess[some], spare, out)
        tails[some] = np.fmin(out, tails[some])
    np.maximum(log_p, tails, out=log_p)


def _masses(
    rows: Rows, buckets: np.ndarray, repeated: bool, parents: np.ndarray, terms: np.ndarray
) -> np.ndarray:
    """From histograms, which take only popcounts, and row by row where those are too coarse."""
    counts = rows.histograms(parents, buckets[:-1, 1] / 2 + buckets[1:, 0] / 2, repeated)
    masses = np.zeros((len(parents), len(NODES)))
    spread_histograms(counts, buckets, terms, masses)
    count, first, second = (np.einsum("ij,j->i", masses, NODES**power) for power in range(3))
    variance = second / count - (first / count) ** 2
    if len(coarse := np.flatnonzero((variance < _LEAST_VARIANCE) | (variance > _MOST_VARIANCE))):
        whole = np.full_like(parents[coarse], -1)
        masses[coarse] = rows.residuals(whole, parents[coarse], terms[coarse], B)
    return masses


def _log_bennett(drawn: np.ndarray, largest: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """Bennett's bound on the sum of values of variance 1, which holds without replacement too."""
    reach = excess * largest / drawn
    return -drawn / largest**2 * ((1 + reach) * np.log1p(reach) - reach)
