"""Boolean Fourier analysis.

The functions take ±1 values or bits, where a 0 bit means +1 and a 1 bit means −1.
"""

lazy from skewcube.fourier import bounds, constructions, distributions, families
lazy from skewcube.fourier.functions.function import BooleanFunction
lazy from skewcube.fourier.heavy import heavy_coefficients
lazy from skewcube.fourier.parity import learn_parity
lazy from skewcube.fourier.queries import goldreich_levin
lazy from skewcube.fourier.transform import walsh_hadamard

__all__ = [
    "BooleanFunction",
    "bounds",
    "constructions",
    "distributions",
    "families",
    "goldreich_levin",
    "heavy_coefficients",
    "learn_parity",
    "walsh_hadamard",
]
