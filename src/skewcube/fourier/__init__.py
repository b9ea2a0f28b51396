"""Boolean Fourier analysis.

The functions take ±1 values or bits, where a 0 bit means +1 and a 1 bit means −1.
"""

from typing import TYPE_CHECKING

from skewcube.runtime.lazy import lazy_names

if TYPE_CHECKING:
    from skewcube.fourier import bounds, constructions, distributions, families
    from skewcube.fourier.functions.function import BooleanFunction
    from skewcube.fourier.heavy import heavy_coefficients
    from skewcube.fourier.parity import learn_parity
    from skewcube.fourier.queries import goldreich_levin
    from skewcube.fourier.transform import walsh_hadamard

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

# Names load on first use, so that importing one submodule loads no other.
_HOMES = {
    "BooleanFunction": "functions.function",
    "goldreich_levin": "queries",
    "heavy_coefficients": "heavy",
    "learn_parity": "parity",
    "walsh_hadamard": "transform",
}
__getattr__, __dir__ = lazy_names(__name__, __all__, _HOMES)
