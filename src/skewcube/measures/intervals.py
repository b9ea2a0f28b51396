"""Confidence intervals."""

from math import erfc, exp, sqrt
from statistics import NormalDist
from typing import Any

import numpy as np

Z95 = 1.959963984540054
_NORMAL = NormalDist()


def picked_reach(log_p: np.ndarray, log_bars: np.ndarray) -> list[float]:
    """How many standard errors the truth may lie short of estimates that had to pass a bar.

    The nearer one came to failing, the likelier that luck carried it: this is the interval of a
    normal number cut off at the bar. It never passes the one that holds for all cubes at once.
    """

    def score(own: float) -> float:
        return -_NORMAL.inv_cdf(min(max(exp(own), 1e-300), 0.5))

    reaches = []
    for bar, own in zip(map(score, log_bars.tolist()), map(score, log_p.tolist()), strict=True):
        spare, low, high = max(own - bar, 0.0), Z95, max(bar, Z95)
        for _ in range(30 if spare < 9 else 0):
            middle = (low + high) / 2
            beyond = erfc(middle / sqrt(2)) > 0.025 * erfc((middle - spare) / sqrt(2))
            low, high = (middle, high) if beyond else (low, middle)
        reaches.append(low)
    return reaches


def share_interval(share: np.ndarray, rows: np.ndarray, z: Any) -> np.ndarray:
    """Wilson's interval for each share of this many (effective) rows."""
    share = share.clip(0, 1)
    centre = share * rows + z**2 / 2
    reach = z * np.sqrt(share * (1 - share) * rows + z**2 / 4)
    low, high = (centre - reach) / (rows + z**2), (centre + reach) / (rows + z**2)
    return np.stack([np.clip(low, 0, share), np.clip(high, share, 1)], axis=-1)


def skewed_reach(variance: np.ndarray, jump: np.ndarray, z: Any) -> np.ndarray:
    """How far a mean may lie above its estimate, if its variance grows by `jump` for each step.

    A sample that happens to lack large values understates both mean and variance. This allows
    for that as the score interval of a Poisson count does, with values that each add `jump`.
    """
    half = z * jump / 2
    return z * (half + np.sqrt(variance + half**2))
