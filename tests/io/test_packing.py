"""A long CSV file is held in short types, and nothing that a user sees tells."""

import numpy as np
import polars as pl
import pytest
from scale_tables import QUESTIONS, in_memory, table

import skewcube
from skewcube.io import decoding, evidence, packing
from skewcube.io.load import load_table
from skewcube.io.sources import open_source


@pytest.fixture(autouse=True)
def short_blocks(monkeypatch):
    monkeypatch.setattr(decoding, "FIRST_CHUNK_BYTES", 2000)
    monkeypatch.setattr(decoding, "CHUNK_BYTES", 20_000)
    for module in (evidence, packing):
        monkeypatch.setattr(module, "LEAST_ROWS", 100)
        monkeypatch.setattr(module, "MOST_TEXTS", 300)


def saved(frame, path):
    frame.write_csv(path)
    return path


def held(path):
    (own,) = open_source(path, frugal=False).parts[0].batches()
    return own


@pytest.mark.parametrize("question", QUESTIONS)
def test_findings_equal_those_of_the_frame(question, tmp_path, monkeypatch):
    monkeypatch.setattr("skewcube.engine.feed.MAX_ROWS", 700)
    paths = [saved(table(seed), tmp_path / f"{seed}.csv") for seed in (0, 1)]
    assert held(paths[0]).packed.keys() == {"city", "age", "times"}
    assert QUESTIONS[question](*paths).to_dict() == in_memory(question)


def test_the_cells_and_types_are_those_of_the_loaded_table(tmp_path):
    random, rows = np.random.default_rng(0), 9000
    late = np.arange(rows) > 8000

    def texts(*choices):
        return random.choice(choices, rows).tolist()

    frame = {
        "gaps": texts("a", "a long text, with a comma", "NA", "", " padded "),
        "late word": np.where(late, texts("c", "d"), texts("a", "b")),
        "grows": [f"id{own // 10}" for own in range(rows)],
        "distinct": [f"id{own}" for own in range(rows)],
        "late text": np.where(late, [f"x{own}" for own in range(rows)], texts("1", "2")),
        "truths": texts("yes", "No", "TRUE"),
        "money": texts("$5", "$1,200", "?"),
        "bytes": texts("-127", "127", ""),
        "late large": np.where(late, 2**31, 3),
        "late short": np.where(late, -129, 3),
        "late fraction": np.where(late, "0.5", "3"),
        "late gap": np.where(late, texts("NA", "-", "1000"), "3"),
        "lowest": np.where(late, -(2**63), 0),
    }
    path = saved(pl.DataFrame(frame), tmp_path / "t.csv")
    packed, whole = held(path), load_table(path)
    assert packed.packed.keys() >= {"gaps", "late word", "bytes", "late short"}
    assert not whole.packed and not packed.packed.keys() & {"grows", "distinct", "late large"}
    assert (packed.dtypes, packed.notes) == (whole.dtypes, whole.notes)
    assert packed.frame.cast(packed.dtypes).equals(whole.frame)


def test_an_expression_sees_text_and_whole_numbers_of_full_length(tmp_path):
    target = pl.col("age") * 1000 * pl.col("city").str.len_chars()
    path = saved(table(), tmp_path / "t.csv")
    assert skewcube.find(path, target).to_dict() == skewcube.find(table(), target).to_dict()
