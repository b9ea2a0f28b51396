"""Whether a condition lies on the grid that a saved search went through."""

from collections.abc import Mapping, Sequence
from typing import Any

from skewcube.columns.conditions import (
    Condition,
    Contains,
    Equals,
    Interval,
    Missing,
    part_of,
    subject,
    to_json,
)


def off_grid_reason(condition: Condition, searched: Sequence[Mapping[str, Any]]) -> str | None:
    """Why a search of these columns did not form a condition, or None if it did."""
    key = condition.column, part_of(condition), getattr(condition, "item", None)
    column = next(
        (own for own in searched if (own["column"], own.get("part"), own.get("contains")) == key),
        None,
    )
    if column is None:
        if any(own["column"] == condition.column for own in searched):
            return f"The search did not form {condition}."
        return f"Column {condition.column!r} was not searched."
    if _is_formed(condition, column):
        return None
    cuts = column.get("cuts")
    way = "value by value" if cuts is None else f"in ranges cut at {', '.join(map(str, cuts))}"
    return f"The search did not form {condition}: it took {subject(condition)} {way}."


def _is_formed(condition: Condition, column: Mapping[str, Any]) -> bool:
    cuts, alone = column.get("cuts"), column.get("alone", [])
    if isinstance(condition, Equals):
        return cuts is None or cuts == [1] or to_json(condition.value) in alone
    if not isinstance(condition, Interval):
        return isinstance(condition, Missing | Contains)
    if cuts is None:
        return False
    start, below, last = map(to_json, (condition.start, condition.below, condition.through))
    if condition.part is not None:
        # The outer bins of a part are closed at the first and last value that was seen.
        first, end = column["span"]
        start, below = None if start <= first else start, None if below >= end else below
    # Between whole numbers in a column of floats, `<= 7` ends where `< 8` does.
    ends_at_cut = below in (None, *cuts) or (isinstance(last, int) and last + 1 in cuts)
    return start in (None, *cuts) and ends_at_cut
