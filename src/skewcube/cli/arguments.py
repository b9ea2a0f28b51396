"""Flags that several commands share."""

import argparse
import csv
from collections.abc import Iterable
from dataclasses import Field
from typing import Any

from skewcube.cli.reading import add_reading_arguments, read_options
from skewcube.errors import OptionError
from skewcube.measures.names import Columns
from skewcube.options import Options, Resources, RowOptions, declared

# Flags with these names go to the library as they are, and only if they were given.
_QUESTION = (
    *("baseline", "target", "event", "per", "expected", "treatment", "control", "arm"),
    *("y_true", "y_pred", "metric"),
)


def items(text: str) -> list[str]:
    """Names parted by commas. One that holds a comma goes in double quotes."""
    return next(csv.reader([text], skipinitialspace=True)) if "," in text else [text]


class NameList(argparse.Action):
    def __call__(self, _parser: Any, args: Any, values: Any, _flag: Any = None) -> None:
        earlier = getattr(args, self.dest, None) or []
        setattr(args, self.dest, earlier + [name for text in values for name in items(text)])


def _add_options(group: Any, options: Iterable[Field[Any]]) -> None:
    """A flag that is not given leaves no trace, so the library's own default holds."""
    for own in options:
        settings = dict(own.metadata["flag"])
        if (flag := settings.pop("flag", f"--{own.name.replace('_', '-')}")) is None:
            continue
        text = own.metadata["help"].partition("; in Python")[0]
        default: Any = argparse.SUPPRESS
        if settings.pop("many", False):
            settings |= {"nargs": "+", "action": NameList, "metavar": "NAME"}
            default = None if own.default is None else default
        text += "" if own.default is None else f" (default: {own.default})"
        group.add_argument(flag, dest=own.name, default=default, help=text, **settings)


def add_column_arguments(parser: argparse.ArgumentParser, categorical: bool = True) -> Any:
    group = parser.add_argument_group("columns (several names, parted by spaces or commas)")
    names = ("columns", "exclude", "categorical")[: 2 + categorical]
    _add_options(group, (own for own in declared() if own.name in names))
    return group


def add_binning_arguments(parser: argparse.ArgumentParser) -> None:
    group = add_column_arguments(parser)
    _add_options(group, (own for own in declared() if own.name in ("bins", "min_support")))
    group.add_argument(
        "--cuts", action="append", metavar="NAME=A,B", help="your own cuts, as in age=25,45"
    )


def add_search_arguments(parser: argparse.ArgumentParser) -> None:
    add_binning_arguments(parser)
    options = (own for own in declared(Options) if own.name != "min_support")
    _add_options(parser.add_argument_group("search"), options)


def add_row_arguments(parser: argparse.ArgumentParser) -> None:
    _add_options(parser.add_argument_group("rows and resources"), declared(RowOptions, Resources))
    add_reading_arguments(parser)


def add_event_argument(parser: argparse.ArgumentParser, text: str) -> None:
    parser.add_argument("--event", action="append", metavar="VALUE", help=f"{text} (repeatable)")


def add_target_arguments(parser: argparse.ArgumentParser, text: str) -> None:
    add = parser.add_argument
    add("--target", metavar="NAME", help=f"{text}: a column, or a test such as 'status >= 500'")
    add_event_argument(parser, "the target's value to look for")
    add("--per", metavar="NAME", help="divide the target's sum by this column's")


def add_saved_arguments(parser: argparse.ArgumentParser, rows: str) -> None:
    add = parser.add_argument
    add("saved", metavar="SAVED", help="findings, as --format json wrote them")
    add("file", metavar="FILE", help=rows)
    add("--baseline", metavar="FILE", help="a comparison's baseline, or the old model's column")
    add("--target", metavar="NAME", help="the target's column, if it has another name here")
    add("--y-true", metavar="NAME", help="the truth's column, likewise")
    add("--y-pred", action="append", metavar="NAME", help="the prediction's column, likewise")
    add("--per", metavar="NAME", help="the denominator's column, likewise")
    add("--expected", metavar="NAME", help="the forecast's column, likewise")
    add("--treatment", metavar="NAME", help="the column of arms, likewise")


def library_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments that these flags stand for."""
    given = vars(args)
    options = {name: given[name] for name in _QUESTION if given.get(name) is not None}
    for role in options.keys() & {"y_pred", "baseline"}:
        options[role] = Columns.among(options[role])
    for own in declared():
        if own.name in given and not (given[own.name] is own.default is None):
            options[own.name] = given[own.name]
    if options.get("unit") in (["auto"], ["none"]):
        options["unit"] = "auto" if options["unit"] == ["auto"] else None
    bins: dict[str | None, Any] = {} if getattr(args, "bins", None) is None else {None: args.bins}
    for text in getattr(args, "cuts", None) or ():
        name, _, cuts = text.rpartition("=")
        if not name or not cuts:
            raise OptionError(f"--cuts takes a column and its cuts, as in age=25,45, not {text!r}.")
        bins[name] = items(cuts)
    if hasattr(args, "read_format"):
        options["read"] = read_options(args)
    return options | ({"bins": bins} if bins else {})
