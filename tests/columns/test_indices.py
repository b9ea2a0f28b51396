"""Columns become the same indices and buckets as plain Python gives."""

import gc
import struct
from collections import defaultdict

import numpy as np
import polars as pl
import pytest

from skewcube.columns import summary
from skewcube.columns.dictionaries import dictionary_of
from skewcube.io.arrow import known_text_indices, stored_indices, text_hashes, text_indices
from skewcube.io.load import Table


@pytest.fixture(autouse=True, params=[500, 10**9], ids=["chunk by chunk", "joined"])
def chunks(request, monkeypatch):
    monkeypatch.setattr("skewcube.io.arrow._SHORT_CHUNK", request.param)


def texts(kinds, rows):
    """Texts on both sides of the 12 bytes that a view holds, alike at each end."""
    random = np.random.default_rng(kinds)
    known = ["", None, "é" * 6, "é" * 6 + "x", "a\0", "a"]
    known += [f"{'same' * (i % 7)}{i}{'tail' * (i % 5)}" for i in range(kinds)]
    return [known[own] for own in random.integers(len(known), size=rows)]


def forms(column):
    yield column
    yield column[13:]
    yield pl.concat([column[:999], column[999:]], rechunk=False)[5:-7]
    yield column.to_frame().select(pl.when(pl.int_range(pl.len()) % 3 > 0).then("a"))["a"]
    yield column[:0]


def values_of(column):
    dictionary = dictionary_of(Table(column.to_frame()), "a")
    del column
    gc.collect()
    labels = dictionary.values(list(range(dictionary.size + 1)))
    assert len(set(labels)) == len(labels)
    assert (
        dictionary.tally().tolist() == np.bincount(dictionary.indices, None, len(labels)).tolist()
    )
    return [labels[own] for own in dictionary.indices]


@pytest.mark.parametrize("kinds", [3, 250, 251, 40_000])
@pytest.mark.parametrize("dtype", ["text", "enum", "categorical"])
def test_texts(kinds, dtype):
    column = pl.Series("a", texts(kinds, 3000 + 3 * kinds))
    if dtype != "text":
        fresh = pl.Categorical(pl.Categories.random())
        column = column.cast(pl.Enum(column.drop_nulls().unique()) if dtype == "enum" else fresh)
    for own in forms(column):
        assert values_of(own) == own.to_list()


def test_booleans():
    for own in forms(pl.Series("a", np.random.default_rng(0).random(5001) < 0.3)):
        assert values_of(own) == own.to_list()


# Texts of each length round a view's 12 bytes and a word's 8, which differ in one byte only.
TEXTS = [
    None,
    "",
    "\0",
    *(f"{'a' * at}b{'a' * (n - at)}" for n in range(50) for at in range(n + 1)),
]
SHAPES = {
    "whole": lambda series: series,
    "sliced": lambda series: series[13:-5],
    "chunked": lambda series: pl.concat([series[701:], series[3:701]], rechunk=False),
    "shortened": lambda series: series.str.slice(1, 13),
    "missing": lambda series: series.clear(70),
    "empty": lambda series: series.clear(),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_texts_that_differ_in_one_byte(shape):
    series = SHAPES[shape](pl.concat([pl.Series(TEXTS), pl.Series(TEXTS[::-1])]))
    values = series.to_list()
    indices, firsts = text_indices(series)
    labels = [*(values[row] for row in firsts), None]
    assert [labels[index] for index in indices] == values
    assert len(set(labels)) == len(labels)
    known = labels[:-1:2]
    places = {text: place for place, text in enumerate(known)} | {None: len(known) + 1}
    expected = [places.get(value, len(known)) for value in values]
    assert known_text_indices(series, known).tolist() == expected
    assert text_hashes(series).tolist() == text_hashes(pl.Series(values, dtype=pl.String)).tolist()


def test_indices_outlive_their_series():
    expected = np.arange(1 << 20) % 200
    indices = stored_indices(pl.Series(expected).cast(pl.UInt8), 200)
    gc.collect()
    others = [pl.Series(expected + 1).cast(pl.UInt8) for _ in range(8)]
    assert np.array_equal(indices, expected) and others[0][0] == 1


def naive_buckets(values, weights, most):
    for shift in range(-1, 65):
        buckets = defaultdict(list)
        for value, weight in sorted(zip(values, weights, strict=True)):
            (bits,) = struct.unpack("Q", struct.pack("d", value + 0.0))
            buckets[value if shift < 0 else bits >> shift].append((value, weight))
        if len(buckets) <= most:
            return [(own[0][0], own[-1][0], sum(w for _, w in own)) for own in buckets.values()]


@pytest.mark.parametrize("most", [7, 100, 5000])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kind", ["reals", "close", "far"])
def test_buckets(kind, weighted, most, monkeypatch):
    monkeypatch.setattr(summary, "MAX_BUCKETS", most)
    random = np.random.default_rng(0)
    values = {
        "reals": np.append(random.normal(size=996).round(2), [-0.0, 0.0, np.inf, -np.inf]),
        "close": random.integers(-300, 300, 1000),
        "far": 2**60 + random.integers(1 << 14, size=1000),
    }[kind]
    weights = random.integers(1, 9, 1000) / 4 if weighted else None
    expected = naive_buckets(values.tolist(), np.ones(1000) if weights is None else weights, most)
    whole, first, second = (
        summary.summarise_numbers(values[part], None, None if weights is None else weights[part])
        for part in (slice(None), slice(300), slice(300, None))
    )
    for own in (whole, first.merge(second)):
        found = zip(own.lows.tolist(), own.highs.tolist(), own.counts.tolist(), strict=True)
        assert list(found) == expected
