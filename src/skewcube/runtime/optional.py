"""Importing packages that come with an extra."""

import sys
from importlib import import_module
from types import ModuleType

from skewcube.errors import MissingPackageError


def require(module: str, extra: str) -> ModuleType:
    """Import an optional package, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingPackageError(
            f"This needs {module}, which comes with skewcube's '{extra}' extra. "
            f'In the skewcube folder, run: pip install ".[{extra}]"'
        ) from error


def without_scipy() -> None:
    """In a process of our own. Numba would import it before compiling, for linear algebra."""
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]
