"""The basis that is orthonormal on independent biased bits: products of (x − mean) / deviation.

It spans the same polynomials as the parities do. On biased rows the parities are nearly
parallel, and an iterative solver that works in this basis needs far fewer steps.
"""

import numpy as np

from skewcube.runtime.arrays import Floats, Sets


class BiasedBasis:
    """The change from biased coefficients to those of parities, for every set up to a degree."""

    def __init__(self, sets: Sets, means: Floats) -> None:
        deviations = np.sqrt(1 - means**2)
        # A constant column gets no weight.
        scales = np.divide(1, deviations, out=np.zeros_like(means), where=deviations > 0)
        holders, places = np.nonzero(sets >= 0)
        variables = sets[holders, places]
        rest = np.where(np.arange(sets.shape[1]) == places[:, None], -1, sets[holders])
        parents = np.searchsorted(_keys(sets), _keys(np.sort(rest, axis=1)))
        ends = np.cumsum(np.bincount(variables, minlength=len(means)))
        parts = np.split(np.argsort(variables, kind="stable"), ends[:-1])
        # For each variable: the sets that hold it, and the same sets without it.
        self._steps = [
            (holders[part], parents[part], mean, scale)
            for part, mean, scale in zip(parts, means, scales, strict=True)
        ]

    def to_parities(self, biased: Floats) -> Floats:
        result = np.array(biased, np.float64)
        for holders, parents, mean, scale in self._steps:
            result[holders] *= scale
            result[parents] -= mean * result[holders]
        return result

    def transposed(self, sums: Floats) -> Floats:
        """The transpose of `to_parities`."""
        result = np.array(sums, np.float64)
        for holders, parents, mean, scale in self._steps:
            result[holders] = scale * (result[holders] - mean * result[parents])
        return result


def _keys(sets: Sets) -> np.ndarray:
    """Byte strings that sort as the sets do."""
    return (sets + 1).astype(">u4").view(f"S{4 * sets.shape[1]}")[:, 0]
