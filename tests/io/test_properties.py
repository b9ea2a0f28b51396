"""Odd input ends in a table or our own error, and each quick path equals the plain one."""

import contextlib
import csv
import gzip
import io
import re
from contextlib import suppress
from unittest.mock import patch

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from skewcube.errors import SkewcubeError
from skewcube.io import decoding, evidence, readings
from skewcube.io.census import Census
from skewcube.io.load import load_table
from skewcube.io.options import ReadOptions
from skewcube.io.scan import IrregularError, scan

seeded = settings(max_examples=200, derandomize=True, deadline=None, database=None)

FAMILIES = [
    ["1", "-2", "30", "+4", "0", "", "NA", "-0", "9223372036854775808"],
    ["1", "2.5", "1.234", "1e3", ".5", "inf", "nan", "-nan", "", "-", "1,234"],
    ["1", "2,5", "1,234", "1.234", "", "1 000"],
    ["1", "2", "3", "007", " 5", "6 "],
    ["2024-01-02", "2024-13-01", "2024-01-02 03:04:05", "2024-1-2", "", "2024-01-02T03:04:05.5"],
    ["2024-01-02T03:04:05Z", "2024-01-02T03:04:05+01:00", "2024-01-02T03:04:05-0530", "NA"],
    ["01/02/2024", "13/02/2024", "1/1/24", "31/02/2024", "14/02/2024 3:04", ""],
    ["10:00:00", "23:59:59", "1:05", ""],
    ["true", "False", "TRUE", "", "None", "NA", "yes", "1", "0", "t"],
    ["a", "é", "x,y", 'q"', "l\nm", "", "NA", "EU", " b "],
]
PIECES = [
    *(cell for family in FAMILIES for cell in family),
    *',,,,;;\t|\n\n\n\n\r""\'\\ \0{}[]',
    "Total",
    "sep=",
]

options = st.builds(
    ReadOptions,
    separator=st.sampled_from([None, None, ",", " ", '"']),
    header_row=st.sampled_from([None, None, 0, 1, 3]),
    skip_footer=st.sampled_from([None, 0, 2]),
    decimal=st.sampled_from([None, ".", ","]),
    ragged=st.sampled_from(["refuse", "pad", "drop"]),
    duplicate_headers=st.sampled_from(["refuse", "number"]),
    missing=st.sampled_from([(), ("1",), ("a", "")]),
)


def outcome(data, read=None):
    try:
        return load_table(io.BytesIO(data) if isinstance(data, bytes) else data, read).frame
    except SkewcubeError:
        return None


def assert_plain(frame):
    assert frame is None or all(type(name) is str for name in frame.columns)
    assert frame is None or pl.Decimal not in frame.dtypes


@pytest.mark.parametrize("quote", [None, "", "'", ";", "\\"])
@pytest.mark.parametrize("separator", [None, '"', "'", "\\", " "])
def test_one_character_never_plays_two_parts(separator, quote):
    for text in (b'a;b\n"x\\"y";1\n', b"'a';b\n1;2\n", b'sep="\na"b\n1"2\n'):
        with suppress(SkewcubeError):
            assert_plain(outcome(text, ReadOptions(separator=separator, quote=quote)))


def test_a_guessed_quote_gives_way_to_the_separator_and_a_given_one_is_refused():
    assert outcome(b'a"b\n1"2\n', ReadOptions(separator='"')).rows() == [(1, 2)]
    with pytest.raises(SkewcubeError, match="which separates the cells"):
        load_table(io.BytesIO(b"sep=;\na;b\n1;2\n"), ReadOptions(quote=";"))
    with pytest.raises(SkewcubeError, match="cannot be a space"):
        ReadOptions(quote=" ")


@seeded
@given(
    st.lists(st.sampled_from(PIECES), max_size=30),
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
    options,
)
def test_odd_text(pieces, encoding, read):
    assert_plain(outcome("".join(pieces).encode(encoding), read))


