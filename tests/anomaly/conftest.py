from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from skewcube.cli.main import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(table, *flags, status=0):
        pl.DataFrame(table).write_parquet("t.parquet")
        assert main(["anomalies", "t.parquet", *flags]) == status
        return capsys.readouterr()

    return run


@pytest.fixture
def mixed():
    """400 rows of every kind of column, with dependence and missing values."""
    random = np.random.default_rng(0)
    age = random.integers(18, 80, 400)
    return {
        "age": age.tolist(),
        "pay": [
            None if i % 31 == 0 else float(a * random.uniform(9, 12)) for i, a in enumerate(age)
        ],
        "job": [
            None if i % 47 == 0 else "retired" if a > 64 else "work" for i, a in enumerate(age)
        ],
        "owner": (random.random(400) < age / 100).tolist(),
        "day": [date(2024, 1, 1) + timedelta(int(d)) for d in random.exponential(40, 400)],
    }


@pytest.fixture
def odd_pair():
    """(a, x) and (b, y) a hundred times each, then (a, y) once."""
    return {"p": list("a" * 100 + "b" * 100 + "a"), "q": list("x" * 100 + "y" * 101)}
