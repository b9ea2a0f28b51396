"""A table saved again in another form gives the same frame."""

import bz2
import datetime as dt
import gzip
import io
import lzma
import os
import sys
import zipfile

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from skewcube.io.files import zstd
from skewcube.io.load import load_table


def made_up(rows=120):
    rng = np.random.default_rng(0)

    def pick(values):
        return [values[place] for place in rng.integers(len(values), size=rows)]

    return pl.DataFrame(
        {
            "name": pick(["Zoë", "Müller, Hans", "O'Neil", 'a "b"; c', "São Paulo", None]),
            "zip": pick(["01234", "1234", "99999"]),
            "amount": pick([1234.5, 2.25, -10000.75, 1e-12, 0.1 + 0.7, None]),
            "count": pick([1, 2500, -30]),
            "ok": pick([True, False, None]),
            "day": pick([dt.date(2024, 1, 2), dt.date(2024, 3, 25), None]),
            "at": pick([dt.datetime(2024, 1, 2, 10), dt.datetime(2023, 12, 31, 23, 59, 1)]),
        }
    )


@pytest.fixture(scope="module", params=["made up", "adult", "flights"])
def clean(request, real_table):
    if request.param == "made up":
        return made_up()
    frame = pl.read_parquet(real_table(request.param)).sample(400, seed=0)
    if "time_hour" in frame:
        frame = frame.with_columns(pl.col("time_hour").str.to_datetime("%Y-%m-%dT%H:%M:%SZ"))
    return frame


def text(frame, **options):
    return frame.write_csv(**options).encode()


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("table.csv", content)
    return buffer.getvalue()


def written(method, **options):
    def write(frame):
        buffer = io.BytesIO()
        getattr(frame, method)(buffer, **options)
        return buffer.getvalue()

    return write


def after_line_5(frame, extra):
    lines = text(frame).split(b"\n")
    return b"\n".join([*lines[:5], extra, *lines[5:]])


def spaced(frame):
    rows = [
        frame.columns,
        *zip(*(c.alias("").cast(pl.String).fill_null("") for c in frame), strict=True),
    ]
    quoted = [
        [f'"{c.replace(chr(34), chr(34) * 2)}"' if {*c} & {*',"'} else c for c in r] for r in rows
    ]
    return "\n".join(" , ".join(row) for row in quoted).encode()


def dates(day):
    return lambda f: text(f, date_format=day, datetime_format=f"{day} %H:%M:%S")


