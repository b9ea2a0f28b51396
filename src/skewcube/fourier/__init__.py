"""Boolean Fourier analysis.

The functions take ±1 values or bits, where a 0 bit means +1 and a 1 bit means −1.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skewcube.fourier import bounds, constructions, distributions, families
    from skewcube.fourier.functions.function import BooleanFunction
    from skewcube.fourier.heavy import heavy_coefficients
    from skewcube.fourier.parity import learn_parity
    from skewcube.fourier.queries import goldreich_levin
    from skewcube.fourier.spectrum import Spectrum
    from skewcube.fourier.transform import walsh_hadamard

__all__ = [
    "BooleanFunction",
    "Spectrum",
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
    "Spectrum": "spectrum",
    "goldreich_levin": "queries",
    "heavy_coefficients": "heavy",
    "learn_parity": "parity",
    "walsh_hadamard": "transform",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name not in _HOMES:
        return import_module(f"{__name__}.{name}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
