import errno
import io
import json
import subprocess
import sys
import tempfile

import numpy as np
import polars as pl
import pytest
from naive import GRID
from scale_tables import FEATURES, QUESTIONS, folder_of, in_memory, table

import skewcube
from skewcube.cli.main import main
from skewcube.errors import InputError, LimitError, OptionError
from skewcube.runtime.progress import Listener, listening

FORMS = {
    "parquet folder": lambda frame, at: folder_of(frame, at),
    "csv folder": lambda frame, at: folder_of(frame, at, "csv"),
    "glob": lambda frame, at: str(folder_of(frame, at) / "part-*.parquet"),
    "lazy frame": lambda frame, at: pl.scan_parquet(folder_of(frame, at)),
}


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("skewcube.engine.store.MAX_ROWS", 700)
    monkeypatch.setattr("skewcube.engine.feed.MAX_ROWS", 700)


@pytest.fixture
def spill_files(monkeypatch, tmp_path):
    """Every temporary file that is opened. They go to the folder `spill`."""
    opened, real = [], tempfile.TemporaryFile

    def record(**options):
        opened.append(real(**options))
        return opened[-1]

    (tmp_path / "spill").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "spill"))
    monkeypatch.setattr(tempfile, "TemporaryFile", record)
    return opened


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize("form", FORMS)
def test_streamed_findings_equal_those_in_memory(form, question, tmp_path):
    tables = [FORMS[form](table(seed), tmp_path / str(seed)) for seed in (0, 1)]
    assert QUESTIONS[question](*tables).to_dict() == in_memory(question)


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize("limit", [0, "8kB"])
def test_spilled_findings_equal_those_in_memory(
    limit, question, tmp_path, small_blocks, spill_files
):
    tables = [folder_of(table(seed), tmp_path / str(seed)) for seed in (0, 1)]
    assert QUESTIONS[question](*tables, memory_limit=limit).to_dict() == in_memory(question)
    assert [file.closed for file in spill_files] == [True]


