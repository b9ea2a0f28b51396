"""Applying the flags that name columns, for the commands that choose their own."""

import argparse

from skewcube.errors import OptionError, choices


def require_columns(flag: str, given: list[str], names: list[str]) -> list[str]:
    """The columns `given` to a flag, all of which must be among the table's `names`."""
    for name in given:
        if name not in names:
            raise OptionError(f"{flag} names no column {name!r}. {choices(name, names)}")
    return given


def chosen_columns(args: argparse.Namespace, names: list[str], apart: str) -> list[str]:
    """What --columns and --exclude leave, in order, without the column that flag `apart` names."""
    single = getattr(args, apart.removeprefix("--"))
    unused = require_columns(apart, [] if single is None else [single], names)
    unused += require_columns("--exclude", args.exclude or [], names)
    kept = set(require_columns("--columns", args.columns or names, names)).difference(unused)
    return [name for name in names if name in kept]
