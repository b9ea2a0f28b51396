"""List the subgroups where a model does worse, or better, than overall."""

import argparse

from skewcube.cli.arguments import add_row_arguments, add_search_arguments, library_options
from skewcube.cli.results import add_result_arguments, deliver


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a table with the truth, the prediction and the features")
    add("--y-true", metavar="NAME", help="column of the truth")
    add(
        "--y-pred",
        metavar="NAME",
        required=True,
        help="column of predicted classes, probabilities or amounts",
    )
    add(
        "--metric",
        default="error",
        help="error (default), false_positive_rate, false_negative_rate, false_discovery_rate, "
        "false_omission_rate, selection_rate, calibration, log_loss, "
        "absolute_error or squared_error",
    )
    add(
        "--event",
        metavar="VALUE",
        help="the positive class (default: 1, true or yes; else the rarer)",
    )
    add_search_arguments(parser)
    add_result_arguments(parser)
    add_row_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from skewcube.api import audit

    return deliver(audit(args.file, **library_options(args)), args)
