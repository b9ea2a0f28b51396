"""Growth and covers give what plain tables do, on tables too large for the naive search."""

import numpy as np
import polars as pl
import pytest

import skewcube
from skewcube.engine import feed, packed
from skewcube.search import growth

QUESTIONS = {
    "target": lambda table, **options: skewcube.find(table, "y", **options),
    "independent": lambda table, **options: skewcube.find(table, exclude=["y"], **options),
    "uniform": lambda table, **options: skewcube.find(table, reference="uniform", **options),
    "compare": lambda table, **options: skewcube.compare(
        *table.partition_by("y", include_key=False), **options
    ),
}


def categories(rows):
    """Over a hundred conditions, with copies, near copies, gaps and a column of several axes."""
    random = np.random.default_rng(rows)
    cause = random.random(rows)
    table = {f"b{i}": random.random(rows) < 0.05 + 0.15 * i * cause for i in range(7)}
    for values in (3, 4, 9, 40):
        codes = (random.zipf(1.4, rows) + (cause > 0.7)) % values
        table[f"c{values}"] = [None if own == 2 else f"v{own}" for own in codes]
    table["many"] = [f"v{own}" for own in random.integers(300, size=rows)]
    table["copy"], table["near"] = table["b3"], table["b4"] ^ (random.random(rows) < 3 / rows)
    odd = table["b4"] ^ table["b5"] ^ table["b6"] ^ table["b3"]
    table["y"] = random.random(rows) < np.where(odd, 0.7, 0.3 * cause)
    return pl.DataFrame(table)


@pytest.mark.parametrize("way", ["growth", "growth in small batches", "covers"])
@pytest.mark.parametrize("question", QUESTIONS)
def test_same_findings(question, way, force):
    table, ask = categories(6001), QUESTIONS[question]
    force("tables")
    expected = ask(table, depth=4, min_support=0.002)
    force(way)
    assert ask(table, depth=4, min_support=0.002).to_dict() == expected.to_dict()
    assert max(len(own.conditions) for own in expected) > 2


@pytest.mark.parametrize("question", QUESTIONS)
def test_growth_over_several_blocks_and_stretches(question, force, monkeypatch):
    table, ask = categories(20_011).drop("many"), QUESTIONS[question]
    force("tables")
    expected = ask(table).to_dict()
    force("growth")
    monkeypatch.setattr(feed, "MAX_ROWS", 9000)
    monkeypatch.setattr("skewcube.engine.store.MAX_ROWS", 9000)
    monkeypatch.setattr(packed, "STRETCH_BYTES", 0)
    assert ask(table).to_dict() == expected and expected["findings"]


def test_deep_growth(force):
    bits = np.random.default_rng(0).random((4000, 8)) < 0.5
    force("growth")
    findings = skewcube.find(bits, bits[:, :6].sum(axis=1) % 2 == 1, True, depth=7)
    assert [len(own.conditions) for own in findings] == [6] * 64


def test_growth_out_of_memory_leaves_no_endless_search(force, monkeypatch):
    force("growth")
    monkeypatch.setattr(growth, "KEPT_VECTORS", 3)
    monkeypatch.setattr("skewcube.search.costs.MAX_WORK", 1e7)
    bits = np.random.default_rng(0).random((500, 80)) < 0.5
    with pytest.raises(skewcube.LimitError, match="Lower depth to 2"):
        skewcube.find(bits, "x0")
