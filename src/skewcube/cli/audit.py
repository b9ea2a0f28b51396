"""List the subgroups where a model does worse, or better, than overall."""

import argparse

from skewcube.cli.arguments import (
    add_event_argument,
    add_row_arguments,
    add_search_arguments,
    library_options,
)
from skewcube.cli.results import add_result_arguments, deliver
lazy from skewcube.api import audit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a table with the truth, the prediction and the features")
    add("--y-true", metavar="NAME", help="column of the truth")
    add(
        "--y-pred",
        metavar="NAME",
        required=True,
        action="append",
        help="column of predicted classes, probabilities or amounts; "
        "repeat it to give each class's probability",
    )
    add(
        "--baseline",
        metavar="NAME",
        action="append",
        help="an older model's predictions: list where the two differ",
    )
    add(
        "--metric",
        help="error (default), accuracy, recall, precision, specificity, false_positive_rate, "
        "false_negative_rate, false_discovery_rate, false_omission_rate, "
        "negative_predictive_value, selection_rate, calibration, log_loss, brier, "
        "absolute_error, squared_error or bias",
    )
    add_event_argument(parser, "the positive class, by default 1, true or yes")
    add_search_arguments(parser)
    add_result_arguments(parser)
    add_row_arguments(parser)


def run(args: argparse.Namespace) -> int:
    return deliver(audit(args.file, **library_options(args)), args)
