"""With no target: copies, dependencies, rules and spikes, each said once."""

import numpy as np

from skewcube import find


def test_a_planted_story():
    random, rows = np.random.default_rng(0), 20_000
    grade, role = random.integers(5, size=rows), random.choice(["wife", "husband", "child"], rows)
    sex = np.where(
        role == "child", random.choice(["f", "m"], rows), np.where(role == "wife", "f", "m")
    )
    sex[np.flatnonzero(role == "husband")[:2]] = "f"
    table = {"grade": grade, "name": np.array(list("vwxyz"))[grade], "role": role, "sex": sex}
    table["pay"] = np.where(random.random(rows) < 0.01, 99_999, random.integers(9000, size=rows))
    table["level"] = np.where(random.random(rows) < 0.4, grade, random.integers(5, size=rows))
    findings = find(table)
    story, text = findings.header["story"], repr(findings)
    assert story["copies"] == [{"column": "name", "of": "grade", "mutual": True}]
    assert [own["columns"] for own in story["dependencies"]] == [
        ["grade", "name"],
        ["role", "sex"],
        ["grade", "level"],
    ]
    assert all(len(own.conditions) == 2 for own in findings.leads)
    assert "If role = husband, then sex = m" in text and "2 exceptions" in text
    assert "pay = 99999 has" in text
    assert text.count("name and grade") + text.count("grade and name") == 1
    assert "Higher" not in text


def test_copies_are_not_searched_twice():
    findings = find(dict.fromkeys("abcd", np.random.default_rng(0).random(5000) < 0.5), depth=2)
    assert [own["of"] for own in findings.header["story"]["copies"]] == ["a"] * 3
    assert all(own.conditions[0].column == "a" for own in findings)


def test_a_dependency_of_three_columns_alone():
    one, other = np.random.default_rng(0).random((2, 4000)) < 0.5
    findings = find({"a": one, "b": other, "c": one ^ other})
    assert [own["columns"] for own in findings.header["story"]["dependencies"]] == [list("abc")]


def test_adult_fits_a_screen(real_table):
    findings = find(real_table("adult"))
    text = repr(findings)
    assert len(findings.leads) <= 30 and len(text.splitlines()) <= 45
    assert text.count("education_num") == 1 and "capital_gain = 99999" in text
    assert "(19,716 rows, 1 exception)" in text and "(2,331 rows, 3 exceptions)" in text
