"""What cells mean, which files are refused, and the options that settle them."""

import argparse
import datetime as dt
import gzip
import io
import shlex

import polars as pl
import pytest

from skewcube.cli.reading import add_reading_arguments, read_options
from skewcube.errors import InputError, LimitError, OptionError
from skewcube.io import decoding
from skewcube.io.load import load_table
from skewcube.io.options import ReadOptions


def load(content, wanted=None, **options):
    content = content.encode() if isinstance(content, str) else content
    return load_table(io.BytesIO(content), ReadOptions(**options), wanted)


def columns(content, **options):
    return load(content, **options).frame.to_dict(as_series=False)


def column(cells, separator=";", **options):
    rows = [f"{cell}{separator}r{place}" for place, cell in enumerate(cells)]
    return load("\n".join([f"v{separator}row", *rows]), **options).frame["v"].to_list()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["01234", "1234"], ["01234", "1234"]),
        (["0", "0.5", "-0.25"], [0.0, 0.5, -0.25]),
        (["1.234,5", "1.234"], [1234.5, 1234.0]),
        (["1,234.5", "1,234"], [1234.5, 1234.0]),
        (["1 234", "(5)", "6-", "−7"], [1234, -5, -6, -7]),
        (["$1.50", "$2"], [1.5, 2.0]),
        (["$1", "€2"], ["$1", "€2"]),
        (["1", "2", "3+"], ["1", "2", "3+"]),
        (["1", "None", "-", "#DIV/0!"], [1, None, None, None]),
        (["None", "Mild", "NA"], ["None", "Mild", None]),
        (["NA", "EU", "APAC"], ["NA", "EU", "APAC"]),
        (["12345678901234567890123", "1"], ["12345678901234567890123", "1"]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["inf", "1.5", "nan"], [float("inf"), 1.5, None]),
        (["yes", "no"], ["yes", "no"]),
        (["Yes", "yes", "NO"], [True, True, False]),
        (["true", "false", "unknown"], ["true", "false", "unknown"]),
        (["01.02.2024"], [dt.date(2024, 2, 1)]),
        (["1/2/2024", "1/13/2024"], [dt.date(2024, 1, 2), dt.date(2024, 1, 13)]),
        (["Jan 5, 2024 1:30 PM"], [dt.datetime(2024, 1, 5, 13, 30)]),
        (
            ["2024-01-01T12:00:00+02:00", "2024-01-01 10:00Z"],
            [dt.datetime(2024, 1, 1, 10, tzinfo=dt.UTC)] * 2,
        ),
        (["09:30:00", "7:05"], [dt.time(9, 30), dt.time(7, 5)]),
        (['5" nail', '6" nail'], ['5" nail', '6" nail']),
        (["'s-Hertogenbosch", "Joes'"], ["'s-Hertogenbosch", "Joes'"]),
        (["x^", "x\x01"], ["x^", "x\x01"]),
        (["e\u0301", "é"], ["é", "é"]),
    ],
)
def test_cells(cells, expected):
    values = column(cells)
    assert values == expected
    assert list(map(type, values)) == list(map(type, expected))


@pytest.mark.parametrize(
    ("late", "dtype", "first", "last"),
    [
        ("2.5", pl.Float64, 10.0, 2.5),
        ("n/a", pl.Int64, 10, None),
        ("<5", pl.Int64, 10, None),
        ("007", pl.String, "10", "007"),
        ('"007"', pl.String, "10", "007"),
        (" 007", pl.String, "10", "007"),
    ],
)
def test_late_odd_value(late, dtype, first, last):
    table = load("v,w\n" + "10,a\n" * 100_000 + f"{late},b\n")
    values = table.frame["v"]
    assert (values.dtype, values[0], values[-1]) == (dtype, first, last)
    assert last is not None or late in " ".join(table.notes)


def test_many_words_among_numbers_are_kept_and_named():
    table = load("v,w\n" + ("10,a\n" * 19 + "<5,b\n") * 2000)
    assert table.frame["v"].unique().sort().to_list() == ["10", "<5"]
    assert "--missing '<5'" in table.notes[0]


def test_late_windows_letter():
    table = load(("v,w\n" + "10,a\n" * 100_000 + "1,café\n").encode("cp1252"))
    assert table.frame["w"][-1] == "café"
    assert "Windows-1252" in table.notes[0]


