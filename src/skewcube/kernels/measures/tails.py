"""Exact tails of the binomial and hypergeometric distributions, in log space.

Both take a 2 × 2 table: `a` hits and `b` misses in the sample, `c` hits and `d` misses outside
it. For the binomial, `c` and `d` are the chances of a hit and of a miss.
"""

from math import exp, lgamma, log, log1p, pi

from skewcube.kernels.jit import routine


@routine
def divergence(seen: float, expected: float) -> float:
    """One cell's part of a log likelihood ratio. It keeps its precision at any count."""
    if seen <= 0.0:
        return expected
    if seen < 0.5 * expected:
        return seen * log(seen / expected) + expected - seen
    return seen * log1p((seen - expected) / expected) + expected - seen


@routine
def log_ratio(a: float, b: float, c: float, d: float, binomial: bool) -> float:
    """The log likelihood ratio of the table against no difference."""
    inside, outside = a + b, c + d
    if inside <= 0.0 or outside <= 0.0:
        return 0.0
    if binomial:
        return divergence(a, inside * c) + divergence(b, inside * d)
    hit, miss = (a + c) / (inside + outside), (b + d) / (inside + outside)
    within = divergence(a, inside * hit) + divergence(b, inside * miss)
    return within + divergence(c, outside * hit) + divergence(d, outside * miss)


@routine
def _stirling(n: float) -> float:
    """The log of n! / (n / e)^n."""
    if n < 1.0:
        return 0.0
    if n < 30.0:
        return lgamma(n + 1.0) - n * log(n) + n
    square = 1.0 / (n * n)
    return 0.5 * log(2.0 * pi * n) + (1.0 / 12.0 - square * (1.0 / 360.0 - square / 1260.0)) / n


@routine
def log_upper_tail(a: float, b: float, c: float, d: float, binomial: bool) -> float:
    """The log of the chance of `a` hits or more."""
    step = 0.0 if binomial else 1.0
    if a <= 0.0 or d <= 0.0:
        return 0.0
    # The series shrinks only away from the mean, so below the mean take the other tail.
    flipped = a * d < b * c
    if flipped:
        a, b, c, d = b + 1.0, a - 1.0, d - step, c + step
    log_mass = _stirling(a + b) - _stirling(a) - _stirling(b) - log_ratio(a, b, c, d, binomial)
    if not binomial:
        log_mass += _stirling(c + d) + _stirling(a + c) + _stirling(b + d)
        log_mass -= _stirling(c) + _stirling(d) + _stirling(a + b + c + d)
    term = total = 1.0
    while term > 1e-15 * total:
        a, d = a + 1.0, d + step
        term *= (b * c) / (a * d)
        b, c = b - 1.0, c - step
        total += term
    log_tail = min(0.0, log_mass + log(total))
    return log1p(-exp(log_tail)) if flipped else log_tail
