"""The units of a search: those that were named, or those that the rows bear out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from skewcube.columns.groupings import Grouping
from skewcube.columns.keys import keys_of, number_words
from skewcube.columns.layout import Layout
from skewcube.engine.slots import SHARED_SLOTS, Slots
from skewcube.engine.store import Store
from skewcube.engine.unit_census import KEPT_KEYS, UnitCensus
from skewcube.engine.unit_guess import LEAST_IDS, LEAST_NAMED_ROWS, LEAST_PERIODS, LEAST_ROWS, Guess
from skewcube.errors import InputError
from skewcube.measures.names import quoted_name

# More units than this share slots, unless they are so uneven that weighing each one pays: the
# second number is their mean square size, over their squared mean size.
MOST_APART, _UNEVEN = 1 << 11, 2.5
_MOST_CHOSEN = 4
# A trait is constant in this share of the sampled units, which chance would give once in e^this.
_STEADY, _SURPRISE = 0.95, 15.0
# Among this many units or more, a trait may be constant only in its bin.
_MANY_UNITS = 200


@dataclass(frozen=True)
class Units:
    """One grouping of the encoded rows, whose keys are on `line` of each block's."""

    grouping: Grouping
    line: int
    census: UnitCensus
    chosen: bool  # Whether it was found, not named.
    # Where a few current units are judged by a baseline's: the factor on each column's variance.
    clumping: Mapping[str, float] | None = None

    @cached_property
    def merged(self) -> bool:
        sizes = self.census.rows.astype(np.float64)
        is_uneven = len(sizes) < KEPT_KEYS and np.mean(sizes**2) > _UNEVEN * sizes.mean() ** 2
        return len(sizes) > MOST_APART and not is_uneven

    @cached_property
    def slots(self) -> Slots:
        return Slots(self.line, None if self.merged else self.census.keys)

    def estimate(self, filled: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The units of cubes that fill so many slots, and hold these shares of the rows."""
        if not self.merged:
            return filled
        units = -SHARED_SLOTS * np.log1p(-np.minimum(filled, SHARED_SLOTS - 0.5) / SHARED_SLOTS)
        count = self.census.count
        return np.rint(units.clip(np.where(filled < SHARED_SLOTS, 0, shares * count), count))


def units_of(
    store: Store, layout: Layout, shares: np.ndarray, guesses: Sequence[Guess], chosen: bool
) -> list[Units]:
    """The guesses' keys come first in the blocks. `shares` goes by axis and code."""
    taken = []
    for line, guess in enumerate(guesses):
        axes = _other_axes(layout, guess.grouping) if guess.needs_trait else np.empty(0, np.intp)
        count: Any = partial(UnitCensus.of, line, axes)
        census: Any = store.total(count)
        if not chosen or _is_borne_out(guess, census, store.rows, layout, axes, shares):
            taken.append(Units(guess.grouping, line, census, chosen))
    if chosen:
        taken = sorted(taken, key=lambda own: own.census.count)[:_MOST_CHOSEN]
    return taken


def require_several(units: Sequence[Units]) -> None:
    for own in units:
        if own.census.count == 1:
            raise InputError(
                f"{quoted_name(own.grouping.columns[0], 'Column')} holds one value, so nothing "
                "can be tested across units. Name a column that parts the rows into many."
            )


def _other_axes(layout: Layout, grouping: Grouping) -> np.ndarray:
    others = [own.field.name not in grouping.columns for own in layout.every]
    return np.flatnonzero(np.array(others, np.bool_)[layout.owners])


def _is_borne_out(
    guess: Guess,
    census: UnitCensus,
    rows: int,
    layout: Layout,
    axes: np.ndarray,
    shares: np.ndarray,
) -> bool:
    is_time = guess.is_period or guess.grouping.period is not None
    least_rows = LEAST_ROWS if is_time or guess.needs_trait else LEAST_NAMED_ROWS
    if not (LEAST_PERIODS if is_time else LEAST_IDS) <= census.count <= rows / least_rows:
        return False
    if not guess.needs_trait:
        return True
    sizes = census.rows[: census.lows.shape[1]]
    repeated = sizes > 1
    steady = (census.lows == census.highs) & repeated
    for place in np.flatnonzero(steady.sum(axis=1) >= max(_STEADY * repeated.sum(), 1)):
        axis, codes = axes[place], census.lows[place, steady[place]]
        chance = np.sum((sizes[steady[place]] - 1) * np.log(shares[axis, codes].clip(1e-9)))
        is_coarser = 1 < len(np.unique(codes)) <= 0.7 * len(codes)
        exact = census.count >= _MANY_UNITS or layout.every[layout.owners[axis]].holds_values
        keys = census.keys[: len(repeated)][steady[place]]
        if chance < -_SURPRISE and is_coarser and exact and not _is_band(guess, keys, codes):
            return True
    return False


def _is_band(guess: Guess, keys: np.ndarray, codes: np.ndarray) -> bool:
    """Whether a trait only cuts an amount into ranges, as an age group does."""
    if guess.numbers is None:
        return False
    every = keys_of(number_words(guess.numbers))
    in_order = codes[keys.searchsorted(every[np.isin(every, keys)])]
    return int(np.count_nonzero(in_order[1:] != in_order[:-1])) < len(np.unique(in_order))