def test_character_cut_by_a_chunk():
    for pad in range(3):
        cell = "a" * pad + "漢" * (decoding.FIRST_CHUNK_BYTES // 2)
        assert columns(f"v,w\n1,{cell}\n")["w"] == [cell]


def test_empty_rows_count_where_every_column_has_gaps():
    assert columns("a,b\n1,\n,\n,2\n") == {"a": [1, None, None], "b": [None, 2, None]}
    assert columns("a,b\n1,\n,\n3,2\n") == {"a": [1, 3], "b": [None, 2]}
    assert columns("a,b\n1,2\nNA,NA\n") == {"a": [1, None], "b": [2, None]}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (",a\n0,x\n1,y\n", {"column_1": [0, 1], "a": ["x", "y"]}),
        (
            "a,,,d\n1,2,3,x\n4,5,6,y\n",
            {"a": [1, 4], "column_2": [2, 5], "column_3": [3, 6], "d": ["x", "y"]},
        ),
        ("a,,d\np,q,x\nr,s,y\n", {"a": ["p", "r"], "column_2": ["q", "s"], "d": ["x", "y"]}),
        ("0,1,2\n5,6,7\n", {"0": [5], "1": [6], "2": [7]}),
        ("name\nSmith; J\nJones\nLee\n", {"name": ["Smith; J", "Jones", "Lee"]}),
        ("a;b\n1,5;2,5\n3,5;4,5\n", {"a": [1.5, 3.5], "b": [2.5, 4.5]}),
        ("a, x;b\n1,5;2\n3,5;4\n", {"a, x": [1.5, 3.5], "b": [2, 4]}),
        ("a\tb\nx,y\t1\nz,w\t2\n", {"a": ["x,y", "z,w"], "b": [1, 2]}),
        ("a,b\nx|y,1\nz|w,2\n", {"a": ["x|y", "z|w"], "b": [1, 2]}),
        ("a,b\nx;y;z,1\nz;w;v,2\n", {"a": ["x;y;z", "z;w;v"], "b": [1, 2]}),
        ('a,b\n"x\n\ny",1\nz,2\n', {"a": ["x\n\ny", "z"], "b": [1, 2]}),
        ('a,b\n"x \\"y\\" z",1\nz,2\n', {"a": ['x "y" z', "z"], "b": [1, 2]}),
        ('a,b\n"C:\\",1\nC:\\x,2\n', {"a": ["C:\\", "C:\\x"], "b": [1, 2]}),
        ("Name,Report\nDate,today\n\na,b\n1,2\n3,4\n", {"a": [1, 3], "b": [2, 4]}),
        ('{"^a$": "x"}', {"^a$": ["x"]}),
        ("a,n\nÅre,1\n°C,2\n".encode("cp1252"), {"a": ["Åre", "°C"], "n": [1, 2]}),
        ("имя,n\nМосква,1\n".encode("cp1251"), {"имя": ["Москва"], "n": [1]}),
        ("Sales, 2024\nBy day\n\na;b\n1,5;2\n3,5;4\n", {"a": [1.5, 3.5], "b": [2, 4]}),
        ("'a','b'\n'x,y',1\n'z',2\n", {"a": ["x,y", "z"], "b": [1, 2]}),
        ("^a$,*\n1,x\n", {"^a$": [1], "*": ["x"]}),
        (
            '{"a": Infinity, "b": {"c": 1}}\n{"a": 1.5, "b": {"c": 2}}',
            {"a": [float("inf"), 1.5], "b.c": [1, 2]},
        ),
    ],
)
def test_layouts(content, expected):
    assert columns(content) == expected


AMBIGUOUS = [
    ("d,n\n01/02/2024,1\n", "--day-first", {"d": [dt.date(2024, 2, 1)], "n": [1]}),
    ("d,n\n01/02/2024,1\n", "--month-first", {"d": [dt.date(2024, 1, 2)], "n": [1]}),
    (
        "d,n\n13/02/2024,1\n02/13/2024,2\n",
        "--text d",
        {"d": ["13/02/2024", "02/13/2024"], "n": [1, 2]},
    ),
    ("a;b\n1.234;x\n", "--decimal ','", {"a": [1234], "b": ["x"]}),
    ("a;b\n1.234;x\n", "--decimal '.'", {"a": [1.234], "b": ["x"]}),
    ('a,b\n1.234,"1,5"\n', "--decimal ','", {"a": [1234], "b": [1.5]}),
    ("a,b\n1,2\n3\n4,5\n", "--ragged pad", {"a": [1, 3, 4], "b": [2, None, 5]}),
    ("a,b\n1,2\n3,4,5\n6,7\n", "--ragged drop", {"a": [1, 6], "b": [2, 7]}),
    ("a b\n1 2\n", "--separator space", {"a": [1], "b": [2]}),
    ("a,a\n1,2\n", "--duplicate-headers number", {"a": [1], "a_2": [2]}),
    ("1,2\n3,4\n", "--header-row 0", {"x0": [1, 3], "x1": [2, 4]}),
    ("p,x\np,y\nq,x\n", "--header-row 0", {"x0": ["p", "p", "q"], "x1": ["x", "y", "x"]}),
    ("a,b\nx,1\ny,2\nTotal,3\n", "--skip-footer 1", {"a": ["x", "y"], "b": [1, 2]}),
    ("a,b\nx,1\nTotal,3\n", "--skip-footer 0", {"a": ["x", "Total"], "b": [1, 3]}),
    ("a,b\nkg,cm\n1,2\n3,4\n5,6\n", "--skip-after-header 1", {"a": [1, 3, 5], "b": [2, 4, 6]}),
    ('a,b\n"x,1\ny,2\n', "--quote ''", {"a": ['"x', "y"], "b": [1, 2]}),
    ("a\nx;y\nz\nw;v\nu;t\n", "--separator ','", {"a": ["x;y", "z", "w;v", "u;t"]}),
]


