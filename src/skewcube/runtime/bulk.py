"""Making hundreds of thousands of small objects quickly."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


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


def once_each[Result](work: Callable[[Any], Result]) -> Callable[[Any], Result]:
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
