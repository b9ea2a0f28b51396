"""The entry point: choose a command, run it, and turn what goes wrong into an exit status."""

import argparse
import gc
import re
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn
lazy from importlib.metadata import version

from skewcube.cli.interrupt import INTERRUPTED, prompt_interrupt
from skewcube.cli.output import INPUTS, check_destinations, emit, note
from skewcube.errors import SkewcubeError
from skewcube.runtime.display import shown_progress
from skewcube.runtime.optional import without_scipy
from skewcube.runtime.secrets import Address, is_address, public_address

COMMANDS = (
    "demo",
    "find",
    "audit",
    "fairness",
    "compare",
    "check",
    "explain",
    "inspect",
    "anomalies",
    "spectrum",
)
_BAD_INPUT, _CLOSED_PIPE = 2, 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """A misplaced argument is quoted, and may be an address with a password."""
        super().error(re.sub(r"[\w+]+://.*", lambda own: public_address(own[0]), message))


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        emit(f"skewcube {version('skewcube')}", None)
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="skewcube",
        description="List every minimal subgroup of a table that departs from what was expected.",
        epilog="Exit status: 0 done, 1 findings under --fail-on-findings, "
        "2 bad input, 3 incomplete.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"skewcube.cli.{name}")
        summary = str(module.__doc__).splitlines()[0]
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def process() -> int:
    """`main`, as a process of its own. Collecting Numba's many objects would take a third of it."""
    gc.set_threshold(100_000)
    without_scipy()
    status = main()
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    try:
        args = build_parser().parse_args(argv)
        for name in INPUTS:
            if is_address(given := getattr(args, name, None)):
                setattr(args, name, Address.of(given))
        check_destinations(args)
        with prompt_interrupt(), shown_progress():
            return args.run(args)
    except SkewcubeError as error:
        note(f"skewcube: {error}")
        return _BAD_INPUT
    except MemoryError:
        note("skewcube: Memory ran out. Search fewer columns, or set --memory-limit.")
        return _BAD_INPUT
    except KeyboardInterrupt:
        note("skewcube: Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:  # The reader has gone, as `head` does.
        return _CLOSED_PIPE
