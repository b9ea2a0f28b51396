import pytest

from skewcube.search import exhaustive, growth, requests


@pytest.fixture
def force(monkeypatch):
    """Make the exhaustive route take one way, whatever that costs."""

    def take(way):
        monkeypatch.undo()
        grown = way.startswith("growth")
        monkeypatch.setattr(exhaustive, "_growth_pays", lambda *_: grown)
        monkeypatch.setattr(requests, "covers_pay", lambda *_: way == "covers")
        if way == "growth in small batches":
            monkeypatch.setattr(growth, "BATCH_VECTORS", 2)
        if way == "growth out of memory":
            monkeypatch.setattr(growth, "KEPT_VECTORS", 3)

    return take
