"""The sparse Fourier spectrum that every part of the project returns and takes."""

from skewcube.runtime.arguments import whole


class Spectrum(dict[tuple[int, ...], float]):
    """Fourier coefficients, each under the sorted tuple of its columns.

    >>> spectrum = Spectrum({(0,): 0.5, (1, 2): -0.75})
    >>> spectrum.degree, spectrum.weight
    (2, 0.8125)
    >>> spectrum.largest(1)
    {(1, 2): -0.75}
    """

    @property
    def degree(self) -> int:
        """The size of the largest set listed."""
        return max(map(len, self), default=0)

    @property
    def weight(self) -> float:
        """The sum of the squared coefficients."""
        return float(sum(value * value for value in self.values()))

    def largest(self, count: int | None = None) -> Spectrum:
        """The `count` coefficients of largest magnitude, or all of them, largest first."""
        order = sorted(self.items(), key=lambda item: (-abs(item[1]), len(item[0]), item[0]))
        return Spectrum(order if count is None else order[: whole("count", count)])
