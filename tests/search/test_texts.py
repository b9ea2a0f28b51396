"""Indices read from Arrow's buffers name the same values as Polars does."""

import gc

import numpy as np
import polars as pl
import pytest

from skewcube.table.arrow import known_text_indices, stored_indices, text_indices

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
def test_texts(shape):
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


def test_indices_outlive_their_series():
    expected = np.arange(1 << 20) % 200
    indices = stored_indices(pl.Series(expected).cast(pl.UInt8), 200)
    gc.collect()
    others = [pl.Series(expected + 1).cast(pl.UInt8) for _ in range(8)]
    assert np.array_equal(indices, expected) and others[0][0] == 1
