"""The command line, run in this process."""

import csv
import gzip
import io
import json
import os

import numpy as np
import polars as pl
import pytest

import skewcube

LATE = ("--target", "late")


def test_the_demo(command):
    ran = command("demo")
    assert ran.status == 0 and "Higher (" in ran.out and "overall" in ran.out and "--all" in ran.out
    assert "nycflights13" in ran.err


def test_all_shows_every_finding(command, orders, orders_file):
    lines = command("find", orders_file, *LATE, "--all").out.splitlines()
    for finding in skewcube.find(orders, "late"):
        assert any(line.endswith(f" {finding}") for line in lines)


def test_inspect(command, orders, tmp_path):
    extra = {"year": 2024, "half": pl.when(pl.int_range(pl.len()) % 2 == 0).then("dock")}
    orders.with_columns(**extra).write_csv(path := tmp_path / "orders.csv")
    text = command("inspect", path, "--cuts", "load=50").out
    lines = {line.split()[0]: " ".join(line.split()[1:]) for line in text.splitlines() if line}
    assert lines["load"].startswith("number") and lines["load"].endswith("load < 50; load >= 50")
    assert lines["year"].endswith("skipped: it holds one value only") and "50" in lines["half"]
    assert json.loads(command("inspect", path, "--format", "json").out) == skewcube.inspect(path)
    assert len(command("inspect", path, "--format", "csv").out.splitlines()) == 8


def test_exit_statuses(command, orders_file):
    asked = ("find", orders_file, *LATE)
    assert command(*asked).status == 0
    assert command(*asked, "--fail-on-findings").status == 1
    assert command(*asked, "--fail-on-findings", "--min-skew", 50).status == 0
    assert command(*asked, "--fail-on-findings", "--time-limit", 1e-9).status == 3


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("absent.csv", "absent.csv"),
        ("empty.csv", "empty"),
        ("header.csv", "no rows"),
        ("broken.parquet", "broken.parquet"),
        ("good.csv --target nope", "no column 'nope'"),
        ("good.csv --target same", "always"),
        ("good.csv --target word", "event"),
        ("good.csv --target y --event 7", "never occurs"),
        ("good.csv --event 1", "give a target"),
        ("good.csv --target y --reference uniform", "not both"),
        ("good.csv --reference unifrom", "independent, uniform"),
        ('good.csv --reference {"y":3}', "reference must be"),
        ("good.csv --reference nested.json", "shares as JSON"),
        ("good.csv --depth 0", "depth must be"),
        ("good.csv --depth x", "--depth"),
        ("good.csv --bins 1", "bins must be"),
        ("good.csv --alpha 2", "alpha must be"),
        ("good.csv --min-skew nan", "min_skew must be"),
        ("good.csv --cuts n", "--cuts takes"),
        ("good.csv --cuts n=a,b", "holds numbers"),
        ("good.csv --columns n --exclude n", "no columns left"),
        ("good.csv --weights word", "must be a number"),
        ("good.csv --output good.csv", "overwrite an input"),
        ("good.csv --reference shares.json --output shares.json", "overwrite an input"),
        ("good.csv --output absent/out.json", "folder that exists"),
        ("good.csv --output a.json --report a.json", "overwrite"),
    ],
)
def test_bad_input_gets_a_message_and_status_2(command, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    files = {
        "good.csv": "n,word,same,y\n1,a,s,0\n2,b,s,1\n3,c,s,0\n",
        "empty.csv": "",
        "header.csv": "a,b\n",
        "broken.parquet": "PAR1 and no more",
        "nested.json": "[" * 10**5,
        "shares.json": '{"y": {"0": 0.5, "1": 0.5}}',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    ran = command("find", *arguments.split())
    assert (ran.status, ran.out) == (2, "") and words in ran.err and "Traceback" not in ran.err


def test_a_search_too_large_is_refused_with_its_size_and_the_ways_out(command, tmp_path):
    pl.DataFrame(np.random.default_rng(0).random((100, 300))).write_parquet(
        tmp_path / "wide.parquet"
    )
    ran = command("find", tmp_path / "wide.parquet", "--depth", 5)
    assert ran.status == 2 and "300 columns at depth 5" in ran.err and "e+" in ran.err
    assert all(option in ran.err for option in ("depth", "bins", "support", "columns"))


def test_a_failed_run_leaves_the_output_whole(command, orders_file, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    (output := tmp_path / "out.json").write_text("earlier")
    assert command("find", orders_file, "--target", "nope", "--output", output).status == 2
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full_disk)
        assert "No space" in command("find", orders_file, *LATE, "--output", output).err
    assert output.read_text() == "earlier" and list(tmp_path.iterdir()) == [output]
    assert command("find", orders_file, *LATE, "--output", output).out == ""
    assert skewcube.load(output) == skewcube.find(orders_file, "late")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", "\t=1", "a\n=1", "\x1b[2J", "\u202ea"])
def test_values_stay_text(command, tmp_path, text):
    table = pl.DataFrame({text: [text, "b"] * 50, f"{text}y": [text, "b"] * 50, f"{text}same": "s"})
    table.write_parquet(path := tmp_path / "odd.parquet")
    target = f"--target={text}y"
    for arguments in (["find", path, target], ["inspect", path], ["find", path, target + "z"]):
        for form in ("table", "json", "csv"):
            ran = command(*arguments, "--format", form)
            assert (ran.out + ran.err).replace("\n", "").isprintable() and ran.out + ran.err
        for row in csv.reader(io.StringIO(ran.out)):
            for cell in row:
                assert not cell.lstrip().startswith(tuple("=+-@")) or float(cell) < 0


def test_markup_is_printed_as_it_is(command, tmp_path):
    pl.DataFrame({"x": ["[red]a[/]", "b"] * 50, "y": [1, 0] * 50}).write_csv(tmp_path / "a.csv")
    assert "x = [red]a[/]" in command("find", tmp_path / "a.csv", "--target", "y").out


FORMS = {
    "a.parquet": lambda table, path: table.write_parquet(path),
    "a.arrow": lambda table, path: table.write_ipc(path),
    "a.jsonl": lambda table, path: table.write_ndjson(path),
    "a.xlsx": lambda table, path: table.write_excel(path),
    "a [1].tsv": lambda table, path: table.write_csv(path, separator="\t"),
    "a.csv.gz": lambda table, path: path.write_bytes(gzip.compress(table.write_csv().encode())),
    "german.csv": lambda table, path: path.write_text(
        "Orders\n\n" + table.write_csv(separator=";", decimal_comma=True), "utf-16", newline="\r\n"
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_file_form_gives_the_same_findings(command, orders, tmp_path, name):
    table = orders.head(2000).with_columns(
        (pl.col("load") / 4).replace(25, None), day=(pl.col("load") + 19_000).cast(pl.Date)
    )
    FORMS[name](table, tmp_path / name)
    ran = command("find", tmp_path / name, *LATE, "--format", "json")
    assert json.loads(ran.out)["findings"] == skewcube.find(table, "late").to_dict()["findings"]
