"""Names and values as a printed condition spells them, so that none can be misread."""

import re
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from skewcube.columns.parts import PARTS
from skewcube.runtime.text import printable

Value = bool | int | float | str | date | datetime | time | timedelta

_ESCAPED = r'"(?:[^"\\]|\\.)*"'
# Text in double quotes, or in single ones that cannot be apostrophes.
QUOTED = rf"""(?:{_ESCAPED}|(?<![^\s=<>{{(,])'[^']*'(?![^\s=<>!}}),]))"""

_MISLEADING = r"""^$|^\s|\s$|[<>="{}]|(^|[\s(,])'|(?i:(^|\s)and(\s|$))"""
_MISLEADING_VALUE = re.compile(rf"{_MISLEADING}|,")
_MISLEADING_NAME = re.compile(rf"{_MISLEADING}|!$|^({'|'.join(PARTS)})\(.*\)$")
_ESCAPE = re.compile(r'\\(?:["\\nrt]|x[0-9a-f]{2}|u[0-9a-f]{4})')


def show(value: Value) -> str:
    """A value as people read it. Nothing is rounded, so a printed bound is the exact bound."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    if isinstance(value, str) and (not value or value != value.strip()):
        return f'"{value}"'
    return str(value)


def spelled_value(value: Value) -> str:
    """A value inside a condition."""
    return _guarded(value, _MISLEADING_VALUE) if isinstance(value, str) else show(value)


@lru_cache(4096)
def spelled_name(column: str, part: str | None = None) -> str:
    """A column, or a part of it, inside a condition."""
    name = _guarded(column, _MISLEADING_NAME)
    return name if part is None else f"{part}({name})"


def unquoted(text: str) -> str:
    """The inverse of either spelling. Between single quotes, a backslash is only a backslash."""
    if re.fullmatch(_ESCAPED, text, re.DOTALL):
        return _ESCAPE.sub(lambda found: found[0].encode().decode("unicode_escape"), text[1:-1])
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def _guarded(text: str, misleading: re.Pattern[str]) -> str:
    if printable(text) == text:
        if not misleading.search(text):
            return text
        if "'" not in text and ('"' in text or "\\" in text):
            return f"'{text}'"
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def name_words(name: str) -> list[str]:
    """The words of a column's name, as in userId or user_id."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
