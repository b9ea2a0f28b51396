"""Score saved findings on new rows, and say which hold."""

import argparse
from typing import Any

from skewcube.cli.arguments import add_row_arguments, library_options
from skewcube.cli.results import add_result_arguments, deliver

_RENAMED = {
    "baseline": "for a comparison: the baseline's rows",
    "target": "the target's column, if it has another name here",
    "y_true": "the truth's column, likewise",
    "y_pred": "the prediction's column, likewise",
}


def add_saved_arguments(parser: argparse.ArgumentParser, rows: str) -> None:
    parser.add_argument("saved", metavar="SAVED", help="findings, as --format json wrote them")
    parser.add_argument("file", metavar="FILE", help=rows)
    for name, text in _RENAMED.items():
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            metavar="FILE" if name == "baseline" else "NAME",
            help=text,
        )


def saved_options(args: argparse.Namespace) -> dict[str, Any]:
    given = {name: value for name in _RENAMED if (value := getattr(args, name)) is not None}
    return library_options(args) | given


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_saved_arguments(parser, "rows that the search did not see")
    add_result_arguments(parser)
    add_row_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from skewcube.findings.result import load

    return deliver(load(args.saved).check(args.file, **saved_options(args)), args)
