"""Quantities estimated from uniform samples, with intervals from the lecture's Lemma 1."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skewcube.errors import LimitError
from skewcube.fourier.bits import pack_columns
from skewcube.fourier.bounds import coefficient_samples, term_count
from skewcube.fourier.functions.forms import Form
from skewcube.fourier.functions.quantities import Degree, Quantities, exact_array
from skewcube.fourier.learner.terms import low_degree_sets, parity_sums, set_sizes
from skewcube.runtime.arrays import Bits, Floats, Sets
from skewcube.runtime.display import progress_for_people
from skewcube.runtime.progress import stage

_BLOCK_CELLS = 1 << 22
_MOST_CELLS = 10**11
_MOST_POPCOUNT_ROWS = 10**14
_DEFAULT_SETS = 50_000
_NOISE_RATES = 16


def random_inputs(rng: np.random.Generator, rows: int, n: int) -> Bits:
    """Uniform inputs, with each column contiguous."""
    octets = rng.integers(0, 256, (n, -(-rows // 8)), np.uint8)
    return np.unpackbits(octets, axis=1, count=rows).view(bool).T


def add_noise(rng: np.random.Generator, inputs: Bits, epsilon: float) -> Bits:
    """The noise operator of Definition 3: flip each bit with chance `epsilon`."""
    return inputs ^ (rng.random(inputs.shape[::-1]) < epsilon).T


@dataclass(frozen=True)
class Sampler:
    """Every value of one answer is within `accuracy`, with chance `confidence`."""

    accuracy: float = 0.01
    confidence: float = 0.95
    seed: int = 0

    def coefficients(self, form: Form, sets: Sets) -> Quantities:
        samples = self._samples(len(sets))
        return self._estimate(self._parity_sums(form, sets, samples) / samples, samples, -1)

    @progress_for_people()
    def inner_product(self, form: Form, other: Form) -> Quantities:
        samples = self._samples(1)
        blocks = self._blocks(form.n, samples, calls=2)
        apart = sum(np.count_nonzero(form.evaluate(x) ^ other.evaluate(x)) for x, _ in blocks)
        return self._estimate([1 - 2 * apart / samples], samples, -1)

    @progress_for_people()
    def influences(self, form: Form) -> Quantities:
        samples = self._samples(form.n, span=1)
        changes = np.zeros(form.n)
        for inputs, _ in self._blocks(form.n, samples, calls=form.n + 1):
            values = form.evaluate(inputs).copy()
            for variable, column in enumerate(inputs.T):
                column ^= True
                changes[variable] += np.count_nonzero(form.evaluate(inputs) ^ values)
                column ^= True
        return self._estimate(changes / samples, samples, 0)

    @progress_for_people()
    def noise_sensitivity(self, form: Form, rates: Floats) -> Quantities:
        samples = self._samples(len(rates), span=1)
        changes = np.zeros(len(rates))
        for inputs, rng in self._blocks(form.n, samples, calls=len(rates) + 1):
            values = form.evaluate(inputs)
            for place, rate in enumerate(rates):
                changes[place] += np.count_nonzero(
                    form.evaluate(add_noise(rng, inputs, rate)) ^ values
                )
        return self._estimate(changes / samples, samples, 0)

    @progress_for_people()
    def smoothed(self, form: Form, points: Bits, epsilon: float) -> Quantities:
        samples = self._samples(len(points))
        minus = np.zeros(len(points))
        for inputs, rng in self._blocks(form.n, samples, calls=len(points)):
            flips = add_noise(rng, np.zeros_like(inputs), epsilon)
            minus += [np.count_nonzero(form.evaluate(flips ^ point)) for point in points]
        return self._estimate(1 - 2 * minus / samples, samples, -1)

    def weights(self, form: Form, degree: int | None) -> Quantities:
        """Weights up to `degree`, from the products of parities over pairs of different samples.

        These are unbiased, and with m samples and N sets their variances add up to at most
        4/m + 2N/(m(m − 1)). Chebyshev's inequality then bounds the length of the vector of errors.
        """
        if degree is None:
            degree = 1
            while degree < form.n and term_count(form.n, degree + 1) <= _DEFAULT_SETS:
                degree += 1
        sets = low_degree_sets(form.n, degree)
        self._require_work(form.n, self._samples(1))
        variance = (1 - self.confidence) * self.accuracy**2
        samples = 1 + ceil((2 + sqrt(4 + 2 * len(sets) * variance)) / variance)
        sums = self._parity_sums(form, sets, samples).astype(np.float64)
        squares = (sums * sums - samples) / (samples * (samples - 1.0))
        return self._estimate(np.bincount(set_sizes(sets), squares).clip(0, 1), samples, 0)

    def concentration_degree(self, form: Form, epsilon: float) -> Degree:
        """The least degree that is shown to be enough, and the least that is not ruled out.

        Weights bound the tail at low degrees. Above them, with ρ = 1 − 2·rate, twice the noise
        sensitivity lies between tail·(1 − ρ^(d+1)) and 1 − ρ^d·(1 − tail).
        """
        half = replace(self, confidence=(1 + self.confidence) / 2)
        rates = np.geomspace(1 / (4 * form.n + 4), 0.45, _NOISE_RATES)
        sensitivity, weights = half.noise_sensitivity(form, rates), half.weights(form, None)
        degrees = np.arange(form.n + 1)
        enough, too_few = degrees == form.n, np.zeros(form.n + 1, bool)
        for rho, low, high in zip(1 - 2 * rates, *sensitivity.interval, strict=True):
            enough |= 2 * high <= epsilon * (1 - rho ** (degrees + 1))
            too_few |= 2 * low > 1 - rho**degrees * (1 - epsilon)
        tails = 1 - np.cumsum(np.asarray(weights))
        margins = self.accuracy * np.sqrt(degrees[: len(tails)] + 1)
        enough[: len(tails)] |= tails + margins <= epsilon
        too_few[: len(tails)] |= tails - margins > epsilon
        high = int(enough.argmax())
        low = min(high, int(np.flatnonzero(too_few).max(initial=-1)) + 1)
        samples = weights.samples + sensitivity.samples
        return Degree(high).within(low, high, samples, self.confidence)

    def _samples(self, count: int, span: int = 2) -> int:
        """Lemma 1 for `count` means of values that lie `span` apart."""
        return coefficient_samples(self.accuracy * 2 / span, 1 - self.confidence, max(1, count))

    def _estimate(self, values: Any, samples: int, least: float) -> Quantities:
        low, high = (np.clip(np.add(values, side * self.accuracy), least, 1) for side in (-1, 1))
        return exact_array(values).within(low, high, samples, self.confidence)

    @progress_for_people()
    def _parity_sums(self, form: Form, sets: Sets, samples: int) -> NDArray[np.int64]:
        if samples * len(sets) > _MOST_POPCOUNT_ROWS:
            raise LimitError(
                f"{len(sets):,} coefficients on {samples:,} samples are too much work. "
                "Lower the degree, or loosen the accuracy with .estimated(accuracy=...)."
            )
        sums = np.zeros(len(sets), np.int64)
        for inputs, _ in self._blocks(form.n, samples, calls=1):
            label = pack_columns(form.evaluate(inputs)[:, None])[0]
            sums += parity_sums(pack_columns(inputs), len(inputs), sets, label)
        return sums

    def _require_work(self, cells: int, samples: int) -> None:
        if max(cells, 1) * samples > _MOST_CELLS:
            raise LimitError(
                f"An estimate within {self.accuracy:g} needs over {_MOST_CELLS:.0e} input bits, "
                "which is the limit. Loosen the accuracy with .estimated(accuracy=...)."
            )

    def _blocks(
        self, n: int, samples: int, calls: int
    ) -> Iterator[tuple[Bits, np.random.Generator]]:
        """Blocks of uniform inputs, on each of which the function is called `calls` times."""
        self._require_work(n * calls, samples)
        rng = np.random.default_rng(self.seed)
        step = _BLOCK_CELLS // max(n, 1)
        advance = stage("Sampling", samples)
        for start in range(0, samples, step):
            rows = min(step, samples - start)
            yield random_inputs(rng, rows, n), rng
            advance(rows)
