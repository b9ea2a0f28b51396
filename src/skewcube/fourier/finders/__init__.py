"""Three ways to find the heavy sets of one size (Problem 3), and the choice among them."""

from collections.abc import Callable
from functools import partial
from math import log

from skewcube.errors import LimitError
from skewcube.fourier.finders import costs, hashing, matmul, scan
from skewcube.fourier.finders.problem import Plan, Problem
from skewcube.runtime.arguments import one_of

_PLANNERS: dict[str, Callable[[Problem], Plan]] = {
    "scan": scan.plan,
    "hashing": hashing.plan,
    "matmul": matmul.plan,
}
_MOST_SETS = 1 << 62
_NOT_WORTH_PLANNING = 5e-3
"""A scan this quick ends before the rounds of hashing could be set up."""


def choose(problem: Problem, method: str = "auto") -> Plan:
    """The plan of the named finder, or the cheaper of scanning and hashing.

    Single columns are always scanned. Matrix products win nowhere, so they run only by name.
    """
    one_of("method", method, ["auto", *_PLANNERS])
    if problem.sets < _MOST_SETS:
        best = _PLANNERS["scan" if method == "auto" or problem.size == 1 else method](problem)
        if method == "auto" and problem.size > 1 and best.seconds > _NOT_WORTH_PLANNING:
            best = min(best, hashing.plan(problem), key=partial(_expected, problem))
        if best.seconds <= costs.LONGEST:
            return best
    other = "" if method == "auto" else ", or use method='auto'"
    raise LimitError(
        f"Searching the sets of {problem.size} among {problem.columns:,} columns for a correlation "
        f"of {problem.threshold:.3g} would take weeks. Ask for smaller sets or a stronger "
        f"correlation, or pass fewer columns{other}."
    )


def _expected(problem: Problem, plan: Plan) -> float:
    """A search for a label's parity ends at its first find: mid-scan, or after a few rounds."""
    if not problem.labelled:
        return plan.seconds
    return plan.seconds / (2 if plan.name == "scan" else log(1 / problem.miss))
