"""How kernels are compiled and cached."""

import inspect
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, NullCache

from skewcube.runtime.progress import listener

Compiled = Callable[..., Any]

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def _source_digest(name: str) -> str:
    """A digest of a kernel module and of the kernel modules that it draws on."""
    module = import_module(name)
    homes = {getattr(inspect.getmodule(value), "__name__", "") for value in vars(module).values()}
    used = sorted(home for home in homes - {name} if home.startswith(f"{__package__}."))
    own = Path(inspect.getfile(module)).read_bytes()
    return sha256(own + "".join(map(_source_digest, used)).encode()).hexdigest()


class _KernelCache(FunctionCache):
    """Numba's cache looks at a kernel's own file only, so a changed callee would go unseen."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), _source_digest(self._py_func.__module__)

    def load_overload(self, signature: Any, context: Any) -> Any:
        compiled = super().load_overload(signature, context)
        if compiled is None:
            listener().compiling()
        return compiled


class _NoCache(NullCache):
    """Where no folder is writable, each process compiles."""

    def load_overload(self, _signature: Any, _context: Any) -> None:
        listener().compiling()


def kernel(function: Compiled) -> Compiled:
    """Compile a function that Python calls. It releases the GIL and is cached on disk.

    Kernels allocate nothing: callers pass outputs and scratch space. That drops reference
    counting from the loops, and shortens compilation.
    """
    compiled = numba.njit(function, _nrt=False, **_OPTIONS)
    try:
        compiled._cache = _KernelCache(function)
    except RuntimeError:
        compiled._cache = _NoCache()
    return compiled


def _callee(function: Compiled, **options: bool) -> Compiled:
    compiled = numba.njit(function, _nrt=False, no_cpython_wrapper=True, **_OPTIONS, **options)
    template = compiled.get_call_template
    # Left alone, Numba compiles a callee again for each constant that it is called with.
    compiled.get_call_template = lambda args, kws: template(
        tuple(map(numba.types.unliteral, args)), kws
    )
    return compiled


def routine(function: Compiled) -> Compiled:
    """Compile a function that only kernels call."""
    return _callee(function)


def inline(function: Compiled) -> Compiled:
    """Compile a small function that only kernels call, and paste it into each caller."""
    return _callee(function, forceinline=True)
