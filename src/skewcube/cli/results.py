"""Delivering findings: the flags, the output and the exit status."""

import argparse
from typing import Any

from skewcube.cli.output import add_output_arguments, csv_text, emit, note, output_format
from skewcube.errors import InputError
lazy from skewcube.report.terminal import caveats, findings_text, remarks
lazy from skewcube.results.result import Findings, load

_FINDINGS, _INCOMPLETE = 1, 3


def add_result_arguments(parser: argparse.ArgumentParser, leads: bool = True) -> None:
    add = add_output_arguments(parser).add_argument
    if leads:
        add("--all", action="store_true", help="show every finding, not only the leads")
    add("--report", metavar="FILE", help="also write an HTML report here")
    add(
        "--fail-on-findings",
        action="store_true",
        help="exit with status 1 on any finding or change",
    )


def saved_findings(path: str) -> Findings:
    if not isinstance(saved := load(path), Findings):
        raise InputError(f"{path} holds a fairness audit. To audit other rows, run fairness again.")
    return saved


def deliver(findings: Findings, args: argparse.Namespace) -> int:
    """Write the findings as the flags ask, and return the exit status."""
    header, form = findings.header, output_format(args)
    if form == "json":
        text = findings.to_json()
    elif form == "csv":
        table = findings.to_polars()
        text = csv_text(table.to_dicts(), table.columns)
    else:
        shown = [own.to_dict() for own in (findings if args.all else findings.leads)]
        text = findings_text(header, shown, len(findings), None if args.all else 15, "--all")
    # The table states the caveats itself, if it is on the screen.
    unseen = [] if form == "table" and not args.output else caveats(header, len(findings))
    write_result(findings, text, [*unseen, *remarks(header)], args)
    standing = header["check"]["holding"] if "check" in header else len(findings)
    standing += 0 if "check" in header else len(header["changes"])
    if findings.complete and args.fail_on_findings and not standing and _leans_overall(header):
        note("No subgroup stands out, but the overall difference passes the threshold: status 1.")
        return _FINDINGS
    return exit_status(findings.complete, standing > 0, args)


def write_result(result: Any, text: str, notes: list[str], args: argparse.Namespace) -> None:
    if args.report:
        result.to_html(args.report)
    emit(text, args.output)
    for line in notes:
        note(line)
    if written := [path for path in (args.output, args.report) if path]:
        note(f"Wrote {' and '.join(written)}.")


def exit_status(complete: bool, found: bool, args: argparse.Namespace) -> int:
    if not complete:
        return _INCOMPLETE
    return _FINDINGS if args.fail_on_findings and found else 0


def _leans_overall(header: Any) -> bool:
    """A gate on one side of two models must stop one that is as far that way in every subgroup."""
    options = header["options"]
    sign = {"higher": 1, "lower": -1}.get(options["direction"], 0)
    return (
        header["question"]["kind"] == "rivals"
        and "check" not in header
        and any(
            sign * own["difference"] >= options["min_skew"] * header["scale"]
            and min(sign * end for end in own["interval"]) > 0
            for own in header["arms"]
        )
    )
