"""Wording all subgroups at once equals wording each."""

import gzip
import json
from base64 import b64decode

import numpy as np
import pytest
from report_reading import as_shown

import skewcube
from skewcube.report import many_figures
from skewcube.report.arm_phrases import cause_phrase
from skewcube.report.figures import figures
from skewcube.report.packing import packed_findings
from skewcube.report.phrases import score_phrase

QUESTIONS = {
    "shares": {},
    "rate": {"target": "event"},
    "mean": {"target": "amount"},
    "signed": {"target": "gain"},
    "arms": {"target": "amount", "treatment": "treated"},
}


@pytest.mark.parametrize("question", QUESTIONS)
def test_equals_the_figures_of_each(question, monkeypatch):
    random = np.random.default_rng(0)
    table = {f"c{at}": random.integers(6, size=3000).astype(str) for at in range(7)}
    roles = {
        "event": random.random(3000) < np.where(table["c0"] == "0", 0.999, 0.1),
        "amount": random.lognormal(5, 2, 3000),
        "gain": random.normal(size=3000) / 1000,
        "treated": random.random(3000) < 0.5,
    }
    given = {role: roles[name] for role, name in QUESTIONS[question].items()}
    options = {"alpha": None, "min_skew": 0.05, "minimality": "none", "sharpen": False}
    saved = as_shown(skewcube.find(table, **given, **options).to_dict())
    records = saved["findings"]
    assert len(records) > 3000 and packed_findings(saved)()
    monkeypatch.setattr(many_figures, "finest_gap", lambda _: 0)
    *texts, intervals = many_figures.many_figures(records.scores, records.facts.interval, saved)
    texts = list(zip(*texts, strict=True))
    for place, (finding, parents) in enumerate(zip(records, records.parents.tuples(), strict=True)):
        assert (*texts[place], intervals[place]) == figures(finding, saved)
        assert texts[parents[0]] == figures(finding["parents"][0], saved)[:3]


def drawn(seed, first=0.3):
    random = np.random.default_rng(seed)
    table = {
        f"c{at}": random.choice(["a", "b", "c"], 2000, p=[first, 0.4, 0.6 - first])
        for at in range(6)
    }
    return table | {"y": random.random(2000) < np.where(table["c0"] == "a", 0.9, 0.1)}


def packed(saved):
    return json.loads(gzip.decompress(b64decode(packed_findings(saved)())))["findings"]


def test_checks_and_causes_equal_the_phrases_of_each():
    options = {"alpha": None, "min_skew": 0.01, "minimality": "none", "sharpen": False}
    few = {name: own[:60] for name, own in drawn(2).items()}
    moved = skewcube.compare(drawn(0, 0.5), drawn(1), target="y", **options)
    for result in (
        skewcube.find(drawn(0), "y", **options).check(few),
        moved.check(few, baseline=drawn(3)),
    ):
        saved = as_shown(result.to_dict())
        assert len(result) > 200
        for finding, fields in zip(saved["findings"], packed(saved), strict=True):
            assert fields[9][1] == score_phrase(finding["check"], saved, interval=True)
            assert fields[13:] == [cause_phrase(finding, saved)] * ("kind" in finding)
