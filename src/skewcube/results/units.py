"""The units of a search as they are saved, and whether new rows come from the same ones."""

from collections.abc import Sequence

import numpy as np

from skewcube.columns.groupings import Grouping
from skewcube.engine.unit_guess import Guess
from skewcube.engine.units import Units
from skewcube.errors import OptionError
from skewcube.measures.names import is_array
from skewcube.results.schema import Header, SavedUnits

_SIEVED_UNITS = 1 << 10
_FEW_UNITS = 5


def saved_units(units: Units) -> SavedUnits:
    """The sieve has two bits for each of some units' keys. Four in ten of all other keys pass it
    too, so it tells how far two sets of units overlap, and not that any one unit was there."""
    grouping, keys = units.grouping, units.census.keys[:_SIEVED_UNITS]
    sieve = np.zeros(-(-len(keys) // 4) * 8, np.bool_)
    sieve[keys % len(sieve)] = True
    noun = f"values of {' and '.join(grouping.columns)}"
    saved: SavedUnits = {
        "columns": list(grouping.columns),
        "period": grouping.period,  # type: ignore[typeddict-item]
        "noun": f"{grouping.period}s"
        if grouping.period
        else "units"
        if is_array(grouping.columns[0])
        else noun,
        "count": units.census.count,
        "exact": not units.merged,
        "chosen": units.chosen,
        "sieve": np.packbits(sieve).tobytes().hex(),
        "sieve_top": int(keys[-1]) if len(keys) == _SIEVED_UNITS else 2**32 - 1,
    }
    if grouping.span > 1:
        saved["span"], saved["origin"] = grouping.span, grouping.origin
        saved["noun"] = f"spans of {grouping.span} days"
    if units.clumping is not None:
        saved["clumping"] = dict(units.clumping)
    return saved


def saved_guesses(header: Header, groupings: Sequence[Grouping]) -> list[Guess]:
    """The groupings, with what only a search of every column could learn of them."""
    known = {tuple(own["columns"]): own.get("clumping") for own in header["units"]}
    return [Guess(own, clumping=known.get(own.columns)) for own in groupings]


def saved_groupings(header: Header) -> tuple[Grouping, ...]:
    groupings = tuple(
        Grouping(tuple(own["columns"]), own["period"], own.get("span", 1), own.get("origin", 0))
        for own in header["units"]
    )
    if any(is_array(own.columns[0]) for own in groupings):
        raise OptionError("The search took unit as an array, so give unit= for these rows too.")
    return groupings


def freshness_notes(header: Header, new: Sequence[Units]) -> list[str]:
    """Why new rows may be less evidence than they seem."""
    notes = []
    for saved, units in (
        zip(header["units"], new, strict=True) if len(new) == len(header["units"]) else ()
    ):
        if units.clumping is not None:
            continue  # Nearly all of these units are the baseline's.
        keys, noun = units.census.keys, saved["noun"]
        if (share := _known_share(saved, keys[keys <= saved["sieve_top"]])) > 0:
            part = "They come" if share == 1 else f"About {round(share, 1):.0%} of them come"
            notes.append(
                f"{part} from the same {noun} as the rows that were searched. That is no fresh "
                f"evidence: a fluke of those {noun} would hold again."
            )
        if len(keys) < _FEW_UNITS:
            notes.append(f"They come from too few {noun} ({len(keys)}) to show how those vary.")
    return notes


def _known_share(saved: SavedUnits, keys: np.ndarray) -> float:
    """The share of these units that the search saw, or 0 if chance explains those that pass."""
    sieve = np.unpackbits(np.frombuffer(bytes.fromhex(saved["sieve"]), np.uint8))
    if not len(keys) or (chance := float(sieve.mean())) == 1:
        return 0.0
    passed = float(sieve[keys % len(sieve)].mean())
    if passed - chance < 3 * (chance * (1 - chance) / len(keys)) ** 0.5:
        return 0.0
    return (passed - chance) / (1 - chance)
