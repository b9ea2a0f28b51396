"""Score saved findings on new rows, and say which hold."""

import argparse

from skewcube.cli.arguments import add_row_arguments, add_saved_arguments, library_options
from skewcube.cli.results import add_result_arguments, deliver, saved_findings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_saved_arguments(parser, "rows that the search did not see")
    add_result_arguments(parser)
    add_row_arguments(parser)


def run(args: argparse.Namespace) -> int:
    return deliver(saved_findings(args.saved).check(args.file, **library_options(args)), args)
