from math import inf

import pytest

from skewcube.search import exhaustive, growth, requests


@pytest.fixture
def force(monkeypatch):
    """Make the exhaustive route take one way, whatever that costs."""

    def take(way):
        monkeypatch.undo()
        grown = way.startswith("growth")
        monkeypatch.setattr(exhaustive, "TABLES_SETUP", inf if grown else -inf)
        monkeypatch.setattr(requests, "LEAST_COVERED_WORK", 0 if way == "covers" else inf)
        if way == "covers":
            monkeypatch.setattr(requests, "CHEAP_SHARE", 0)
            monkeypatch.setattr(requests, "WITH_PREFIXES", 1e6)
        if way == "growth in small batches":
            monkeypatch.setattr(growth, "BATCH_VECTORS", 2)
        if way == "growth out of memory":
            monkeypatch.setattr(growth, "KEPT_VECTORS", 3)

    return take
