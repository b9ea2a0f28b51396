"""Holm's correction for several tests."""

import numpy as np


def holm(log_p: np.ndarray) -> np.ndarray:
    """The adjusted p-values, given the logs of the plain ones."""
    order = np.argsort(log_p, kind="stable")
    raised = log_p[order] + np.log(np.arange(len(log_p), 0, -1))
    return np.exp(np.minimum(np.maximum.accumulate(raised), 0))[np.argsort(order)]
