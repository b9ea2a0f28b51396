"""Kernels stay inside their scratch arrays, and rely on nothing that those held before."""

import sys
from concurrent.futures import ThreadPoolExecutor
from math import prod

import numpy as np
import polars as pl
import pytest

import skewcube
from skewcube.runtime.arrays import aligned
from skewcube.runtime.scratch import scratch
from skewcube.search import judging

GUARD, JUNK = 512, 0xA5
QUESTIONS = {
    "target": lambda table: skewcube.find(table, "y"),
    "independent": lambda table: skewcube.find(table, exclude=["y"]),
    "weighted": lambda table: skewcube.find(table, "y", weights=1 + np.arange(len(table)) % 3),
}


def mixed(rows):
    """Columns of each kind, as wide as a vector of lanes or a byte allows, and just past that."""
    random = np.random.default_rng(rows)
    cause = random.random(rows)
    table = {f"b{i}": random.random(rows) < cause for i in range(3)}
    for values in (16, 17, 255):
        table[f"c{values}"] = [f"v{own}" for own in random.permutation(rows) % values]
    table["x"], table["y"] = cause + random.random(rows), table["b0"] ^ table["b1"]
    return pl.DataFrame(table)


@pytest.mark.parametrize("way", ["tables", "covers", "growth", "growth in small batches"])
@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize("rows", [511, 1024, 8193])
def test_no_write_passes_an_array(rows, question, way, force, monkeypatch):
    table, guards = mixed(rows), []
    expected = QUESTIONS[question](table).to_dict()

    def exact(name, shape, dtype):
        space = aligned((prod(shape) * np.dtype(dtype).itemsize + 2 * GUARD,), np.uint8)
        space.fill(JUNK)
        guards.append((name, space[:GUARD], space[-GUARD:]))
        return np.ndarray(shape, dtype, space, GUARD)

    force(way)
    for name, module in list(sys.modules.items()):
        if name.startswith("skewcube.") and vars(module).get("scratch") is scratch:
            monkeypatch.setattr(module, "scratch", exact)
    assert QUESTIONS[question](table).to_dict() == expected and expected["findings"]
    assert guards
    assert not {name for name, *ends in guards if (np.concatenate(ends) != JUNK).any()}


def test_searches_at_once_share_nothing():
    asks = [(ask, mixed(rows)) for rows in (1024, 3000, 8193) for ask in QUESTIONS.values()]
    expected = [ask(table).to_dict() for ask, table in asks]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda own: own[0](own[1]).to_dict(), asks)) == expected


def test_a_set_that_outgrows_its_room_is_judged_again(monkeypatch):
    random = np.random.default_rng(0)
    numbers = random.random((5000, 3))
    events = random.random(5000) < 2 * numbers.prod(axis=1)
    expected, work_for, asked = skewcube.find(numbers, events), judging.work_for, []

    def cramped(*sizes):
        asked.append(sizes[-2])
        return work_for(*sizes[:-2], sizes[-2] >> 10, sizes[-1])

    monkeypatch.setattr(judging, "work_for", cramped)
    monkeypatch.setattr(judging, "MAX_CANDIDATES", 1 << 28)
    assert skewcube.find(numbers, events).to_dict() == expected.to_dict()
    assert len(set(asked)) > 1 and max(len(own.conditions) for own in expected) == 3


def test_too_many_candidates_end_the_search_at_the_depth_before(monkeypatch):
    random = np.random.default_rng(0)
    numbers = random.random((20_000, 3))
    monkeypatch.setattr(judging, "MAX_CANDIDATES", 1 << 18)
    findings = skewcube.find(numbers, random.random(20_000) < 2 * numbers.prod(axis=1), bins=24)
    assert not findings.complete and findings.depth_finished == 2 and len(findings) > 0
    assert "lower bins" in repr(findings)