FORMS = {
    "plain.csv": text,
    "no ending": text,
    "a [b] (1) *.CSV": text,
    "tabs.tsv": lambda f: text(f, separator="\t"),
    "pipes.txt": lambda f: text(f, separator="|"),
    "semicolons.csv": lambda f: text(f, separator=";", decimal_comma=True),
    "quoted decimal commas.csv": lambda f: text(f, decimal_comma=True),
    "quoted.csv": lambda f: text(f, quote_style="always"),
    "gzip.csv.gz": lambda f: gzip.compress(text(f)),
    "bzip.csv.bz2": lambda f: bz2.compress(text(f)),
    "xz.csv.xz": lambda f: lzma.compress(text(f)),
    "zstd.csv.zst": lambda f: zstd.compress(text(f)),
    "archive.zip": lambda f: zipped(text(f)),
    "bom.csv": lambda f: f.write_csv().encode("utf-8-sig"),
    "utf16.txt": lambda f: f.write_csv(separator="\t", line_terminator="\r\n").encode("utf-16"),
    "utf16le.csv": lambda f: f.write_csv().encode("utf-16-le"),
    "utf16be.csv": lambda f: f.write_csv().encode("utf-16-be"),
    "utf32.csv": lambda f: f.write_csv().encode("utf-32"),
    "windows.csv": lambda f: f.write_csv().encode("cp1252"),
    "crlf.csv": lambda f: text(f, line_terminator="\r\n"),
    "cr.csv": lambda f: text(f, line_terminator="\r"),
    "crcrlf.csv": lambda f: text(f, line_terminator="\r\r\n"),
    "unended.csv": lambda f: text(f).rstrip(b"\n"),
    "title.csv": lambda f: b"Report, first draft\n\n" + text(f),
    "padded title.csv": lambda f: b"Report" + b"," * (f.width - 1) + b"\n" + text(f),
    "title and semicolons.csv": lambda f: (
        b"Sales, 2024\n" + text(f, separator=";", decimal_comma=True)
    ),
    "sep line.csv": lambda f: b"sep=;\n" + text(f, separator=";"),
    "blank line.csv": lambda f: after_line_5(f, b"") + b"\n\n",
    "line of spaces.csv": lambda f: after_line_5(f, b"   "),
    "empty row.csv": lambda f: after_line_5(f, b"," * (f.width - 1)),
    "repeated header.csv": lambda f: after_line_5(f, text(f[:0]).strip()),
    "trailing separator.csv": lambda f: text(f, line_terminator=",\n"),
    "trailing in data.csv": lambda f: text(f, line_terminator=",\n").replace(b",\n", b"\n", 1),
    "spaces.csv": spaced,
    **{
        f"missing {place}.csv": lambda f, gap=gap: text(f, null_value=gap)
        for place, gap in enumerate(["NA", "N/A", "NULL", "NaN", "?", "#N/A", "\\N"])
    },
    "capitals.csv": lambda f: text(f).replace(b"true", b"TRUE").replace(b"false", b"False"),
    "day first.csv": dates("%d/%m/%Y"),
    "month first.csv": dates("%-m/%-d/%y"),
    "dots.csv": dates("%d.%m.%Y"),
    "month names.csv": dates("%d %b %Y"),
    "table.parquet": written("write_parquet"),
    "parquet misnamed.csv": written("write_parquet"),
    "table.arrow": written("write_ipc"),
    "stream.arrows": written("write_ipc_stream"),
    "table.jsonl": written("write_ndjson"),
    "table.jsonl.gz": lambda f: gzip.compress(written("write_ndjson")(f)),
    "table.json": written("write_json"),
}


@pytest.mark.parametrize("name", FORMS)
def test_form_gives_the_clean_frame(clean, name, tmp_path):
    path = tmp_path / name.replace("*", "*" if os.name == "posix" else "")
    path.write_bytes(FORMS[name](clean))
    assert_frame_equal(load_table(path).frame, clean, check_exact=True)


@pytest.mark.parametrize(
    "name",
    [
        "plain.csv",
        "empty row.csv",
        "repeated header.csv",
        "missing 0.csv",
        "spaces.csv",
        "dots.csv",
        "semicolons.csv",
        "table.parquet",
        "table.arrow",
        "table.jsonl",
        "table.json",
    ],
)
def test_names_that_polars_takes_for_patterns(name, tmp_path):
    clean = made_up().rename(lambda column: f"^{column}$")
    (tmp_path / name).write_bytes(FORMS[name](clean))
    frame = load_table(tmp_path / name).frame
    assert frame.to_dict(as_series=False) == clean.to_dict(as_series=False)


@pytest.mark.parametrize("position", ["A1", "C4"])
def test_workbook_gives_the_clean_frame(clean, position, tmp_path):
    pytest.importorskip("python_calamine")
    clean.write_excel(tmp_path / "book.xlsx", position=position)
    frame = load_table(tmp_path / "book.xlsx").frame
    # A sheet does not tell 2.0 from 2.
    whole = [name for name in frame.columns if frame[name].dtype == pl.Int64]
    frame = frame.cast({name: clean[name].dtype for name in whole})
    assert_frame_equal(frame, clean, rel_tol=1e-15, abs_tol=0)


@pytest.mark.parametrize("name", ["plain.csv", "gzip.csv.gz", "table.parquet", "table.jsonl"])
def test_standard_input(name, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS[name](made_up()))))
    assert_frame_equal(load_table("-").frame, made_up())
