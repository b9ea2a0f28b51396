"""List the heavy Fourier coefficients of a table's two-valued columns."""

import argparse
import json
import math
from typing import Any

lazy import numpy as np
lazy import polars as pl

from skewcube.cli.arguments import add_column_arguments
from skewcube.cli.columns import chosen_columns
from skewcube.cli.output import add_output_arguments, csv_text, emit, note, output_format
from skewcube.cli.reading import add_reading_arguments, read_options
from skewcube.errors import InputError
from skewcube.runtime.arguments import real, whole
from skewcube.runtime.text import printable
lazy from skewcube.fourier.bounds import sampling_margin, term_count
lazy from skewcube.fourier.columns import BitColumn, bit_column, without_nan
lazy from skewcube.fourier.heavy import heavy_coefficients
lazy from skewcube.fourier.learner.sample import Sample
lazy from skewcube.fourier.learner.terms import low_degree_sets
lazy from skewcube.fourier.spectrum import Spectrum
lazy from skewcube.io.load import load_table

_LEAST_THRESHOLD = 0.1
_CHANCE = 0.05
_TABLE_ROWS = 30
_MOST_NAMED = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="the table")
    add("--degree", type=int, default=3, help="most columns in a set (default: 3)")
    add(
        "--threshold",
        type=float,
        help="least size of a coefficient (default: above what chance gives, and at least 0.1)",
    )
    add("--target", metavar="COLUMN", help="list the coefficients of this two-valued column")
    add("--top", metavar="N", type=int, help="show the N largest (default: 30 in a table, or all)")
    add("--threads", metavar="N", type=int, help="threads to use (default: every core)")
    add_column_arguments(parser, categorical=False)
    add_output_arguments(parser)
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> int:
    whole("--degree", args.degree, 1)
    if args.top is not None:
        whole("--top", args.top, 1)
    if args.threshold is not None:
        real("--threshold", args.threshold, most=1)
    table = load_table(args.file, read_options(args))
    for text in table.notes:
        note(text)
    if table.frame.is_empty():
        raise InputError(f"{args.file} has no rows.")
    names = chosen_columns(args, table.frame.columns, apart="--target")
    frame, target = _with_target(table.frame, args)
    columns, skipped = _bit_columns(frame, names, required=bool(args.columns))

    # By Lemma 1, no coefficient of independent fair bits is likely to reach this.
    sets = term_count(len(columns), args.degree)
    chance = sampling_margin(frame.height, _CHANCE / (2 * sets))
    threshold = args.threshold or min(1.0, max(_LEAST_THRESHOLD, math.ceil(100 * chance) / 100))
    spectrum = _spectrum(columns, target, args.degree, threshold, args.threads)

    form = output_format(args)
    shown = list(spectrum.items())[: args.top or (_TABLE_ROWS if form == "table" else None)]
    result = {
        "rows": frame.height,
        "degree": args.degree,
        "threshold": threshold,
        "target": target and _coding(target),
        "columns": list(map(_coding, columns)),
        "skipped": skipped,
        "found": len(spectrum),
        "coefficients": [
            {"columns": [columns[place].name for place in members], "coefficient": value}
            for members, value in shown
        ],
    }
    emit({"table": _table, "json": _json, "csv": _csv}[form](result), args.output)
    if len(shown) < len(spectrum):
        note(f"Showing the largest {len(shown):,} of {len(spectrum):,}. Raise --top for more.")
    return 0


def _with_target(
    frame: pl.DataFrame, args: argparse.Namespace
) -> tuple[pl.DataFrame, BitColumn | None]:
    """The rows that have a target, and the target as bits."""
    if args.target is None:
        return frame, None
    known = frame.filter(without_nan(frame.get_column(args.target)).is_not_null())
    if known.height < frame.height:
        note(f"Rows left out for a missing {args.target!r}: {frame.height - known.height:,}.")
    try:
        return known, bit_column(known.get_column(args.target))
    except InputError as error:
        raise InputError(f"--target needs a column of two values, but {error}.") from error


def _bit_columns(
    frame: pl.DataFrame, names: list[str], required: bool
) -> tuple[list[BitColumn], list[str]]:
    """The columns to use, and why the others cannot be."""
    columns, skipped = [], []
    for name in names:
        try:
            columns.append(bit_column(frame.get_column(name)))
        except InputError as error:
            skipped.append(str(error))
    reasons = _some(skipped) or "none is left"
    if not columns or (skipped and required):
        raise InputError(
            f"spectrum needs columns of two values with none missing, but {reasons}. "
            "For columns of any kind, use: skewcube find"
        )
    if skipped:
        note(f"Skipped, as not two-valued throughout: {reasons}.")
    return columns, skipped


def _spectrum(
    columns: list[BitColumn],
    target: BitColumn | None,
    degree: int,
    threshold: float,
    threads: int | None,
) -> Spectrum:
    bits = np.array([column.bits for column in columns]).T
    if target is None:
        return heavy_coefficients(bits, degree, threshold, threads=threads)
    sample = Sample(bits, low_degree_sets(len(columns), degree), threads)
    return sample.heavy_averages(target.bits, threshold)


def _coding(column: BitColumn) -> dict[str, str]:
    return {"column": column.name, "plus": column.plus, "minus": column.minus}


def _some(texts: list[str]) -> str:
    more = f"; and {len(texts) - _MOST_NAMED:,} more" if len(texts) > _MOST_NAMED else ""
    return "; ".join(texts[:_MOST_NAMED]) + more


def _product(entry: dict[str, Any]) -> str:
    return " * ".join(entry["columns"]) or "(constant)"


def _json(result: dict[str, Any]) -> str:
    return json.dumps(result, indent=2)


def _csv(result: dict[str, Any]) -> str:
    rows = [
        {**entry, "columns": _product(entry), "degree": len(entry["columns"])}
        for entry in result["coefficients"]
    ]
    return csv_text(rows, ["columns", "degree", "coefficient"])


def _table(result: dict[str, Any]) -> str:
    target, entries = result["target"], result["coefficients"]
    subject = f" of {target['column']}" if target else ""
    lines = [
        f"Coefficients{subject} of size at least "
        f"{result['threshold']:g}: {result['found']:,} (degree up to {result['degree']}, "
        f"columns: {len(result['columns']):,}, rows: {result['rows']:,})",
        "",
    ]
    if not entries:
        lines.append("Lower --threshold or raise --degree to see more.")
    else:
        lines.append("coefficient  columns")
        lines += [f"{entry['coefficient']:+11.4f}  {_product(entry)}" for entry in entries]
        named = {name for entry in entries for name in entry["columns"]}
        used = [target] if target else []
        used += [column for column in result["columns"] if column["column"] in named]
        codings = [f"{column['column']} = {column['minus']}" for column in used]
        lines += ["", f"Read as -1: {_some(codings)}."]
    return "\n".join(map(printable, lines))
