"""Confidence intervals."""

from typing import Any

import numpy as np

Z95 = 1.959963984540054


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
