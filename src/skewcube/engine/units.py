"""The units of a search: those that were named, or those that the rows bear out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from skewcube.columns.groupings import Grouping
from skewcube.columns.layout import Layout
from skewcube.engine.block import Block
from skewcube.engine.slots import HEAVY_BITS, Slots
from skewcube.engine.store import Store
from skewcube.engine.unit_census import UnitCensus
from skewcube.engine.unit_guess import LEAST_IDS, LEAST_NAMED_ROWS, LEAST_PERIODS, LEAST_ROWS, Guess
from skewcube.errors import InputError
from skewcube.measures.names import quoted_name

# Past the first number, units share the second of slots at random, which are as independent. Only
# those with over `_HEAVY` times the mean of rows stay apart, since they need weights of their own.
MOST_APART, SHARED_SLOTS, _HEAVY = 1 << 11, 1 << 9, 4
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
    heavy: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint32))

    @property
    def merged(self) -> bool:
        return len(self.census.keys) > MOST_APART

    @cached_property
    def slots(self) -> Slots:
        if self.merged:
            return Slots(self.line, self.heavy, SHARED_SLOTS)
        return Slots(self.line, self.census.keys)

    def with_heavy(self, store: Store) -> Units:
        """The same, knowing which units hold many of the rows."""
        if not self.merged or self.clumping is not None:
            return self
        rows = store.total(partial(_rows_by_key, self.line))
        heavy = np.flatnonzero(rows > _HEAVY * store.rows / np.count_nonzero(rows))
        heavy = heavy[np.argsort(-rows[heavy], kind="stable")[: MOST_APART - SHARED_SLOTS]]
        return replace(self, heavy=heavy.astype(np.uint32))


def _rows_by_key(line: int, block: Block) -> np.ndarray:
    return np.bincount(block.keys[line] & ((1 << HEAVY_BITS) - 1), minlength=1 << HEAVY_BITS)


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
    repeated = census.rows > 1
    steady = (census.lows == census.highs) & repeated
    for place in np.flatnonzero(steady.sum(axis=1) >= max(_STEADY * repeated.sum(), 1)):
        axis, codes = axes[place], census.lows[place, steady[place]]
        chance = np.sum((census.rows[steady[place]] - 1) * np.log(shares[axis, codes].clip(1e-9)))
        is_coarser = 1 < len(np.unique(codes)) <= 0.7 * len(codes)
        exact = census.count >= _MANY_UNITS or layout.every[layout.owners[axis]].holds_values
        keys = census.keys[: len(repeated)][steady[place]]
        if chance < -_SURPRISE and is_coarser and exact and not _is_band(guess, keys, codes):
            return True
    return False


def _is_band(guess: Guess, keys: np.ndarray, codes: np.ndarray) -> bool:
    """Whether a trait only cuts the values into ranges, as an age group or a grade does."""
    if (every := guess.in_order) is None:
        return False
    in_order = codes[keys.searchsorted(every[np.isin(every, keys)])]
    return int(np.count_nonzero(in_order[1:] != in_order[:-1])) < len(np.unique(in_order))
