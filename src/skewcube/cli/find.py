"""List the subgroups where an outcome, or the number of rows, departs from what was expected."""

import argparse
import json
from pathlib import Path
from typing import Any

from skewcube.cli.arguments import (
    add_row_arguments,
    add_search_arguments,
    add_target_arguments,
    library_options,
)
from skewcube.cli.results import add_result_arguments, deliver
from skewcube.errors import InputError
lazy from skewcube.api import find


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="a table, a folder or glob of them, or - for standard input"
    )
    add = parser.add_argument
    add_target_arguments(parser, "the outcome")
    add("--expected", metavar="NAME", help="set the target's sum against this column of forecasts")
    add(
        "--treatment", metavar="NAME", help="the column of arms: list for whom their effect differs"
    )
    add("--control", metavar="VALUE", help="the arm that the others are set against")
    add(
        "--reference",
        metavar="WHAT",
        help="with no target: independent (default), uniform, or JSON of "
        "{column: {value: share}}, inline or in a file",
    )
    add_search_arguments(parser)
    add_result_arguments(parser)
    add_row_arguments(parser)


def run(args: argparse.Namespace) -> int:
    reference = _reference(args.reference)
    return deliver(find(args.file, reference=reference, **library_options(args)), args)


def _reference(text: str | None) -> Any:
    if text is None or text in ("independent", "uniform"):
        return text
    try:
        return json.loads(text if text.lstrip().startswith("{") else Path(text).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(
            "--reference takes independent, uniform, or shares as JSON. "
            f"Cannot read {text!r}: {error}"
        ) from error
