"""Rank a table's rows by how unusual they are, and say why."""

import argparse
import json
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

lazy import numpy as np
lazy import polars as pl

from skewcube.cli.arguments import add_column_arguments
from skewcube.cli.columns import chosen_columns, require_columns
from skewcube.cli.output import add_output_arguments, csv_text, emit, note, output_format
from skewcube.cli.reading import add_reading_arguments, read_options
from skewcube.errors import InputError, OptionError
from skewcube.runtime.arguments import whole
from skewcube.runtime.files import write_whole
from skewcube.runtime.text import spreadsheet_text
lazy from skewcube.anomaly.exact import sparse_cubes
lazy from skewcube.anomaly.ranking import cube_entry, top_rows
lazy from skewcube.anomaly.scorers import fit_scorer
lazy from skewcube.io.load import Table, load_table
lazy from skewcube.report.anomalies import anomalies_page, anomalies_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the table")
    add_column_arguments(parser)
    add = parser.add_argument_group("scoring").add_argument
    add(
        "--method",
        choices=["blend", "exact"],
        default="blend",
        help="average over columns and pairs (default), or take the sparsest cube of all",
    )
    add("--depth", type=int, default=2, metavar="N", help="most conditions in a cube (default: 2)")
    add("--bins", type=int, default=16, metavar="N", help="bins for a number (default: 16)")
    add("--threads", type=int, metavar="N", help="most threads to use (default: every core)")
    add = parser.add_argument_group("results").add_argument
    add(
        "--top",
        type=int,
        default=10,
        metavar="N",
        help="reasons to list, or rows in CSV (default: 10)",
    )
    add("--id", metavar="COLUMN", help="name each row by this column, which is not scored")
    add("--scores", metavar="FILE", help="write every row's score here, as CSV or .parquet")
    add("--report", metavar="FILE", help="write an HTML page here")
    add(
        "--sparse-cubes",
        type=float,
        metavar="TIMES",
        help="in place of rows, list every nonempty cube this many times emptier than its volume",
    )
    add_output_arguments(parser)
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> int:
    whole("--top", args.top, 1)
    table = load_table(args.file, read_options(args))
    for text in table.notes:
        note(text)
    names = table.frame.columns
    used = chosen_columns(args, names, apart="--id")
    if names and not used:
        raise OptionError("No column is left to score. Loosen --columns or --exclude.")
    categorical = set(require_columns("--categorical", args.categorical or [], names)) & set(used)
    scored = replace(table, frame=table.frame[used])
    scorer = fit_scorer(scored, args.method, args.depth, args.bins, categorical, args.threads)
    grid = scorer.grid
    for name, reason in grid.skipped.items():
        note(f"Skipped {name!r}: {reason}.")
    if not grid.varied:
        raise InputError("No scored column varies, so no row stands out. Choose other columns.")
    scores = scorer.scores(grid.fitted, args.threads)
    summary = {
        "format": 1,
        "rows": grid.rows,
        "columns": [grid.axes[index].name for index in grid.varied],
        "options": {name: getattr(args, name) for name in ("method", "depth", "bins", "id")},
        "skipped": [{"column": name, "reason": why} for name, why in grid.skipped.items()],
        "notes": list(table.notes),
        **top_rows(scorer, table, scores, args.top, args.id),
    }
    if args.sparse_cubes is not None:
        cubes = sparse_cubes(grid, args.depth, args.sparse_cubes)
        summary["cubes"] = [{"sparsity": cube.sparsity, **cube_entry(cube)} for cube in cubes]
        if not cubes:
            note("No nonempty cube is that sparse. Lower --sparse-cubes, or raise --depth.")
    note(f"Scored {grid.rows:,} rows on {len(grid.varied):,} of {len(names):,} columns.")
    if args.scores is not None:
        write_whole(args.scores, _scores_file(args, table, scores))
    if args.report is not None:
        write_whole(args.report, anomalies_page(summary, scores, Path(args.file).name))
    emit(_result(summary, output_format(args)), args.output)
    return 0


def _result(summary: dict[str, Any], form: str) -> str:
    if form == "json":
        return json.dumps(summary, indent=2, allow_nan=False)
    entries = summary.get("cubes", summary["groups" if form == "table" else "anomalies"])
    if form == "table":
        return anomalies_text(entries) if entries else ""
    first = ["row", *(["id"] if "id" in summary["anomalies"][0] else []), "score"]
    first = ["sparsity"] if "cubes" in summary else first
    return csv_text(entries, [*first, "reason", "seen", "expected", "reference"])


def _scores_file(args: argparse.Namespace, table: Table, scores: np.ndarray) -> bytes:
    as_parquet = args.scores.lower().endswith(".parquet")
    columns = {"row": pl.int_range(1, len(scores) + 1, eager=True)}
    if args.id is not None:
        ids = table.frame.get_column(args.id)
        if not (as_parquet or ids.dtype.is_numeric()):
            texts = (
                None if each is None else spreadsheet_text(str(each)) for each in ids.to_list()
            )
            ids = pl.Series(texts, dtype=pl.String)
        columns["id"] = ids
    frame, content = pl.DataFrame({**columns, "score": scores}), BytesIO()
    (frame.write_parquet if as_parquet else frame.write_csv)(content)
    return content.getvalue()
