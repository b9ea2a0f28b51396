"""`skewcube spectrum`."""

import argparse
import json

import naive_boolean as naive
import numpy as np
import polars as pl
import pytest

from skewcube import InputError, OptionError
from skewcube.cli import spectrum

X = np.random.default_rng(0).choice([-1, 1], (3000, 4))
X[:, 3] = -X[:, 0] * X[:, 1]


@pytest.fixture
def run(tmp_path, capsys):
    columns = {
        "flag": X[:, 0] < 0,
        "bit": (1 - X[:, 1]) // 2,
        "sign": X[:, 2],
        "=word\x1b": np.where(X[:, 3] < 0, "yes", "no"),
        "age": np.arange(len(X)) % 70,
        "gappy": [None, *(X[1:, 0] * X[1:, 2]).tolist()],
    }
    pl.DataFrame(columns).write_csv(tmp_path / "table.csv")

    def command(*arguments):
        parser = argparse.ArgumentParser()
        spectrum.add_arguments(parser)
        assert spectrum.run(parser.parse_args([str(tmp_path / "table.csv"), *arguments])) == 0
        return capsys.readouterr()

    return command


def test_the_default_shows_the_planted_set_alone(run):
    out, err = run()
    assert "    -1.0000  flag * bit * =word\\x1b" in out and "at least 0.1: 1 " in out
    assert "=word\\x1b = yes" in out and "\x1b" not in out
    assert "'age' has 70 values; 'gappy' is missing in 1" in err


def test_every_coefficient_equals_its_mean(run):
    result = json.loads(run("--format", "json", "--threshold", "0.01", "--degree", "2").out)
    names = [column["column"] for column in result["columns"]]
    found = {
        tuple(map(names.index, c["columns"])): c["coefficient"] for c in result["coefficients"]
    }
    sets = naive.subsets(4, 2)[1:]
    means = zip(sets, naive.features(X, sets).mean(axis=0), strict=True)
    assert found and found == pytest.approx({key: mean for key, mean in means if abs(mean) >= 0.01})


def test_a_target_with_a_gap(run):
    out, err = run("--target", "gappy", "--degree", "2", "--format", "csv")
    assert out == "columns,degree,coefficient\nflag * sign,2,1.0\n"
    assert "missing 'gappy': 1." in err


def test_choosing_columns_and_rows_of_output(run, tmp_path):
    assert "Lower --threshold" in run("--exclude", "bit").out
    assert "columns: 2," in run("--columns", "flag", "bit").out
    path = tmp_path / "out.json"
    assert "largest 2 of" in run("--threshold", "0.001", "--top", "2", "--output", str(path)).err
    assert len(json.loads(path.read_text())["coefficients"]) == 2


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (["--target", "flg"], OptionError, "Did you mean 'flag'"),
        (["--target", "age"], InputError, "'age' has 70 values"),
        (["--columns", "flag", "age"], InputError, "'age' has 70 values"),
        (["--degree", "0"], OptionError, "--degree"),
        (["--threshold", "0"], OptionError, "--threshold"),
    ],
)
def test_bad_arguments(run, arguments, error, message):
    with pytest.raises(error, match=message):
        run(*arguments)
