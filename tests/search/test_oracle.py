"""The search equals the naive one on random tables."""

import numpy as np
import polars as pl
import pytest
from naive import GRID, Search, as_naive

import skewcube
from skewcube.search import narrowing

QUESTIONS = ("independent", "uniform", "marginals", "target", "compare")
WAYS = ("growth", "tables", "growth in small batches", "covers", "growth out of memory")


def random_table(random, rows):
    """Columns of each kind that lean on a hidden cause, some with missing values."""
    cause, table, ordered = random.random(rows), {}, []
    for index in range(random.integers(2, 5)):
        kind, size = random.choice(["boolean", "text", "number"]), random.integers(2, 5)
        lean = random.choice([0, 0.5, 0.9])
        draws = np.where(random.random(rows) < lean, cause, random.random(rows)) ** random.choice(
            [1, 2]
        )
        codes = (draws * (2 if kind == "boolean" else size)).astype(int).tolist()
        labels = {"boolean": [False, True], "text": "abcd", "number": [10, 20, 30, 40]}[kind]
        gaps = random.random(rows) < random.choice([0, 0, 0.15])
        table[f"c{index}"] = [
            None if gap else labels[code] for code, gap in zip(codes, gaps, strict=True)
        ]
        ordered += [f"c{index}"] * (kind == "number")
    first, second = (np.array([hash_free(v) for v in table[name]]) for name in ("c0", "c1"))
    chance = np.where((first + second) % 2, 0.7, 0.15) if random.random() < 0.5 else cause**2
    events = random.random(rows) < chance
    events[:2] = True, False
    return table, ordered, events


def hash_free(value):
    return sum(str(value).encode())


def random_options(random, minimality):
    return {
        "depth": int(random.integers(1, 5)),
        "min_skew": float(random.choice([0.1, 0.2, 0.5, 1])),
        "margin": float(random.choice([0, 0.2, 0.2, 0.5, 1])),
        "alpha": [None, 0.05, 1.0][random.integers(3)],
        "min_support": float(random.choice([0, 0.02, 0.1])),
        "minimality": minimality,
        "direction": str(random.choice(["both", "both", "higher", "lower"])),
    }


def both_answers(question, table, ordered, events, options, **extra):
    frame, rows = pl.DataFrame(table), frozenset(np.flatnonzero(events).tolist())
    extra |= GRID
    if question == "target":
        found = skewcube.find(frame, target=events, event=True, **options, **extra)
        return found, Search(table, ordered, rows, **options)
    if question == "compare":
        found = skewcube.compare(frame.filter(events), frame.filter(~events), **options, **extra)
        return found, Search(table, ordered, rows, compare=True, **options)
    reference = None if question == "independent" else question
    if question == "marginals":
        values = sorted(set(table["c0"]) - {None})
        values = [False, True] if isinstance(values[0], bool) else values
        shares = {1: [1], 2: [0.3, 0.7], 3: [0.5, 0, 0.5], 4: [0.1, 0.2, 0.3, 0.4]}[len(values)]
        reference = {"c0": dict(zip(values, shares, strict=True))}
    found = skewcube.find(frame, reference=reference, **options, **extra)
    return found, Search(table, ordered, reference=reference, **options)


def assert_equal(found, naive):
    ours, theirs = as_naive(found), naive.findings()
    assert ours.keys() == theirs.keys()
    for cube, (skew, p) in theirs.items():
        assert ours[cube] == (pytest.approx(skew), p and pytest.approx(p, rel=1e-7, abs=0))
    return len(theirs)


@pytest.mark.parametrize("minimality", ["relative", "fixed", "none"])
@pytest.mark.parametrize("question", QUESTIONS)
def test_equals_the_oracle(question, minimality, force):
    total = 0
    for seed in range(120):
        force(WAYS[seed % len(WAYS)])
        random = np.random.default_rng([seed, QUESTIONS.index(question), len(minimality)])
        table = random_table(random, int(random.choice([12, 60, 200])))
        total += assert_equal(*both_answers(question, *table, random_options(random, minimality)))
    assert total > 30


@pytest.mark.parametrize("question", QUESTIONS)
def test_unit_weights_equal_the_oracle(question):
    """The path for real-valued measures, and the test on effective sizes, on plain rows."""
    total = 0
    for seed in range(10):
        random = np.random.default_rng([seed, 99])
        table, ordered, events = random_table(random, 200)
        weights = np.full(200, 0.3)
        weights = (weights[events], 7 * weights[~events]) if question == "compare" else weights
        options = random_options(random, "relative")
        total += assert_equal(
            *both_answers(question, table, ordered, events, options, weights=weights)
        )
    assert total > 10


@pytest.mark.parametrize("question", QUESTIONS)
def test_narrowed_sets_equal_the_oracle(question, force, monkeypatch):
    force("tables")
    monkeypatch.setattr(narrowing, "WIDE", 3)
    monkeypatch.setattr(narrowing, "LEAST_CELLS", 0)
    monkeypatch.setattr(narrowing, "PART_CELLS", 1)
    random = np.random.default_rng(5)
    cause = random.integers(7, size=400)
    noisy = [np.where(random.random(400) < 0.7, cause, random.integers(7, size=400)) for _ in "abc"]
    table = {f"c{i + 1}": [f"v{code}" for code in own] for i, own in enumerate(noisy)}
    table["c0"] = random.choice([10, 20, 30], 400).tolist()
    events = random.random(400) < np.where(sum(noisy) % 3, 0.2, 0.7)
    options = {"depth": 4, "alpha": None, "min_support": 0.01}
    found, naive = both_answers(question, table, ["c0"], events, options)
    assert assert_equal(found, naive) > 20
    assert any(len(own.conditions) > 2 for own in found)


@pytest.mark.parametrize("way", ["growth", "tables"])
@pytest.mark.parametrize("reference", [None, "uniform"])
def test_a_column_of_more_values_than_a_byte_holds(reference, way, force):
    force(way)
    random = np.random.default_rng(0)
    codes = random.integers(300, size=900)
    table = {
        "a": [f"v{code:03}" for code in codes],
        "b": (codes % 7 < random.integers(7, size=900)).tolist(),
    }
    options = {"alpha": None, "min_support": 0.003, "depth": 2}
    found = skewcube.find(table, reference=reference, **options, **GRID)
    assert assert_equal(found, Search(table, reference=reference, **options)) > 100


@pytest.mark.parametrize("question", ["target", "compare"])
@pytest.mark.parametrize("bins", [(6, 6, 4), (4, 4, 4, 2)])
def test_columns_of_many_intervals_equal_the_oracle(question, bins):
    """Such tables are turned, and their planes are spread at once."""
    deep = 0
    for seed in range(2):
        random = np.random.default_rng(seed)
        codes = [random.integers(own, size=600) for own in bins]
        table = {f"c{at}": own.tolist() for at, own in enumerate(codes)}
        inside = (codes[0] > 1 + seed) & (codes[1] < 2) & (codes[2] >= 2)
        events = random.random(600) < np.where(inside, 0.9, 0.05 + 0.03 * codes[seed])
        options = {"depth": len(bins), "alpha": 1.0, "min_support": 0.01}
        found, naive = both_answers(question, table, list(table), events, options)
        assert_equal(found, naive)
        deep += sum(len(own.conditions) > 2 for own in found)
    assert deep
