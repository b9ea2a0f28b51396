"""Heavy Fourier coefficients of a function that can be queried."""

from skewcube.errors import InputError, OptionError
from skewcube.fourier.queries.exact import exact_terms
from skewcube.fourier.queries.general import heavy_terms
from skewcube.fourier.queries.oracle import Function, Oracle
from skewcube.fourier.spectrum import Spectrum
from skewcube.runtime.arguments import real, whole
from skewcube.runtime.display import progress_for_people

__all__ = ["goldreich_levin"]

_MOST_VARIABLES = 1 << 16


@progress_for_people()
def goldreich_levin(
    f: Function,
    n: int,
    threshold: float,
    *,
    tolerance: float | None = None,
    bound: float = 1.0,
    sparsity: int | None = None,
    miss_probability: float = 1e-6,
    max_queries: int = 100_000_000,
    seed: int = 0,
) -> Spectrum:
    """List the Fourier coefficients of magnitude `threshold` or more, at any degree (Theorem 14).

    `f` maps an (m, n) integer array of ±1 to m real values. It may be noisy, and its coefficients
    are then those of its mean. The queries grow linearly in n, up to a logarithm.

    An exact fit is tried first, and kept if it agrees with f on enough fresh points. Otherwise
    each coefficient is estimated to within `tolerance` (by default a quarter of the threshold),
    and one that falls short of the threshold by up to twice that may be listed too.

    Args:
        bound: A bound on |f|. It rises to the largest value seen, so state it only for a function
            that is tiny everywhere, or huge on a set too rare to be hit.
        sparsity: A promise that f has at most this many nonzero coefficients. It makes the test
            of an exact fit independent of the threshold.
        miss_probability: The chance that the list breaks these guarantees.
        max_queries: A step that would pass this raises LimitError before it starts.

    >>> spectrum = goldreich_levin(lambda x: x[:, 3] * x[:, 150] - 0.5 * x[:, 7], 200, 0.25)
    >>> {columns: round(value, 9) for columns, value in spectrum.items()}
    {(3, 150): 1.0, (7,): -0.5}
    """
    if not callable(f):
        raise InputError("f must be a function that maps an (m, n) array of ±1 to m values.")
    threshold = real("threshold", threshold)
    if tolerance is not None and real("tolerance", tolerance) >= threshold / 2:
        raise OptionError(f"tolerance must be below half the threshold, {threshold / 2:g}.")
    oracle = Oracle(
        f,
        whole("n", n, 1, _MOST_VARIABLES),
        real("bound", bound),
        whole("max_queries", max_queries, 1),
        real("miss_probability", miss_probability, below=1),
        whole("seed", seed),
    )
    promise = None if sparsity is None else whole("sparsity", sparsity)
    terms = exact_terms(oracle, threshold, tolerance, promise)
    if terms is None:
        terms = heavy_terms(oracle, threshold, tolerance or threshold / 4)
    return terms.spectrum(oracle.n)
