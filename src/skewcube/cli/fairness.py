"""Set every protected group against a reference group, by the four-fifths rule."""

import argparse

from skewcube.cli.arguments import (
    NameList,
    add_event_argument,
    add_row_arguments,
    add_search_arguments,
    library_options,
)
from skewcube.cli.output import csv_text, output_format
from skewcube.cli.results import add_result_arguments, exit_status, write_result
from skewcube.errors import OptionError
lazy from skewcube.disparity.api import fairness
lazy from skewcube.report import fairness_words as words
lazy from skewcube.report.fairness import fairness_text

_OWN = ("groups", "control", "metrics", "adverse", "threshold", "contexts")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a table with the decisions and the protected columns")
    add("--y-pred", metavar="NAME", required=True, help="column of the decisions, or of scores")
    add("--y-true", metavar="NAME", help="column of the truth, which the error rates need")
    for flag, text in (
        ("--groups", "the protected columns"),
        ("--control", "compare only rows that are alike in these columns"),
        ("--metrics", "rates to compare (default: selection_rate; with a truth, fpr and fnr too)"),
    ):
        add(
            flag, nargs="+", action=NameList, metavar="NAME", required=flag == "--groups", help=text
        )
    add(
        "--against",
        nargs="+",
        action="extend",
        metavar="NAME=VALUE",
        help="a column's reference, as in race=White (default: the best-off large group)",
    )
    add_event_argument(parser, "the positive class, by default 1, true, yes or approved")
    add(
        "--adverse",
        action=argparse.BooleanOptionalAction,
        help="whether being selected is a harm (default: if its name is like deny or risk)",
    )
    add("--threshold", type=float, metavar="X", help="select scores above this (default: median)")
    add(
        "--no-contexts",
        dest="contexts",
        action="store_false",
        help="do not search the other columns for where a gap is wider",
    )
    add_search_arguments(parser)
    add_result_arguments(parser, leads=False)
    add_row_arguments(parser)


def _reference(text: str, groups: list[str]) -> tuple[str, str]:
    """A name or a value may itself hold an equals sign."""
    for name in sorted(groups, key=len, reverse=True):
        if text.startswith(f"{name}="):
            return name, text.removeprefix(f"{name}=")
    raise OptionError(
        f"--against takes one of --groups and its value, as in {groups[0]}=VALUE, not {text!r}."
    )


def run(args: argparse.Namespace) -> int:
    own = {name: getattr(args, name) for name in _OWN}
    against = dict(_reference(text, args.groups) for text in args.against or ())
    result = fairness(args.file, against=against, **library_options(args) | own)
    saved, form = result.to_dict(), output_format(args)
    if form == "csv":
        text = csv_text(result.table.to_dicts())
    else:
        text = result.to_json() if form == "json" else fairness_text(saved)
    unseen = [words.answer(saved), words.basis(saved), *result.notes]
    unseen += [
        f"Where {words.context(one)}: {words.context_gap(one, saved)}." for one in saved["findings"]
    ]
    write_result(result, text, [] if form == "table" and not args.output else unseen, args)
    return exit_status(result.complete, result.flagged, args)
