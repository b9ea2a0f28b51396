"""A first run's second core: another process compiles the kernels that a search comes to later.

The two share only the cache. Whatever is not there in time, the search compiles itself.
"""

import gc
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numba import typeof

from skewcube.kernels.count.codes import count_profile, mask_runs
from skewcube.kernels.count.covers import choose_covers, count_covers, sum_out
from skewcube.kernels.count.cube_counts import count_cubes
from skewcube.kernels.count.lattice import next_sets
from skewcube.kernels.count.set_counts import count_nodes, finish_nodes, lay_out
from skewcube.kernels.count.unit_counts import Bands, count_by_slot, mask_by_slot
from skewcube.kernels.count.unit_sums import sum_by_slot
from skewcube.kernels.jit import awaits_saving, before_compiling
from skewcube.kernels.judge.scores import log_p_values, next_lead
from skewcube.kernels.judge.sharpen import best_conditions
from skewcube.kernels.judge.sweep import sweep
from skewcube.kernels.measures.permutation import shuffled_tails
from skewcube.kernels.measures.rule import Rule
from skewcube.kernels.measures.units import weigh_across_units
from skewcube.runtime.forks import fresh_interpreter
from skewcube.runtime.optional import without_scipy
from skewcube.runtime.threads import thread_count

# In the order of need. An argument is a NumPy type, with a colon for each dimension, or a name.
_LATE = [
    (next_sets, "i8: i8: i8 i8 i8: i4::"),
    (choose_covers, "i4:: f8: f8: i8: i8: f8 i8 i8 i4:: i8: i8: i8: b1: f8:"),
    (count_covers, "u1:: u1: none i8 i8: i8 i4:: i4: u4:"),
    (sum_out, "i4: i8: i8 i4:: i8: i8: i8: i4: i4:"),
    (sweep, "rule f8: i8:: i8:: f8:: i8: i8: i8: i8:: i8: b1: i8:"),
    (log_p_values, "rule f8:: f8:: b1: i8: f8:"),
    (mask_by_slot, "u1:: bands i8:: i8: u4:: u1:"),
    (count_by_slot, "bands i8: u4:: i8:: f8::: u4:"),
    (weigh_across_units, "f8::: i8:: i8::: f8:: f8:::: f8:: i8 b1 f8: f8::"),
    (count_cubes, "u1:: u1: none u8: u8: i8:: i4:: i8 i8 f8:: f8: i4: u1:: u8:: u1:"),
    (next_lead, "rule f8:: f8:: f8:: i8: f8: f8: i8: f8:: f8:"),
    (best_conditions, "rule f8: i8 f8 f8::: i8:: f8: f8:: u1::"),
    (mask_runs, "u1:: i8:: u8::"),
    (count_profile, "u1:: u1: none u8: i8: i4::: i4:"),
    # For amounts:
    (count_cubes, "u1:: u1: f8:: u8: u8: i8:: i4:: i8 i8 f8:: f8: i4: u1:: u8:: u1:"),
    (count_profile, "u1:: u1: f8:: u8: i8: f8::: i4:"),
    (sum_by_slot, "bands i8: u4:: i8:: f8::: u4: i8: f8:: u4: i8: f8:"),
    (shuffled_tails, "f8: f8:: i8: f8: f8: f8: f8:"),
    # For short tables:
    (lay_out, "i4:: i8: i8 i8: i8:: i8:"),
    (count_nodes, "u1:: u1: none i8 u8:: i8:: i8:: i4: i8: u4:: u8: i8:: i8: u2:: i8:"),
    (finish_nodes, "i8:: i8:: i4:"),
]


def _example(word: str) -> Any:
    if word == "bands":
        return Bands._make(map(_example, ("i4:", "i8:", "i8:", "u4:")))
    if word in ("rule", "none"):
        return Rule(0, 0, 0, 0, 0, 0) if word == "rule" else None
    return np.zeros((0,) * word.count(":"), word.rstrip(":"))[()]


def late_kernels() -> list[tuple[Any, tuple[Any, ...]]]:
    """Each with its signature."""
    return [
        (kernel, tuple(typeof(_example(word)) for word in words.split())) for kernel, words in _LATE
    ]


def _compile_late() -> None:
    gc.disable()
    without_scipy()
    for kernel, signature in late_kernels():
        kernel.compile(signature)


@contextmanager
def compiling_ahead(threads: int | None) -> Iterator[None]:
    """Start the other process if the enclosed work has to compile, and end it with that work."""
    once = Lock()

    def start() -> None:
        # A program that embeds Python may give its own path as the interpreter's.
        is_python = Path(sys.executable or "").name.startswith("python")
        if not (once.acquire(blocking=False) and is_python and thread_count(threads) > 1):
            return
        if any(awaits_saving(*own) for own in late_kernels()):
            with suppress(OSError):
                streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
                endings.enter_context(process := fresh_interpreter(_compile_late, **streams))
                endings.callback(process.kill)

    with ExitStack() as endings:
        endings.callback(before_compiling.reset, before_compiling.set(start))
        yield
