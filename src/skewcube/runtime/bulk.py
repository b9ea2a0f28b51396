"""Making hundreds of thousands of small objects quickly."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

Result = TypeVar("Result")


@contextmanager
def in_bulk() -> Iterator[None]:
    """Hold off the search for cycles, which would go over all the new objects again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def with_deep_stack(work: Callable[..., Result]) -> Callable[..., Result]:
    """`work`, with room for all the frames of its calls in one piece.

    CPython keeps frames in small chunks, and maps and unmaps one whenever a call crosses the end
    of the last. A frame of just over half a megabyte gets a whole one, and leaves the rest free.
    """

    def call(*arguments: Any) -> Result:
        return work(*arguments)

    call.__code__ = call.__code__.replace(co_stacksize=1 << 16)
    return call


def once_each(work: Callable[[Any], Result]) -> Callable[[Any], Result]:
    """`work`, done once for each object. The objects are kept, so that no other takes an id."""
    results: dict[int, Result] = {}
    kept = []

    def remembered(item: Any) -> Result:
        try:
            return results[id(item)]
        except KeyError:
            kept.append(item)
            return results.setdefault(id(item), work(item))

    return remembered
