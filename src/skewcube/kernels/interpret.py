"""Running the kernels' formulas on NumPy arrays, so that each is written once."""

from functools import cache
from types import FunctionType
from typing import Any

import numpy as np

from skewcube.kernels.jit import Compiled


@cache
def on_arrays(function: Any) -> Compiled:
    """An inline function, run by Python. Sums have their measures on the first axis."""
    return np.errstate(all="ignore")(_plain(function))


@cache
def _plain(function: Any) -> Compiled:
    source = function.py_func
    called = {
        name: _plain(value)
        for name in source.__code__.co_names
        if hasattr(value := source.__globals__.get(name), "py_func")
    }
    return FunctionType(source.__code__, source.__globals__ | called)
