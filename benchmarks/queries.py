"""goldreich_levin beside sparse-transform, on sums of 10 parities of 200 variables.

Both are timed on the same functions, evaluation included. A run is exact when it lists the right
sets, with values within 1e-6. The peer is in benchmarks/requirements/queries.txt.
"""

from functools import cache, partial
from importlib.util import find_spec

import numpy as np
from timing import arguments, once, show

from skewcube.fourier import goldreich_levin

N, TERMS, LOW_DEGREE = 200, 10, 4


class Planted:
    """A random sum of parities, which counts its queries."""

    def __init__(self, seed, degree, equal=False, noise=0.0):
        self.rng = np.random.default_rng(seed)
        self.noise, self.queries, self.terms = noise, 0, {}
        while len(self.terms) < TERMS:
            chosen = self.rng.choice(N, self.rng.integers(1, degree + 1), replace=False)
            size = 1.0 if equal else self.rng.uniform(0.5, 1.5)
            self.terms[tuple(sorted(chosen.tolist()))] = size * self.rng.choice([-1, 1])

    def of_signs(self, x):
        self.queries += len(x)
        values = sum(value * x[:, s].prod(axis=1) for s, value in self.terms.items())
        return values + self.rng.uniform(-self.noise, self.noise, len(x)) if self.noise else values

    def of_bits(self, x):
        self.queries += len(x)
        return sum(value * (1 - 2 * (x[:, s].sum(axis=1) & 1)) for s, value in self.terms.items())

    def matches(self, found):
        allowed = 0.0625 if self.noise else 1e-6
        same_sets = found.keys() == self.terms.keys()
        return same_sets and all(abs(found[s] - self.terms[s]) < allowed for s in found)


def ours(f, seed, threshold=0.25, **options):
    return goldreich_levin(f.of_signs, N, threshold, seed=seed, **options)


@cache
def decoder(degree):
    from sparse_transform.qsft.utils.query import get_bch_decoder

    return get_bch_decoder(N, degree)


def peer(f, seed, bits, degree=None):
    """Three hashes into 2^bits buckets. Told the degree, it reads sets through a BCH code."""
    from sparse_transform.qsft.qsft import transform
    from sparse_transform.qsft.signals.input_signal_subsampled import SubsampledSignal

    np.random.seed(seed)
    shape = {"b": bits, "num_subsample": 3, "num_repeat": 1}
    plan = {
        "query_method": "complex",
        "subsampling_method": "qsft",
        "delays_method_source": "joint-coded" if degree else "identity",
        "delays_method_channel": "identity",
        "t": degree,
    }
    signal = SubsampledSignal(func=f.of_bits, n=N, q=2, query_args=shape | plan)
    source, decode = ("coded", decoder(degree)) if degree else ("identity", None)
    found = transform(signal, source, "identity", source_decoder=decode, **shape)
    return {
        tuple(np.flatnonzero(s).tolist()): value.real
        for s, value in found.items()
        if abs(value) > 1e-6
    }


def measure(method, runs, **kind):
    """Exact runs, mean and most queries, and the median milliseconds."""
    method(Planted(runs, **kind), runs)
    exact, queries, seconds = 0, [], []
    for seed in range(runs):
        f, found = Planted(seed, **kind), {}
        seconds.append(once(lambda f=f, found=found, seed=seed: found.update(method(f, seed))))
        exact += f.matches(found)
        queries.append(f.queries)
    milliseconds = 1000 * float(np.median(seconds))
    return f"{exact} of {runs}", f"{np.mean(queries):,.0f}", f"{max(queries):,}", milliseconds


def main():
    parser = arguments(__doc__)
    parser.add_argument("--runs", type=int, default=100, help="functions of each kind")
    args = parser.parse_args()
    runs = 2 if args.quick else args.runs
    few = max(2, runs // 10)
    kinds = {
        "degree ≤ 4": {"degree": LOW_DEGREE},
        "degree ≤ 4, coefficients ±1": {"degree": LOW_DEGREE, "equal": True},
        "any degree": {"degree": N},
    }
    rows = [(name, "goldreich_levin", *measure(ours, runs, **kind)) for name, kind in kinds.items()]
    for label, options in {
        "threshold=0.05": {"threshold": 0.05},
        "threshold=1e-6, sparsity=10": {"threshold": 1e-6, "sparsity": TERMS},
    }.items():
        result = measure(partial(ours, **options), runs, degree=LOW_DEGREE)
        rows.append(("degree ≤ 4", f"goldreich_levin, {label}", *result))
    noisy = measure(ours, few, degree=N, noise=1.0)
    rows.append(("any degree, noise in ±1", "goldreich_levin", *noisy))

    if find_spec("sparse_transform"):
        for name, kind in kinds.items():
            result = measure(partial(peer, bits=3), runs, **kind)
            rows.append((name, "sparse-transform, 8 buckets", *result))
        result = measure(partial(peer, bits=4), runs, degree=LOW_DEGREE)
        rows.append(("degree ≤ 4", "sparse-transform, 16 buckets", *result))
        result = measure(partial(peer, bits=4, degree=LOW_DEGREE), few, degree=LOW_DEGREE)
        rows.append(("degree ≤ 4", "sparse-transform, 16 buckets, told the degree", *result))
    else:
        print("sparse-transform is not installed, so it is left out.\n")
    show(["Function", "Method", "Exact", "Mean queries", "Most queries", "Median ms"], rows)


if __name__ == "__main__":
    main()
