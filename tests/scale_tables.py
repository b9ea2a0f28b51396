"""A table with planted subgroups, and the questions that every way of reading it must answer."""

from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl

import skewcube

FEATURES = ["city", "age", "score", "day", "member"]


@cache
def table(seed=0, rows=6000):
    random = np.random.default_rng(seed)
    city = random.choice(["Ayr", "Bath", "Cork", "Derry"], rows, p=[0.4, 0.3, 0.2, 0.1])
    age = random.integers(18, 80, rows) + 8 * seed * (city == "Ayr")
    member = random.random(rows) < np.where(city == "Cork", 0.8, 0.3)
    risky = ((city == "Bath") & (age > 50)) | (member & (age < 30))
    late = random.random(rows) < np.where(risky, 0.6, 0.1)
    score = np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows))
    frame = {
        "city": city,
        "age": age,
        "score": pl.Series(score).fill_nan(None),
        "day": pl.Series(random.integers(19000, 19300, rows)).cast(pl.Date),
        "member": member,
        "late": late,
        "guess": late ^ (random.random(rows) < np.where(risky, 0.4, 0.05)),
        "cost": random.exponential(1 + 2 * risky),
        "times": random.integers(0, 4, rows),
        "weight": random.uniform(0.5, 2, rows),
    }
    # Sorted, so that no piece looks like the whole.
    return pl.DataFrame(frame).sort("city", "score")


def pieces(frame):
    """Uneven runs of rows, with empty ones at the start and in the middle."""
    ends = [0, 0, 1, 150, 2900, 2900, 3011, len(frame)]
    return [frame[start:end] for start, end in pairwise(ends)]


def folder_of(frame, folder, kind="parquet"):
    folder.mkdir()
    for number, piece in enumerate(pieces(frame)):
        getattr(piece, f"write_{kind}")(folder / f"part-{number}.{kind}")
    return folder


def _find(**fixed):
    return lambda data, _, **more: skewcube.find(data, columns=FEATURES, **fixed, **more)


def _audit(data, _, **more):
    return skewcube.audit(data, "late", "guess", "false_positive_rate", columns=FEATURES, **more)


def _compare(data, other, **more):
    return skewcube.compare(data, other, columns=FEATURES, **more)


def _check(_, other, **more):
    return skewcube.find(table(), "late", columns=FEATURES).check(other, **more)


QUESTIONS = {
    "target": _find(target="late"),
    "mean": _find(target="cost"),
    "no target": _find(),
    "counts": _find(target="late", counts="times"),
    "weights": _find(target="late", weights="weight"),
    "audit": _audit,
    "compare": _compare,
    "check": _check,
}


@cache
def in_memory(question):
    findings = QUESTIONS[question](table(0), table(1))
    assert len(findings) > 0
    return findings.to_dict()


LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
# Without this, the scheduler's status pages take a fixed port.
LOOPBACK["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
