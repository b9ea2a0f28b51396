"""The residuals of given parents, counted block by block."""

from dataclasses import dataclass

import numpy as np

from skewcube.engine.block import Block
from skewcube.kernels.measures.permutation import NODES, spread_residuals


@dataclass(frozen=True)
class Residuals:
    """A request for the arguments of `spread_residuals`."""

    runs: np.ndarray
    cubes: np.ndarray
    parents: np.ndarray
    terms: np.ndarray
    repeats: int

    def count(self, block: Block) -> np.ndarray:
        masses = np.zeros((len(self.cubes), len(NODES)))
        rows = (block.codes, block.events, block.values, self.repeats)
        spread_residuals(*rows, self.runs, self.cubes, self.parents, self.terms, masses)
        return masses