def saved_forms():
    frame = pl.DataFrame({"a": [1, 2, None], "b": ["x", "é", "z"]})
    forms = [gzip.compress(frame.write_csv().encode(), mtime=0)]
    for write in (frame.write_parquet, frame.write_ipc, frame.write_ndjson, frame.write_excel):
        buffer = io.BytesIO()
        write(buffer)
        forms.append(buffer.getvalue())
    return forms


FORMS = saved_forms()


@seeded
@given(st.integers(0, len(FORMS) - 1), st.floats(0, 1), st.binary(max_size=8))
def test_cut_files(form, share, ending):
    assert_plain(outcome(FORMS[form][: int(share * len(FORMS[form]))] + ending))


SCALARS = [
    st.none(),
    st.booleans(),
    st.integers(-(2**130), 2**130),
    st.floats(),
    st.text(st.characters(), max_size=3),
    st.binary(max_size=2),
    st.decimals(),
    st.dates(),
    st.datetimes(timezones=st.none() | st.timezones()),
    st.times(),
    st.timedeltas(),
    st.complex_numbers(),
    st.lists(st.integers(), max_size=2),
]
odd_columns = st.lists(st.sampled_from(SCALARS), min_size=1, max_size=2).flatmap(
    lambda kinds: st.lists(st.one_of(kinds), min_size=3, max_size=3)
)


@seeded
@given(st.dictionaries(st.text(max_size=3) | st.integers(), odd_columns, max_size=3))
def test_odd_frames(columns):
    assert_plain(outcome(columns))
    assert_plain(outcome(pd.DataFrame({k: pd.Series(v, dtype=object) for k, v in columns.items()})))


@st.composite
def tables(draw):
    families = draw(st.lists(st.sampled_from(FAMILIES), min_size=2, max_size=3))
    pools = [draw(st.lists(st.sampled_from(family), min_size=1, max_size=4)) for family in families]
    row = st.tuples(*map(st.sampled_from, pools))
    runs = draw(st.lists(st.tuples(row, st.sampled_from([1, 1, 25])), min_size=1, max_size=4))
    text = io.StringIO()
    writer = csv.writer(text, delimiter=draw(st.sampled_from(",;")))
    writer.writerows([["a", "b", "c"][: len(pools)], *(row for row, n in runs for _ in range(n))])
    return text.getvalue().encode(), writer.dialect.delimiter


@seeded
@given(tables(), st.integers(20, 200))
def test_quick_paths_equal_reading_cell_by_cell(table, chunk):
    content, separator = table
    read = ReadOptions(separator=separator, header_row=1, skip_after_header=0, skip_footer=0)
    with (
        patch.multiple(decoding, FIRST_CHUNK_BYTES=chunk, CHUNK_BYTES=chunk),
        patch("skewcube.io.bulk._MANY", 3),
    ):
        quick = outcome(content, read)
    with (
        patch("skewcube.io.delimited.scan", side_effect=IrregularError),
        patch.object(Census, "_direct", return_value={}),
        patch.object(evidence, "read_like", return_value=None),
        patch.object(readings, "read_like", return_value=None),
    ):
        plain = outcome(content, read)
    assert (quick is None) == (plain is None)
    if quick is not None:
        assert_frame_equal(quick, plain, check_exact=True, check_row_order=False)


@seeded
@given(
    st.lists(st.lists(st.text('01a ,"\n', max_size=40), min_size=3, max_size=3), min_size=1),
    st.data(),
)
def test_scan_equals_the_csv_module(rows, data):
    short = data.draw(st.booleans())
    if short:
        data.draw(st.sampled_from(rows)).pop()
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    found = None
    with contextlib.suppress(IrregularError):
        found = scan(text.getvalue().encode(), ",", '"', 3)
    assert (found is None) == short
    if found is not None:
        cells = [(place, cell) for row in rows for place, cell in enumerate(row)]
        assert found.zero_led >= {place for place, cell in cells if re.match(r"\s*0\d", cell)}
        assert found.padded or all(cell == cell.strip() for _, cell in cells)
