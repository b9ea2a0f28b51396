"""From cubes' sums to the numbers of a finding."""

from math import isfinite
from typing import Any

import numpy as np

from skewcube.measures.intervals import Z95
from skewcube.measures.measure import Measure
from skewcube.results.finding import Ends, Score


def scores_of(measure: Measure, sums: np.ndarray) -> list[Score]:
    """For each cube, the numbers of a Subgroup in order."""
    return list(zip(*(own.tolist() for own in measure.scores(sums)), strict=True))


def intervals_of(
    measure: Measure, sums: np.ndarray, factors: Any, near: Any = None
) -> list[Ends | None]:
    """The 95% interval of each cube's value, whose variance the units raise by `factors`.

    `near` is how many standard errors each reaches toward the expected value, by its cube's sign.
    """
    with np.errstate(all="ignore"):
        ends = measure.intervals(sums, Z95 * np.sqrt(factors))
        if near is not None:
            wider = measure.intervals(sums, np.abs(near) * np.sqrt(factors))
            if measure.question.arm_name is None:
                # The test allowed for picking too, and has ruled out all past the expected value.
                due = measure.scores(sums).expected_value
                wider = wider.clip(
                    np.fmin(ends[:, 0], due)[:, None], np.fmax(ends[:, 1], due)[:, None]
                )
            ends = np.where(np.column_stack([near > 0, near < 0]), wider, ends)
    return [(low, high) if isfinite(low + high) else None for low, high in ends.tolist()]
