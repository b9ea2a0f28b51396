import csv
import io
import json
import subprocess
import sys

import polars as pl
import pytest

from skewcube import PIDScore


def test_the_top_rows_come_with_reasons_and_notes_go_apart(run, odd_pair):
    out, err = run(odd_pair | {"same": [1] * 201}, "--top", "2")
    header, first, _ = out.splitlines()
    assert header.split() == ["row", "score", "seen", "expected", "reason"]
    assert first.split()[0] == "201"
    assert first.endswith("1      50.8  p = a and q = y")
    assert "Skipped 'same'" in err


def test_json_and_the_scores_file_match_the_library(run, mixed):
    saved = json.loads(run(mixed, "--format", "json", "--scores", "s.csv").out)
    model = PIDScore().fit(mixed)
    scores = -model.score_samples(mixed)
    assert pl.read_csv("s.csv").rows() == list(enumerate(scores.tolist(), 1))
    assert [entry["score"] for entry in saved["anomalies"]] == sorted(scores, reverse=True)[:10]
    top = saved["anomalies"][0]
    assert model.explain(mixed)[top["row"] - 1].to_dict().items() <= top.items()


def test_an_id_names_rows_and_is_not_scored(run, odd_pair):
    table = odd_pair | {"key": [n**3 for n in range(201)]}
    run(table, "--id", "key", "--output", "top.json", "--scores", "s.parquet")
    with open("top.json") as file:
        saved = json.load(file)
    assert (saved["columns"], saved["anomalies"][0]["id"]) == (["p", "q"], 200**3)
    assert pl.read_parquet("s.parquet")["id"].to_list() == table["key"]


@pytest.mark.parametrize(
    "flags",
    [
        "--method exact",
        "--depth 1",
        "--bins 5",
        "--columns age pay",
        "--exclude job,day",
        "--categorical age",
        "--top 3",
    ],
)
def test_each_flag_changes_the_result(run, mixed, flags):
    assert run(mixed, *flags.split()).out != run(mixed).out


def test_sparse_cubes_are_listed(run, odd_pair):
    out = run(odd_pair, "--sparse-cubes", "2", "--format", "csv").out
    (cube,) = csv.DictReader(io.StringIO(out))
    assert (cube["reason"], float(cube["sparsity"])) == ("p = a and q = y", 201 / 4)
    assert "p = a and q = y" in run(odd_pair, "--sparse-cubes", "2").out
    assert "Lower --sparse-cubes" in run(odd_pair, "--sparse-cubes", "99").err


def test_users_text_stays_text(run, tmp_path):
    table = {"=c<i>": ["ok"] * 99 + ["<script>\x1b[2J"], "key": ["@k"] * 100}
    out = run(table, "--id", "key", "--report", "r.html", "--scores", "s.csv").out
    assert "<script>\\x1b[2J" in out
    page = (tmp_path / "r.html").read_text()
    assert "&#34;=c&lt;i&gt;&#34; = &#34;&lt;script&gt;" in page
    assert "<script" not in page
    assert set(pl.read_csv("s.csv")["id"]) == {"'@k"}
    top = next(csv.DictReader(io.StringIO(run(table, "--format", "csv").out)))
    assert top["reason"].startswith('"=c')


def test_the_report_lists_the_rows_and_the_skipped_columns(run, mixed, tmp_path):
    saved = json.loads(run(mixed | {"z": [0] * 400}, "--report", "r.html", "--format", "json").out)
    page = (tmp_path / "r.html").read_text()
    for entry in saved["anomalies"]:
        assert f'<td class="number">{entry["row"]}</td>' in page
    assert "Skipped <code>z</code>" in page


def test_infinite_and_equal_scores_still_give_strict_json_and_a_page(run):
    table = {"x": [0.0, 1.0] * 50 + [float("inf")]}
    saved = json.loads(run(table, "--format", "json", "--report", "r.html").out)
    assert saved["anomalies"][0]["values"] == {"x": "inf"}
    assert "in no sparse cube" in run({"x": [0, 1] * 50}, "--report", "r.html").out


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--exclude pp", "Did you mean 'p'"),
        ("--id key", "--id names no column"),
        ("--exclude p q", "No column is left"),
        ("--top 0", "--top"),
        ("--scores t.parquet", "overwrite an input"),
        ("--scores a.csv --output ./a.csv", "overwrite the file of --output"),
    ],
)
def test_a_bad_flag_is_named(run, odd_pair, flags, words):
    assert words in run(odd_pair, *flags.split(), status=2).err


def test_the_command_runs_without_scikit_learn(run, odd_pair):
    run(odd_pair)
    code = (
        "import sys; sys.modules['sklearn'] = None; from skewcube.cli.main import main; "
        "sys.exit(main(['anomalies', 't.parquet']))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, "p = a and q = y" in done.stdout) == (0, True), done.stderr
