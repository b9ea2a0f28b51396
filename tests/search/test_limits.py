"""Long searches: the depth that is taken when none is given, and stopping inside one set."""

import _thread
import io
import sys
import threading
import time

import numpy as np
import pytest

import skewcube
from skewcube.runtime import display
from skewcube.runtime.progress import Listener, listening
from skewcube.search import costs, run


@pytest.fixture(scope="module")
def corner():
    random = np.random.default_rng(0)
    table = {f"x{at}": random.random(20_000) for at in range(4)}
    inside = (table["x0"] > 0.5) & (table["x1"] > 0.5) & (table["x2"] > 0.5)
    return table, random.random(20_000) < np.where(inside, 0.5, 0.1)


def test_with_no_depth_given_a_long_search_covers_two_conditions_and_sharpens(
    corner, monkeypatch, tmp_path
):
    monkeypatch.setattr(costs, "PATIENCE", 0)
    found = skewcube.find(*corner)
    assert found.complete and found.depth_finished == 2
    assert repr(found).splitlines()[1].startswith("Depth 3 would take long")
    assert {own.column for own in found[0].conditions} == {"x0", "x1", "x2"}
    assert all(own.sharpened for own in found if len(own.conditions) == 3)
    found.save(tmp_path / "saved.json")
    assert skewcube.load(tmp_path / "saved.json") == found
    assert skewcube.find(*corner, depth=3).depth_finished == 3


def test_a_time_limit_lands_inside_one_set(corner):
    # One set has 2e12 cubes here, so a search that waited for it would not end.
    found = skewcube.find(*corner, columns=["x0", "x1", "x3"], bins=160, time_limit=1)
    assert not found.complete and found.depth_finished < 3


def test_an_interrupt_lands_inside_one_set(corner):
    class Interrupting(Listener):
        def advance(self, amount):
            if not amount and once.acquire(blocking=False):
                _thread.interrupt_main()

    once = threading.Lock()
    with listening(Interrupting()), pytest.raises(KeyboardInterrupt):
        skewcube.find(*corner, bins=160, depth=3, time_limit=3600)


def test_a_long_call_shows_its_progress_in_a_notebook_and_not_in_a_log(corner, monkeypatch):
    def slowly(*arguments):
        time.sleep(0.2)
        return run.search(*arguments)

    monkeypatch.setattr("skewcube.api.search", slowly)
    monkeypatch.setattr(display, "_CALL_QUIET", 0.01)
    for module, is_shown in (("ipykernel.iostream", True), ("logs", False)):
        monkeypatch.setattr(sys, "stderr", type("Stream", (io.StringIO,), {"__module__": module})())
        skewcube.find(*corner, depth=1)
        assert ("..." in sys.stderr.getvalue()) == is_shown


def test_a_rate_keeps_depth_3_on_more_numbers_than_a_mean(monkeypatch):
    monkeypatch.setattr("skewcube.search.costs.PATIENCE", 4e6)
    random = np.random.default_rng(0)
    table, amounts = random.random((1000, 12)), random.normal(size=1000)
    assert skewcube.find(table, amounts > 0).header["depth_finished"] == 3
    assert skewcube.find(table, amounts).header["depth_finished"] == 2
    # Nothing spares these any work.
    for options in ({"minimality": "none"}, {"counts": np.full(1000, 20_000)}):
        assert skewcube.find(table, amounts > 0, **options).header["depth_finished"] == 2
