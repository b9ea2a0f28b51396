"""The errors that skewcube raises. Each message names the cause and the way out."""

from collections.abc import Iterable
from difflib import get_close_matches


class SkewcubeError(Exception):
    """Base of every error that bad input can cause."""


class InputError(SkewcubeError, ValueError):
    """A table, file or array cannot be used as it is."""


class OptionError(SkewcubeError, ValueError):
    """An option is out of range, or contradicts another."""


class LimitError(SkewcubeError):
    """The job is past a stated limit on size, work or memory."""


class MissingPackageError(SkewcubeError, ImportError):
    """A feature needs an optional package that is not installed."""


def choices(wanted: object, known: Iterable[object], most: int = 20) -> str:
    """End a message about an unknown name with the nearest match and the names that exist."""
    names = [str(name) for name in known]
    recased = [name for name in names if name.casefold() == str(wanted).casefold()]
    close = recased or get_close_matches(str(wanted), names, n=1)
    hint = f"Did you mean {close[0]!r}? " if close else ""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return f"{hint}Choose from: {', '.join(map(repr, names[:most]))}{more}."
