"""Keeping users' text inert in a terminal or a spreadsheet."""

import re

# Control characters, line separators, and the marks that reorder text on screen.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA_STARTS = ("=", "+", "-", "@")


def printable(text: str) -> str:
    """One line of text, with every character that a terminal would obey spelled out."""
    return _ACTIVE.sub(lambda match: ascii(match.group())[1:-1], text)


def spreadsheet_text(text: str) -> str:
    """A CSV cell that a spreadsheet shows as text and never runs as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
