"""List the subgroups that are more, or less, common than in a baseline, or that moved a metric."""

import argparse

from skewcube.cli.arguments import (
    add_row_arguments,
    add_search_arguments,
    add_target_arguments,
    library_options,
)
from skewcube.cli.results import add_result_arguments, deliver
from skewcube.io.options import Query
lazy from skewcube.api import compare


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("current", metavar="CURRENT", help="the table in question")
    parser.add_argument("baseline", metavar="BASELINE", help="the table to set it against")
    parser.add_argument(
        "--baseline-query", metavar="SQL", help="the baseline's rows, if not those of --query"
    )
    add_target_arguments(parser, "say why this metric moved")
    add_search_arguments(parser)
    add_result_arguments(parser)
    add_row_arguments(parser)


def run(args: argparse.Namespace) -> int:
    options = library_options(args)
    if args.baseline_query:
        options["baseline"] = Query(args.baseline, args.baseline_query)
    return deliver(compare(args.current, **options), args)
