"""The Walsh-Hadamard transform, the analysis of majority, and the low-degree learner.

Needs: pip install -r benchmarks/requirements/boolean.txt
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from fht_cpu import fht
from timing import arguments, best, once, show

from skewcube import BooleanFunction, LowDegreeClassifier, LowDegreeRegressor
from skewcube.fourier import families, walsh_hadamard

HEADER = ["skewcube, ms", "peer, ms", "times as fast"]


def beside(ours: float, peer: float) -> list[float]:
    return [1000 * ours, 1000 * peer, peer / ours]


def best_in_place(transform: Callable, values: np.ndarray, buffer: np.ndarray) -> float:
    """Refill the buffer off the clock, so that repeated transforms cannot overflow it."""
    times = []
    for _ in range(12):
        buffer[...] = values
        times.append(once(lambda: transform(buffer)))
    return min(times[1:])


def transforms(small: int, large: int) -> None:
    rng = np.random.default_rng(0)
    rows = []
    for shape in [(1 << small,), (1 << large,), (1 << (small - 8), 1 << 10)]:
        for dtype in (np.float64, np.float32):
            values = rng.integers(-3, 4, shape).astype(dtype)
            # This result starts on a cache line, which suits both sides.
            buffer = walsh_hadamard(values)
            assert np.array_equal(buffer, fht(values, inplace=False))
            name = f"{' x '.join(f'2^{size.bit_length() - 1}' for size in shape)} {values.dtype}"
            peer = best_in_place(fht, values, buffer)
            for label, threads in (("in place", None), ("in place, one thread", 1)):
                ours = partial(walsh_hadamard, inplace=True, threads=threads)
                rows.append(
                    [f"{name}, {label}", *beside(best_in_place(ours, values, buffer), peer)]
                )
            ours, peer = partial(walsh_hadamard, values), partial(fht, values, inplace=False)
            rows.append([f"{name}, to a new array", *beside(best(ours, 0.4), best(peer, 0.4))])

    signs = rng.choice(np.array([-1, 1], np.int8), 1 << large)
    floats = signs.astype(np.float32)
    assert np.array_equal(walsh_hadamard(signs), fht(floats, inplace=False))
    peer = best_in_place(fht, floats, walsh_hadamard(floats))
    for table in (signs, signs < 0):
        name = f"2^{large} truth table of {table.dtype} to a new array; peer in place on float32"
        rows.append([name, *beside(best(partial(walsh_hadamard, table)), peer)])
    show(["Transform (peer: fht_cpu)", *HEADER], rows)


def majority(n: int) -> None:
    table = families.majority(n).truth_table()

    def ours() -> tuple:
        f = BooleanFunction.from_truth_table(table)
        return f.coefficients(), f.noise_sensitivity(0.1), f.influences()

    def peer() -> tuple:
        coefficients = fht(table.astype(np.float32))
        coefficients /= len(table)
        squares = np.square(coefficients, dtype=np.float64)
        weights = np.bincount(np.bitwise_count(np.arange(len(table), dtype=np.uint32)), squares)
        influences = []
        while len(squares) > 1:
            low, high = squares.reshape(2, -1)
            influences.insert(0, high.sum())
            squares = np.add(low, high, out=low)
        return coefficients, weights @ (1 - 0.8 ** np.arange(n + 1)) / 2, influences

    assert all(np.allclose(mine, theirs) for mine, theirs in zip(ours(), peer(), strict=True))
    name = f"majority of {n} from its truth table: coefficients, noise sensitivity, influences"
    show(["Analysis (peer: fht_cpu and NumPy)", *HEADER], [[name, *beside(best(ours), best(peer))]])


def numpy_fit(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Degree 3 by float32 matrix products, each over only the later columns."""
    columns, labels = np.array(X.T, np.float32, order="C"), y.astype(np.float32)
    pairs, triples = [], []
    for first in range(len(columns) - 1):
        later, signed = columns[first + 1 :], columns[first] * labels
        pairs.append(later @ signed)
        triples.append(((later * signed) @ later.T)[np.triu_indices(len(later), 1)])
    return np.concatenate([[labels.sum()], columns @ labels, *pairs, *triples]) / len(y)


def learner(n: int, samples: int) -> None:
    f = BooleanFunction.from_halfspace(np.random.default_rng(0).normal(size=n))
    X, y = f.sample(samples)
    model = LowDegreeClassifier(3).fit(X, y)
    assert model.method_ == "fourier" and np.allclose(model.coef_, numpy_fit(X, y))
    peer = best(lambda: numpy_fit(X, y), 2)
    floats = X.astype(np.float64)
    jobs = {
        "fit, with its tests of uniformity": lambda: LowDegreeClassifier(3).fit(X, y),
        "fit, from float64": lambda: LowDegreeClassifier(3).fit(floats, y),
        'fit, method="fourier"': lambda: LowDegreeClassifier(3, method="fourier").fit(X, y),
        "fit of the regressor": lambda: LowDegreeRegressor(3).fit(X, y),
        "predict": lambda: model.predict(X),
    }
    title = f"Learner, n={n}, degree 3, {samples:,} rows (peer: the NumPy fit)"
    show([title, *HEADER], [[name, *beside(best(job), peer)] for name, job in jobs.items()])


if __name__ == "__main__":
    quick = arguments(__doc__).parse_args().quick
    transforms(*((10, 12) if quick else (20, 24)))
    majority(9 if quick else 21)
    learner(*((8, 2000) if quick else (64, 50_000)))
