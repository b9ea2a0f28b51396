"""How kernels are compiled and cached."""

import inspect
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from glob import escape
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any

import numba

from skewcube.errors import InputError, MissingPackageError, OptionError
from skewcube.runtime.files import write_whole
from skewcube.runtime.progress import listener


@contextmanager
def _private_names() -> Iterator[None]:
    try:
        yield
    except (ImportError, AttributeError) as error:
        raise MissingPackageError(
            f"skewcube does not work with Numba {numba.__version__}: {error}. "
            "Install skewcube again, which brings a version that it supports."
        ) from error


with _private_names():
    from numba.core.caching import CompileResultCacheImpl, NullCache
    from numba.core.runtime import rtsys
    from numba.core.serialize import dumps

    from skewcube.kernels.pipeline import Compiler
    from skewcube.kernels.pipeline import Whole as Whole
    from skewcube.kernels.pipeline import passed_whole as passed_whole

if numba.config.DISABLE_JIT:
    raise OptionError("skewcube's kernels run only when compiled. Unset NUMBA_DISABLE_JIT.")

Compiled = Callable[..., Any]
before_compiling: ContextVar[Callable[[], None]] = ContextVar("before", default=lambda: None)

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": False,  # Unless it is said, a callee takes it from its first caller.
    "debug": False,  # Whatever NUMBA_DEBUGINFO says: `pipeline` lowers without it.
    "no_cfunc_wrapper": True,
    "pipeline_class": Compiler,
}


@cache
def _source_digest(name: str) -> str:
    """A digest of a kernel module and of the kernel modules that it draws on."""
    module = import_module(name)
    homes = {getattr(inspect.getmodule(value), "__name__", "") for value in vars(module).values()}
    used = sorted(home for home in homes - {name} if home.startswith(f"{__package__}."))
    own = Path(inspect.getfile(module)).read_bytes()
    return sha256(own + "".join(map(_source_digest, used)).encode()).hexdigest()


class _KernelCache(NullCache):
    """A file for each signature, named by all that its code depends on, with a checksum.

    Numba's own cache overlooks a changed callee, and numbers its files, so that two processes can
    take one number for different signatures. Here a file that cannot be used is compiled again.
    """

    def __init__(self, function: Compiled) -> None:
        self._module, self._stem = function.__module__, None
        with suppress(RuntimeError):  # No folder is writable.
            impl = CompileResultCacheImpl(function)
            self._reduce, self._rebuild = impl.reduce, impl.rebuild
            self._stem = Path(impl.locator.get_cache_path(), impl.filename_base)

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # All that loading needs, of the much that Numba imports.
        with suppress(OSError):
            content = self._path(signature, context.codegen()).read_bytes() if self._stem else b""
            if content[:32] == sha256(content[32:]).digest():
                return self._rebuild(context, pickle.loads(content[32:]))
        listener().compiling()
        before_compiling.get()()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._stem is None or compiled.library.has_dynamic_globals:
            return
        path, content = self._path(signature, compiled.codegen), dumps(self._reduce(compiled))
        with suppress(OSError, InputError):
            write_whole(path, sha256(content).digest() + content)
            for other in path.parent.glob(f"{escape(self._stem.name)}.*.kernel"):
                if other.suffixes[-3] != path.suffixes[-3]:  # Of older source.
                    other.unlink()

    def _path(self, signature: Any, codegen: Any) -> Path:
        key = sha256(repr((signature, codegen.magic_tuple(), numba.__version__)).encode())
        return Path(
            f"{self._stem}.{_source_digest(self._module)[:16]}.{key.hexdigest()[:24]}.kernel"
        )


def awaits_saving(compiled: Any, signature: Any) -> bool:
    """Whether the cache lacks a kernel, and could take it."""
    own, codegen = compiled._cache, compiled.targetctx.codegen()
    return own._stem is not None and not own._path(signature, codegen).exists()


def kernel(function: Compiled) -> Compiled:
    """Compile a function that Python calls. It releases the GIL and is cached on disk.

    Kernels allocate nothing: callers pass outputs and scratch space. That drops reference
    counting from the loops, and shortens compilation.
    """
    compiled = numba.njit(function, _nrt=False, **_OPTIONS)
    with _private_names():
        compiled._cache = _KernelCache(function)
    return compiled


def _callee(function: Compiled, **options: Any) -> Compiled:
    compiled = numba.njit(function, _nrt=False, no_cpython_wrapper=True, **_OPTIONS | options)
    with _private_names():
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


def fused(function: Compiled) -> Compiled:
    """As `inline`, and a product and a sum may be one step. Processors then differ in last bits."""
    return _callee(function, forceinline=True, fastmath={"contract"})
