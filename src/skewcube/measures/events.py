"""Settling which value counts as the event."""

from collections.abc import Collection, Mapping
from typing import Any

from skewcube.columns.fields import Field
from skewcube.columns.spelling import spelled_value
from skewcube.errors import InputError, OptionError, choices
from skewcube.measures.names import quoted_name
from skewcube.runtime.arrays import is_many

_YES = {"1", "1.0", "true", "t", "yes", "y", "positive", "pos"}
_NO = {"0", "0.0", "-1", "-1.0", "false", "f", "no", "n", "negative", "neg"}
# The starts of words for a favourable decision.
_GRANTED = ("accept", "admit", "approv", "grant", "hire", "offer", "promot", "select", "shortlist")
# A value is plainly the rarer below this share.
_RARE = 1 / 3


def as_event(given: Any) -> Any:
    """One value, or a tuple of several."""
    if not is_many(given):
        return given
    if not (values := tuple(sorted(given, key=str) if isinstance(given, set) else given)):
        raise OptionError("event is an empty list. Name one value or more.")
    return values if len(values) > 1 else values[0]


def _word(value: Any) -> str:
    return str(value).strip().lower()


def is_yes(value: Any) -> bool:
    return _word(value) in _YES


def is_yes_or_no(values: Collection[Any]) -> bool:
    return set(map(_word, values)) <= _YES | _NO


def default_event(counts: Mapping[Any, float], prefer_rare: bool = False) -> Any:
    """The event among two values. It does not change as their shares cross a half."""
    granted = [own for own in counts if _word(own).startswith(_GRANTED)]
    if len(granted) == 1:
        return granted[0]
    rarer = min(counts, key=counts.__getitem__)
    if prefer_rare and counts[rarer] < _RARE * sum(counts.values()):
        return rarer

    def rank(value: Any) -> tuple[Any, ...]:
        word = _word(value)
        denied = word in _NO or word.startswith(("no ", "no_", "no-", "not ", "not_", "non"))
        return word in _YES, not denied, value

    return max(counts, key=rank)


def named_event(event: Any, field: Field, known: Collection[Any]) -> Any:
    """The value, or values, of a column that `event` names."""
    if isinstance(event, tuple):
        return as_event(list(dict.fromkeys(named_event(own, field, known) for own in event)))
    try:
        value = field.parse(event)
    except InputError:
        value = None
    for own in known:
        if own == value:
            return own
    others = choices(event, sorted(known, key=str))
    raise InputError(f"The event {event!r} never occurs in {quoted_name(field.name)}. {others}")


def check_event(event: Any, field: Field, seen: Collection[Any]) -> None:
    """Refuse new rows that seem to write a saved event otherwise. They may simply lack it."""
    events = event if isinstance(event, tuple) else [event]
    if event is None or any(field.parse(own) in seen for own in events):
        return
    if len(seen) > 1 or set(map(_word, events)) & set(map(_word, seen)):
        known = choices(events[0], sorted(seen, key=str))
        raise InputError(
            f"The saved event {event!r} never occurs in {quoted_name(field.name)}. {known}"
        )


def event_words(name: str, event: Any) -> str:
    if isinstance(event, tuple):
        return f"{name} in {{{', '.join(map(spelled_value, event))}}}"
    return f"{name} = {spelled_value(event)}"
