"""Minimal skewed cubes of a distribution that can be sampled, or also queried (sections 6, 8)."""

from collections.abc import Callable, Iterator
from math import ceil, log

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from skewcube.api import find
from skewcube.errors import InputError, LimitError, OptionError
from skewcube.fourier.bits import as_bits
from skewcube.fourier.bounds import coefficient_samples, term_count
from skewcube.fourier.queries import goldreich_levin
from skewcube.fourier.queries.oracle import Function, read_values
from skewcube.fourier.skew_bounds import list_threshold
from skewcube.options import DIRECTIONS, METHODS, MINIMALITIES
from skewcube.results.result import Findings
from skewcube.runtime.arguments import one_of, real, whole
from skewcube.runtime.arrays import Bits, Floats
from skewcube.runtime.display import progress_for_people
from skewcube.runtime.memory import require_memory
from skewcube.runtime.progress import stage

Sampler = Callable[[int], ArrayLike]

_BATCH_CELLS = 1 << 22


@progress_for_people()
def find_in_distribution(
    sample: Sampler,
    n: int,
    density: Function | None = None,
    *,
    depth: int = 3,
    min_skew: float = 0.5,
    margin: float = 0.5,
    tolerance: float | None = None,
    confidence: float = 0.95,
    minimality: str = "relative",
    direction: str = "both",
    method: str = "auto",
    threads: int | None = None,
    seed: int = 0,
) -> Findings:
    """List the minimal skewed cubes of a distribution on {±1}ⁿ, against uniform (Problem 2).

    With the stated confidence, every such cube is listed, and each skew is within `tolerance` of
    the truth. A cube that misses `min_skew`, or whose parents pass their limit, by up to twice the
    tolerance may be listed too.

    Args:
        sample: Maps a count m to an (m, n) array of fresh independent points, as ±1 or bits.
            Variable i becomes the Boolean column `xi`, which is true for −1.
        density: Maps an (m, n) array of ±1 to 2ⁿ·Pr[x] for each row. With it, the time is
            polynomial in n at any depth, and also in the largest density.
        tolerance: By default a fifth of min_skew · margin. It must be under half of that.

    The other options are those of `find`.

    >>> from skewcube.fourier.constructions import noisy_parity
    >>> psi = noisy_parity(300, [5, 80], noise=0.1)
    >>> findings = find_in_distribution(psi.sample, psi.n, psi.density, confidence=0.999999)
    >>> len(findings), [condition.column for condition in findings[0].conditions]
    (8, ['x5', 'x80', 'x300'])
    """
    if not callable(sample) or not (density is None or callable(density)):
        raise InputError("sample and density must be functions. To search a table, call find.")
    n = whole("n", n, 1)
    depth = min(whole("depth", depth, 1), n)
    threshold = list_threshold(depth, min_skew, margin)
    risk = 1 - real("confidence", confidence, below=1)
    gap = float(min_skew * margin)
    tolerance = gap / 5 if tolerance is None else real("tolerance", tolerance, below=gap / 2)
    one_of("minimality", minimality, MINIMALITIES)
    one_of("direction", direction, DIRECTIONS)
    one_of("method", method, METHODS)
    if minimality == "none" and density is not None:
        raise OptionError("density helps to find minimal cubes only. Drop it, or set minimality.")

    variables = list(range(n))
    if density is not None:
        risk /= 2
        # With no heavy set there is no cube, and any one column gives the empty result.
        variables = _heavy_variables(sample, n, density, depth, threshold, risk, seed) or [0]

    # One sample's skew spans 2^depth, against 2 for a coefficient, and a set has 2^depth cubes.
    cubes = term_count(len(variables), depth) << depth
    count = coefficient_samples(min(tolerance / 2 ** (depth - 1), 0.5), risk, cubes)
    job = f"Holding {count:,} samples of {len(variables):,} variables"
    require_memory(2 * count * len(variables), job, "Raise tolerance, or lower depth.")
    names = [f"x{variable}" for variable in variables]
    batches = _draw(sample, n, count)
    table = pl.concat(pl.from_numpy(bits[:, variables], names, orient="row") for bits in batches)

    # Each test is loosened by the tolerance, so that sampling error loses no cube on the line.
    least_skew = float(min_skew) - tolerance
    findings = find(
        table,
        reference="uniform",
        depth=min(depth, len(variables)),
        min_skew=least_skew,
        margin=(gap - 2 * tolerance) / least_skew,
        alpha=None,
        min_support=0,
        sharpen=False,
        unit=None,
        minimality=minimality,
        direction=direction,
        method=method,
        threads=threads,
        seed=seed,
    )
    notes = [
        f"The rows are samples. With {100 * confidence:.10g}% confidence each skew is within "
        f"{tolerance:g} of the truth, and min_skew and margin were loosened to allow for that."
    ]
    if len(variables) < n:
        notes.append(f"Queries of the density ruled out {n - len(variables):,} of {n:,} variables.")
    return _with_notes(findings, notes)


def _with_notes(findings: Findings, notes: list[str]) -> Findings:
    return Findings(lambda: {**findings.header, "notes": [*findings.notes, *notes]}, findings)


def _draw(sample: Sampler, n: int, count: int) -> Iterator[Bits]:
    advance = stage("Sampling", count)
    step = max(1024, _BATCH_CELLS // n)
    for done in range(0, count, step):
        size = min(step, count - done)
        bits = as_bits(sample(size), "sample(m)")
        if bits.shape != (size, n):
            raise InputError(f"sample({size}) must have shape {(size, n)}, not {bits.shape}.")
        advance(size)
        yield bits


def _heavy_variables(
    sample: Sampler, n: int, density: Function, depth: int, threshold: float, risk: float, seed: int
) -> list[int]:
    """The variables of the heavy sets. They hold every minimal cube, and n does not limit them."""

    def query(signs: NDArray[np.int64]) -> Floats:
        values = read_values(density(signs), len(signs), "density")
        if values.min() < -1e-5:  # A sum that should be 0 may round to just under it.
            raise InputError(f"density must not be negative, but it returned {values.min():g}.")
        return values

    # Uniform queries can miss a narrow peak, and samples cannot. The points denser than all of
    # these samples hold under threshold / 8 of the mass, so capping them moves no coefficient more.
    threshold = min(threshold, 0.5)
    count = ceil(8 * log(2 / risk) / threshold)
    at_samples = np.concatenate([query(np.where(bits, -1, 1)) for bits in _draw(sample, n, count)])
    if at_samples.min() <= 0:
        raise InputError("density is 0 at a sampled point. Both must describe one distribution.")
    peak = float(at_samples.max())
    try:
        heavy = goldreich_levin(
            lambda signs: np.minimum(query(signs), peak),
            n,
            threshold * 7 / 8,
            bound=peak,
            miss_probability=risk / 2,
            seed=seed,
        )
    except LimitError as error:
        raise LimitError(
            f"This takes too many queries, with a density that reaches {peak:.3g}. Leave density "
            f"out to work from samples alone, or raise min_skew or margin."
        ) from error
    if abs(heavy.get((), 0) - 1) > threshold:
        raise InputError("density must be 2^n times the probability, so that its mean is 1.")
    return sorted({variable for chosen in heavy if len(chosen) <= depth for variable in chosen})
