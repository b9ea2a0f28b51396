"""Functions with known spectra, for the tests of `goldreich_levin`."""

import numpy as np


def random_terms(seed, n, count, degree, equal=False):
    """`count` random sets of up to `degree` variables, with coefficients near ±1 or exactly ±1."""
    rng = np.random.default_rng(seed)
    terms = {}
    while len(terms) < count:
        chosen = rng.choice(n, rng.integers(1, degree + 1), replace=False)
        size = 1.0 if equal else rng.uniform(0.5, 1.5)
        terms[tuple(sorted(chosen.tolist()))] = size * rng.choice([-1, 1])
    return terms


def polynomial(terms):
    return lambda x: sum(value * x[:, columns].prod(axis=1) for columns, value in terms.items())


class Counted:
    """A function that counts its calls and queries."""

    def __init__(self, f):
        self.f, self.calls, self.queries = f, 0, 0

    def __call__(self, x):
        self.calls += 1
        self.queries += len(x)
        return self.f(x)