@pytest.mark.parametrize("rows", [5000, 200_000])
def test_bins_do_not_depend_on_the_split(rows, tmp_path):
    random = np.random.default_rng(1)
    frame = pl.DataFrame(
        {
            "real": random.normal(size=rows),
            "tail": random.pareto(0.5, rows),
            "whole": random.integers(-(2**60), 2**60, rows),
            "close": 1e9 + random.random(rows),
            "time": pl.Series(random.integers(0, 10**15, rows)).cast(pl.Datetime("us")),
        }
    )
    expected = skewcube.inspect(frame)
    assert all(len(column["bins"]) == 8 for column in expected["columns"])
    for name in ("real", "whole", "close"):
        folder = tmp_path / name
        folder.mkdir()
        ends = [0, 3, rows // 7, rows // 2, rows]
        for at in range(4):
            frame.sort(name)[ends[at] : ends[at + 1]].write_parquet(folder / f"{at}.parquet")
        assert skewcube.inspect(folder) == expected


def test_counts_are_exact_past_32_bits(tmp_path, small_blocks):
    frame = table().with_columns(times=pl.col("times") * (2**32 + 1) + 1)
    options = {"columns": ["city", "member"], "counts": "times", "memory_limit": 0}
    findings = skewcube.find(folder_of(frame, tmp_path / "t"), "late", **options, **GRID)
    assert findings.rows == frame["times"].sum()
    assert len(findings) > 0
    for finding in findings:
        inside = frame.filter(**{own.column: own.value for own in finding.conditions})
        assert finding.rows == inside["times"].sum() > 2**32
        assert finding.observed == inside.filter("late")["times"].sum()


class Trip(Listener):
    """Acts on the first progress of a stage."""

    def __init__(self, label, act):
        self.label, self.act, self.current = label, act, None

    def begin(self, label, total):
        self.current = label

    def advance(self, amount):
        if self.current == self.label:
            self.act()


@pytest.mark.parametrize("finished", [1, 2])
def test_time_limit_returns_the_depths_finished(finished, monkeypatch, tmp_path):
    now = [-np.inf]
    monkeypatch.setattr("skewcube.runtime.deadline.monotonic", lambda: now[0])
    folder = folder_of(table(), tmp_path / "t")
    with listening(Trip(f"Searching depth {finished + 1}", lambda: now.insert(0, np.inf))):
        findings = skewcube.find(folder, "late", columns=FEATURES, time_limit=60, **GRID)
    assert (findings.complete, findings.depth_finished) == (False, finished)
    whole = skewcube.find(table(), "late", columns=FEATURES, **GRID)
    assert {str(own) for own in findings} == {
        str(own) for own in whole if len(own.conditions) <= finished
    }


@pytest.fixture
def late_at_leads(monkeypatch):
    now = [-np.inf]

    class Late(Listener):
        def begin(self, label, total):
            now[0] = np.inf if label == "Choosing leads" else now[0]

    monkeypatch.setattr("skewcube.runtime.deadline.monotonic", lambda: now[0])
    return Late()


def test_a_time_limit_that_passes_while_leads_are_sharpened_leaves_the_grid(late_at_leads):
    with listening(late_at_leads):
        findings = skewcube.find(table(), "late", time_limit=60)
    assert (findings.complete, findings.depth_finished) == (False, 3)
    assert "every depth was searched" in repr(findings)
    whole = skewcube.find(table(), "late")
    assert any(own.sharpened for own in whole)
    assert set(map(str, findings)) == {str(own) for own in whole if not own.sharpened}


def test_plain_leads_are_chosen_whatever_the_time(late_at_leads):
    with listening(late_at_leads):
        findings = skewcube.find(table(), reference="uniform", columns=FEATURES, time_limit=60)
    assert findings.complete and findings.leads


def test_a_time_limit_that_is_not_reached_changes_no_finding():
    findings = QUESTIONS["target"](table(), None, time_limit=1e6)
    assert findings.complete
    assert findings.to_dict()["findings"] == in_memory("target")["findings"]


def test_an_incomplete_search_exits_with_3(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("skewcube.runtime.deadline.monotonic", lambda: np.inf)
    folder = str(folder_of(table(), tmp_path / "t"))
    assert main(["find", folder, "--target", "late", "--time-limit", "9", "--format", "json"]) == 3
    saved = json.loads(capsys.readouterr().out)
    assert (saved["complete"], saved["depth_finished"]) == (False, 1)


@pytest.mark.parametrize("failure", [RuntimeError, KeyboardInterrupt])
@pytest.mark.parametrize("label", ["Encoding", "Searching"])
def test_temporary_files_go_on_failure(label, failure, tmp_path, small_blocks, spill_files):
    def fail():
        if spill_files:
            raise failure

    folder = folder_of(table(), tmp_path / "t")
    with listening(Trip(label, fail)), pytest.raises(failure) as caught:
        skewcube.find(folder, "late", memory_limit=0)
    assert caught.tb  # Held, as a notebook holds it.
    assert [file.closed for file in spill_files] == [True]
    assert not list((tmp_path / "spill").iterdir())


def test_a_full_disk_is_explained(monkeypatch, tmp_path):
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Full())
    with pytest.raises(LimitError, match=r"No space left.*TMPDIR.*memory_limit"):
        skewcube.find(folder_of(table(), tmp_path / "t"), "late", memory_limit=0)


@pytest.mark.parametrize("damage", ["cut short", "overwritten"])
def test_a_damaged_file_is_named(damage, tmp_path):
    path = folder_of(table(), tmp_path / "t") / "part-3.parquet"
    whole = path.read_bytes()
    path.write_bytes(
        whole[:5000] if damage == "cut short" else whole[:4] + bytes(5000) + whole[5004:]
    )
    with pytest.raises(InputError, match=r"part-3\.parquet"):
        skewcube.find(path.parent, "late")


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_a_file_with_other_columns_is_named(kind, tmp_path):
    folder = folder_of(table(), tmp_path / "t", kind)
    getattr(table().rename({"age": "years"}), f"write_{kind}")(folder / f"part-9.{kind}")
    with pytest.raises(InputError, match=rf"part-9\.{kind}.*'age'"):
        skewcube.find(folder, "late")


@pytest.mark.parametrize("limit", ["plenty", -1, True])
def test_a_bad_memory_limit_is_refused(limit):
    with pytest.raises(OptionError, match="memory_limit"):
        skewcube.find(table(), "late", memory_limit=limit)


def test_dask_is_not_imported_unless_asked_for():
    code = (
        "import sys, skewcube; skewcube.inspect({'a': [1, 2]});"
        "assert not {'dask', 'distributed'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
