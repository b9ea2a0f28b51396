"""Results on public tables that were worked out independently."""

from collections import Counter

import pytest
from naive import GRID

import skewcube


@pytest.mark.parametrize(
    ("name", "depth", "by_size", "higher"),
    [
        ("adult_errors_binned", 3, {1: 58, 2: 81, 3: 19}, 95),
        ("flights_late_binned", 3, {1: 44, 2: 197, 3: 81}, 182),
    ],
)
def test_counts_of_findings(real_table, name, depth, by_size, higher):
    findings = skewcube.find(real_table(name), target="y", event=1, depth=depth, **GRID)
    assert Counter(len(own.conditions) for own in findings) == by_size
    assert sum(own.skew > 0 for own in findings) == higher
