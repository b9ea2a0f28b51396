"""Give any subgroup's numbers, and say why it was or was not reported."""

import argparse

from skewcube.cli.arguments import add_row_arguments, add_saved_arguments, library_options
from skewcube.cli.output import add_output_arguments, csv_text, emit, json_text, output_format
from skewcube.cli.results import saved_findings
lazy from skewcube.columns.conditions import describe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_saved_arguments(parser, "the table that was searched")
    parser.add_argument(
        "subgroup", metavar="SUBGROUP", help="as in 'sex = Female and 30 <= age < 50'"
    )
    parser.add_argument("--arm", metavar="VALUE", help="the arm, if an experiment has several")
    add_output_arguments(parser)
    add_row_arguments(parser)


def run(args: argparse.Namespace) -> int:
    own = saved_findings(args.saved).explain(args.subgroup, args.file, **library_options(args))
    form, text = output_format(args), repr(own)
    if form == "json":
        text = json_text(own.to_dict())
    elif form == "csv":
        rows = [
            {"subgroup": describe(one.conditions), **one.score(), "reason": ""}
            for one in (own, *own.parents)
        ]
        text = csv_text([rows[0] | {"reason": own.reason}, *rows[1:]])
    emit(text, args.output)
    return 0
