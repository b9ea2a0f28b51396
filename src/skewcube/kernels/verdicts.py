"""The judge's own tests of one skew, for Python to call."""

from skewcube.kernels.jit import kernel
from skewcube.kernels.rule import Rule, is_minimal, is_skewed


@kernel
def skewed_enough(rule: Rule, skew: float) -> bool:
    return is_skewed(rule, skew)


@kernel
def minimal_beside(rule: Rule, skew: float, parent: float) -> bool:
    return is_minimal(rule, skew, parent)
