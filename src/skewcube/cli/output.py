"""Where results and notes go."""

import argparse
import csv
import io
import json
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

from skewcube.errors import InputError, OptionError
from skewcube.runtime.display import end_progress
from skewcube.runtime.files import write_whole
from skewcube.runtime.text import printable, spreadsheet_text

INPUTS = ("file", "saved", "current", "baseline", "reference")


def add_output_arguments(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("output")
    group.add_argument(
        "--format",
        choices=["table", "json", "csv"],
        help="form of the result (default: by the ending of --output, else table)",
    )
    group.add_argument("--output", metavar="FILE", help="write the result here")
    return group


def check_destinations(args: argparse.Namespace) -> None:
    """Before any work, refuse a file that cannot be written or that the run itself uses."""
    inputs = (getattr(args, name, None) for name in INPUTS)
    taken = {_resolved(given): "an input" for given in inputs if isinstance(given, str)}
    for flag in ("output", "scores", "report"):
        if (given := getattr(args, flag, None)) is None:
            continue
        path = _resolved(given)
        if os.path.exists(given) and not os.path.isfile(given) and not os.path.isdir(given):
            continue  # A pipe or a device.
        if path in taken:
            raise OptionError(f"--{flag} would overwrite {taken[path]}. Name another file.")
        if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path)):
            raise OptionError(
                f"Cannot write {given}: --{flag} must name a file in a folder that exists."
            )
        taken[path] = f"the file of --{flag}"


def _resolved(path: str) -> str:
    return os.path.realpath(os.path.expanduser(path))


def output_format(args: argparse.Namespace) -> str:
    """The format asked for, or the one that the output file's name implies."""
    ending = (args.output or "").lower().rpartition(".")[2]
    return args.format or (ending if ending in ("json", "csv") else "table")


def emit(text: str, output: str | None) -> None:
    """Send a result to its file, or to standard output."""
    end_progress()
    text = text if text.endswith("\n") else text + "\n"
    if output is None:
        _print(text)
    else:
        write_whole(output, text)


def _print(text: str) -> None:
    if sys.stdout is None:
        raise InputError("Cannot write the result: standard output is closed.")
    if not isinstance(sys.stdout, io.TextIOWrapper):
        print(text, end="", flush=True)
        return
    try:
        sys.stdout.flush()
        left = memoryview(text.encode(sys.stdout.encoding, "backslashreplace"))
        while left:  # Unbuffered, a write may take only a part, and the text layer would not tell.
            left = left[sys.stdout.buffer.write(left) or 0 :]
        sys.stdout.flush()
    except OSError as error:
        # Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        raise InputError(f"Cannot write to standard output: {error.strerror}.") from error


def note(text: str) -> None:
    """Tell the user something on standard error."""
    with suppress(OSError):  # The exit status must still tell the outcome.
        print(printable(text), file=sys.stderr)


def json_text(data: object) -> str:
    return json.dumps(data, indent=1, allow_nan=False)


def csv_text(rows: Sequence[Mapping[str, object]], header: Sequence[str] | None = None) -> str:
    """Rows as CSV in which no text can become a spreadsheet formula."""
    header = header or (list(rows[0]) if rows else [])
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for cells in [header, *([row[name] for name in header] for row in rows)]:
        writer.writerow(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in cells)
    return text.getvalue()
