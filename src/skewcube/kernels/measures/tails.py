"""Tails of distributions, in log space.

The binomial and the hypergeometric take a 2 × 2 table: `a` hits and `b` misses in the sample, `c`
hits and `d` misses outside it. For the binomial, `c` and `d` are the chances of a hit and of a
miss. Their tails are exact for whole counts, and run smoothly between those.
"""

from math import erfc, exp, lgamma, log, log1p, pi, sqrt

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
    if n <= 0.0:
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
    if flipped and (a < 1.0 or d < step):
        return 0.0
    if flipped:
        a, b, c, d = b + 1.0, a - 1.0, d - step, c + step
    log_mass = _stirling(a + b) - _stirling(a) - _stirling(b) - log_ratio(a, b, c, d, binomial)
    if not binomial:
        log_mass += _stirling(c + d) + _stirling(a + c) + _stirling(b + d)
        log_mass -= _stirling(c) + _stirling(d) + _stirling(a + b + c + d)
    term = total = 1.0
    while term > 1e-15 * total:
        a, d = a + 1.0, d + step
        term *= max(b, 0.0) * max(c, 0.0) / (a * d)
        b, c = b - 1.0, c - step
        total += term
    log_tail = min(0.0, log_mass + log(total))
    return log1p(-min(exp(log_tail), 1.0 - 1e-16)) if flipped else log_tail


@routine
def log_normal_tail(z: float) -> float:
    """The log of the chance that a standard normal number is `z` or more."""
    if z < 30.0:
        return log(0.5 * erfc(z / sqrt(2.0)))
    return -0.5 * z * z - log((z + 1.0 / z) * sqrt(2.0 * pi))


@routine
def studentised(t: float, skewness: float, freedom: float) -> float:
    """The normal score of a t statistic whose variance came from the same skewed sample.

    A sample that is short of its rare large values understates its variance too. So it is read as
    a Poisson count of that skewness. Wallace's (1959) transformation then allows for the degrees
    of freedom.
    """
    if t <= 0.0 or freedom <= 0.0:
        return 0.0
    t = min(t, 1e100)
    shortfall = max(-t * min(max(skewness, -1.0), 1.0), -0.8)
    if abs(shortfall) > 1e-5:
        t *= sqrt(2.0 * (shortfall - log1p(shortfall))) / abs(shortfall)
    return sqrt(freedom * log1p(t * t / freedom)) * (8.0 * freedom + 1.0) / (8.0 * freedom + 3.0)
