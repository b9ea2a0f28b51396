"""95% confidence intervals."""

import numpy as np

_Z = 1.959963984540054


def share_interval(share: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Wilson's interval for each share of this many (effective) rows."""
    share = share.clip(0, 1)
    centre = share * rows + _Z**2 / 2
    reach = _Z * np.sqrt(share * (1 - share) * rows + _Z**2 / 4)
    low, high = (centre - reach) / (rows + _Z**2), (centre + reach) / (rows + _Z**2)
    return np.stack([np.clip(low, 0, share), np.clip(high, share, 1)], axis=-1)


def mean_interval(mean: np.ndarray, variance: np.ndarray, unseen: np.ndarray) -> np.ndarray:
    """An interval for each non-negative mean with this sampling variance.

    It works on the log scale, as suits a long upper tail. A sample that happens to lack large
    values understates both mean and variance, so the upper end adds about two of them, as
    Wilson's interval does. `unseen` is the part that one would have added to the mean.
    """
    variance, added = variance.clip(0), _Z**2 / 2 * unseen
    low = mean * np.exp(-_Z * np.sqrt(variance) / np.where(mean > 0, mean, 1))
    high = (mean + added) * np.exp(_Z * np.sqrt(variance + added * unseen) / (mean + added))
    return np.stack([low, high], axis=-1)
