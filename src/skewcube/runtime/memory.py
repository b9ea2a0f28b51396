"""Refusing a job that cannot fit in memory, before any of it is allocated."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from skewcube.errors import LimitError

_ASSUMED_BYTES = 16 << 30


@cache
def machine_bytes() -> int:
    """The memory of this machine, or of its container if that is less."""
    total = _ASSUMED_BYTES
    with suppress(AttributeError, ValueError, OSError):
        total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(ValueError, OSError):
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


def require_memory(size: int, job: str, way_out: str) -> None:
    """Refuse a `job` that needs more than half of the machine's memory."""
    limit = machine_bytes() // 2
    if size > limit:
        needed = f"{size / 2**30:,.1f} GiB" if size < 1 << 60 else "over a billion GiB"
        raise LimitError(
            f"{job} needs {needed} of memory, and the limit is {limit / 2**30:,.1f} GiB, "
            f"half of this machine's. {way_out}"
        )
