"""Wording all subgroups at once equals wording each."""

import numpy as np
import pytest
from report_reading import as_shown

import skewcube
from skewcube.report import many_figures
from skewcube.report.figures import figures
from skewcube.report.packing import packed_findings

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
    every = np.arange(len(records.cubes.lengths))
    *texts, intervals = many_figures.many_figures(records, every, saved)
    texts = list(zip(*texts, strict=True))
    for place, (finding, parents) in enumerate(zip(records, records.parents.tuples(), strict=True)):
        assert (*texts[place], intervals[place]) == figures(finding, saved)
        assert texts[parents[0]] == figures(finding["parents"][0], saved)[:3]