@pytest.mark.parametrize(("content", "flag", "expected"), AMBIGUOUS)
def test_refusal_names_the_flag_that_settles_it(content, flag, expected):
    with pytest.raises(InputError) as refusal:
        load(content)
    assert flag in str(refusal.value)
    assert "ReadOptions(" in str(refusal.value)
    parser = argparse.ArgumentParser()
    add_reading_arguments(parser)
    assert columns(content, **vars(read_options(parser.parse_args(shlex.split(flag))))) == expected


def test_late_short_row_is_refused_with_its_line():
    with pytest.raises(InputError, match="Line 100,002 "):
        load("a,b\n" + "1,\n" * 100_000 + "1\n2,3\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": 1}\n{"a": 2,}', "Line 2 "),
        ('{"a": {"0": 1, "1": 2}}', "one JSON object for each row"),
        ('{"a":' * 5000 + "1" + "}" * 5000, "one JSON object for each row"),
    ],
    ids=["damaged", "by columns", "deep"],
)
def test_bad_json(content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_other_options():
    assert column(["-999", "5"], missing=["-999"]) == [None, 5]
    assert column(["NA", "5"], text="v") == ["NA", "5"]
    assert columns("a b\n1   2\n", separator="space") == {"a": [1], "b": [2]}
    assert columns("p,q\na,b\n1,2\n", header_row=2) == {"a": [1], "b": [2]}
    assert columns("{a},b\n1,2\n", format="csv") == {"{a}": [1], "b": [2]}
    with pytest.raises(OptionError, match="Did you mean 'age'"):
        load("age,b\n1,2\n", text=["agee"])


@pytest.mark.parametrize(
    "options",
    [{"separator": ";;"}, {"encoding": "hex"}, {"ragged": "x"}, {"header_row": -1}, {"quote": ","}],
)
def test_bad_options(options):
    with pytest.raises(OptionError):
        ReadOptions(**options)


def test_unwanted_column_cannot_stop_the_run():
    table = load("d,n\n01/02/2024,1\n", wanted=lambda name: name != "d")
    assert table.frame.to_dict(as_series=False) == {"d": [None], "n": [1]}


def test_sheets(tmp_path):
    pytest.importorskip("python_calamine")
    path = tmp_path / "book.xlsx"
    with pytest.importorskip("xlsxwriter").Workbook(path) as book:
        pl.DataFrame({"a": [1]}).write_excel(book, "first")
        sheet = book.add_worksheet("second")
        sheet.write_column("A3", ["Title", "", "b", *range(2000), "<5"])
        sheet.write_column("B5", ["c", *["x"] * 2001])
    with pytest.raises(InputError, match="--sheet first"):
        load_table(path)
    with pytest.raises(OptionError, match="'second'"):
        load_table(path, ReadOptions(sheet="third"))
    assert load_table(path, ReadOptions(sheet=1)).frame.columns == ["a"]
    for header_row in (None, 5):
        table = load_table(path, ReadOptions(sheet="second", header_row=header_row))
        assert table.frame["b"].to_list() == [*range(2000), None]
        assert "'<5'" in table.notes[-1]


@pytest.mark.parametrize(
    "content",
    [
        lambda: "a," * 100_001 + "a\n",
        lambda: "a,b\n1," + "x" * 1_000_001 + "\n",
        lambda: "a,b\n" + "1,x\n" * 100_000 + '1,"' + "x\n" * 600_000 + '"\n',
        lambda: gzip.compress(b"x" * 17_000_000, 1),
    ],
)
def test_limits(content):
    with pytest.raises(LimitError, match="limit"):
        load(content())
