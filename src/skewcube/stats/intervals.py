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

    It is symmetric on the log scale, as suits a long upper tail. Where every value is 0, it
    reaches up to three times `unseen`, the part that one large value would have added.
    """
    factor = np.exp(_Z * np.sqrt(variance.clip(0)) / np.where(mean > 0, mean, 1))
    return np.stack([mean / factor, np.where(mean > 0, mean * factor, 3 * unseen)], axis=-1)
