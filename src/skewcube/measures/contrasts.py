"""Trials as gaps between two groups of rows, in the form that the test across units takes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from skewcube.kernels.measures.units import ANCHOR
from skewcube.measures.trials import Trials


class Contrasts(NamedTuple):
    """See `kernels.measures.units`, which names the terms."""

    trials: np.ndarray  # The trial that each belongs to.
    cubes: np.ndarray  # By contrast, cube and position.
    forms: np.ndarray  # By contrast, array, cube and place.
    terms: np.ndarray
    borrowed: np.ndarray  # Whether only its factor on the variance bears on the trial.

    @classmethod
    def of(
        cls,
        trials: np.ndarray,
        cubes: Sequence[np.ndarray],
        forms: Any,
        terms: Sequence[Any],
        borrowed: bool = False,
        apart: bool = False,
    ) -> Contrasts:
        count = len(trials)
        forms = np.broadcast_to(forms, (count, *np.shape(forms)[-3:]))
        each = np.column_stack([np.broadcast_to(own, count) for own in (*terms, apart)])
        return cls(trials, np.stack(cubes, axis=1), forms, each, np.full(count, borrowed))

    def take(self, chosen: Any) -> Contrasts:
        return Contrasts(*(own[chosen] for own in self))

    @classmethod
    def join(cls, parts: Sequence[Contrasts]) -> Contrasts:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def against_rest(base: Any, hits: Any) -> np.ndarray:
    """The forms for a cube and its parent, whose base and hits are these multiples of sums."""
    own = np.stack(np.broadcast_arrays(np.asarray(base, float), hits), axis=-2)
    inside, rest = np.stack([own, 0 * own], axis=-2), np.stack([-own, own], axis=-2)
    return np.concatenate([inside, rest], axis=-3)


def anchored(trials: Trials, forms: np.ndarray, terms: Sequence[Any], anchor: float) -> Contrasts:
    """Each cube against the rest of its parent, and inside the whole table against `anchor` too."""
    first = Contrasts.of(np.arange(len(trials.signs)), trials[:2], forms, terms)
    second = first.take(trials.wholes)
    second.terms[:, ANCHOR] = anchor
    return Contrasts.join([first, second])


def binary_terms(signs: Any, anchor: Any, row: Any) -> list[Any]:
    """The terms where each row is a hit or not, so that the rates give the variances."""
    return [signs, anchor, np.nan, np.nan, np.nan, row]
