"""Show how each column is read and cut, and which are skipped."""

import argparse

from skewcube.cli.arguments import add_binning_arguments, add_row_arguments, library_options
from skewcube.cli.output import add_output_arguments, csv_text, emit, json_text, note, output_format
lazy from skewcube.api import inspect
lazy from skewcube.report.terminal import inspection_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a table, a folder or glob of them, or -")
    add_binning_arguments(parser)
    add_output_arguments(parser)
    add_row_arguments(parser)


def run(args: argparse.Namespace) -> int:
    inspection, form = inspect(args.file, **library_options(args)), output_format(args)
    if form == "json":
        text = json_text(inspection)
    elif form == "csv":
        text = csv_text([own | {"bins": "; ".join(own["bins"])} for own in inspection["columns"]])
    else:
        text = inspection_text(inspection)
    emit(text, args.output)
    for line in inspection["notes"]:
        note(line)
    return 0
