"""The names of the columns that a question uses, some of which were given as arrays."""

import re
from typing import Any

_ROLES = "target|y_true|y_pred|baseline|treatment|per|expected|counts|weights|unit"
_ARRAY = re.compile(rf"<((?:{_ROLES})(?: [^<>]+)?)>")
_QUOTED_ARRAY = re.compile(rf"(?:[Cc]olumn )?'{_ARRAY.pattern}'")


class Columns(tuple[str, ...]):
    """Several columns' names, where a list would be taken for an array."""

    @classmethod
    def among(cls, given: Any) -> Any:
        """A list of text as names, where it cannot be values. Anything else stays as it is."""
        if not isinstance(given, list | tuple) or {type(own) for own in given} != {str}:
            return given
        return cls(given) if len(given) > 1 else given[0]


def array_name(role: str, place: object = None) -> str:
    """The name of the column that holds an array given in place of a column's name."""
    return f"<{role}>" if place is None else f"<{role} {place}>"


def is_array(name: str) -> bool:
    return bool(_ARRAY.fullmatch(name))


def spoken_name(name: str) -> str:
    """A column's name in a sentence, where an array goes by its role."""
    return name.strip("<>") if is_array(name) else name


def quoted_name(name: str, noun: str = "") -> str:
    """A column in an error message, as "Column 'age'", where an array goes by its role alone."""
    return spoken_name(name) if is_array(name) else f"{noun} {name!r}".lstrip()


def with_spoken_names(message: str) -> str:
    """The same for a message from the code that knows columns only."""
    return _QUOTED_ARRAY.sub(r"\1", message)
