"""Flags that several commands share."""

import argparse
import csv
from typing import Any

from skewcube.cli.reading import add_reading_arguments, read_options
from skewcube.errors import OptionError

# Flags with these names go to the library as they are, and only if they were given.
_PASSED = (
    *("columns", "exclude", "categorical", "counts", "weights", "threads", "memory_limit"),
    *("depth", "min_skew", "margin", "alpha", "min_support", "minimality", "direction"),
    *("method", "seed", "time_limit", "client"),
    *("baseline", "target", "event", "y_true", "y_pred", "metric"),
)


def _items(text: str) -> list[str]:
    """Names parted by commas. One that holds a comma goes in double quotes."""
    return next(csv.reader([text], skipinitialspace=True)) if "," in text else [text]


class _Names(argparse.Action):
    def __call__(self, _parser: Any, args: Any, values: Any, _flag: Any = None) -> None:
        earlier = getattr(args, self.dest, None) or []
        setattr(args, self.dest, earlier + [name for text in values for name in _items(text)])


def add_column_arguments(parser: argparse.ArgumentParser, categorical: bool = True) -> Any:
    group = parser.add_argument_group("columns (several names, parted by spaces or commas)")
    flags = {"--columns": "use only these", "--exclude": "leave these out"}
    if categorical:
        flags["--categorical"] = "take these numbers as codes, value by value"
    for flag, text in flags.items():
        group.add_argument(flag, nargs="+", action=_Names, metavar="NAME", help=text)
    return group


def add_binning_arguments(parser: argparse.ArgumentParser) -> None:
    add = add_column_arguments(parser).add_argument
    add("--bins", type=int, metavar="N", help="most bins for numbers and dates (default: 8)")
    add("--cuts", action="append", metavar="NAME=A,B", help="your own cuts, as in age=25,45")
    add(
        "--min-support",
        type=float,
        metavar="SHARE",
        help="least share of the rows (default: 0.001)",
    )


def _alpha(text: str) -> float | str:
    return "none" if text.lower() == "none" else float(text)


_alpha.__name__ = "alpha"  # argparse names the type in its message.


def add_search_arguments(parser: argparse.ArgumentParser) -> None:
    add_binning_arguments(parser)
    add = parser.add_argument_group("search").add_argument
    add("--depth", type=int, metavar="N", help="most conditions in a subgroup (default: 3)")
    add("--min-skew", type=float, metavar="X", help="least |observed/expected - 1| (default: 0.2)")
    add(
        "--margin",
        type=float,
        metavar="X",
        help="share of its skew that no parent may explain (default: 0.2)",
    )
    add(
        "--alpha",
        type=_alpha,
        metavar="P",
        help="most chance of any false finding, or 'none' (default: 0.05)",
    )
    add("--minimality", choices=["relative", "fixed", "none"], help="default: relative")
    add("--direction", choices=["both", "higher", "lower"], help="default: both")
    add("--method", choices=["auto", "exhaustive", "fourier"], help="default: auto")
    add("--seed", type=int, metavar="N", help="for random sampling (default: 0)")
    add("--time-limit", type=float, metavar="SECONDS", help="stop then, with the depths finished")


def add_row_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("rows and resources").add_argument
    add("--counts", metavar="NAME", help="column that says how many times each row occurs")
    add("--weights", metavar="NAME", help="column of survey weights")
    add("--threads", type=int, metavar="N", help="most threads to use (default: every core)")
    add("--memory-limit", metavar="SIZE", help="for encoded rows, such as 2GB; the rest go to disk")
    add("--scheduler", dest="client", metavar="ADDRESS", help="run on this Dask scheduler")
    add_reading_arguments(parser)


def add_saved_arguments(parser: argparse.ArgumentParser, rows: str) -> None:
    add = parser.add_argument
    add("saved", metavar="SAVED", help="findings, as --format json wrote them")
    add("file", metavar="FILE", help=rows)
    add("--baseline", metavar="FILE", help="for a comparison: the baseline's rows")
    add("--target", metavar="NAME", help="the target's column, if it has another name here")
    add("--y-true", metavar="NAME", help="the truth's column, likewise")
    add("--y-pred", metavar="NAME", help="the prediction's column, likewise")


def library_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments that these flags stand for."""
    options = {name: value for name in _PASSED if (value := getattr(args, name, None)) is not None}
    if options.get("alpha") == "none":
        options["alpha"] = None
    bins: dict[str | None, Any] = {} if getattr(args, "bins", None) is None else {None: args.bins}
    for text in getattr(args, "cuts", None) or ():
        name, _, cuts = text.rpartition("=")
        if not name or not cuts:
            raise OptionError(f"--cuts takes a column and its cuts, as in age=25,45, not {text!r}.")
        bins[name] = _items(cuts)
    if hasattr(args, "read_format"):
        options["read"] = read_options(args)
    return options | ({"bins": bins} if bins else {})
