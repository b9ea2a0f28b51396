"""Differences, units and the story, and every kind of report on a phone."""

import json
import re
from pathlib import Path

import pytest
from edited_findings import as_differences, with_story, with_units
from playwright.sync_api import expect
from report_reading import (
    LAPTOP,
    OVERLAPS,
    PHONE,
    all_listed,
    notebook_html,
    report_html,
    where,
    words,
)

import skewcube
from skewcube.report import phrases

LONG_NAME = "how_satisfied_were_you_with_the_way_in_which_your_parcel_was_brought"
FORMAT_1 = sorted((Path(__file__).parents[1] / "results" / "format1").glob("*.json"))


@pytest.fixture(scope="module")
def kinds(orders, saved, checked, compared):
    return {
        "rate": saved,
        "checked": checked,
        "compared": compared,
        "differences": with_units(as_differences(checked)),
        "close means": as_differences(saved, 0.1, 12_000, 0.03),
        "no target": with_story(skewcube.find(orders, depth=2).to_dict()),
        "long names": json.loads(json.dumps(saved).replace("carrier", LONG_NAME)),
    }


def test_differences_never_speak_of_ratios(visit, checked):
    signed = as_differences(checked, scale=1.0)
    assert min(own["skew"] for own in signed["findings"]) < -1
    position = where(signed, lambda own: words(own) == "region = north and carrier = van")[0]
    finding = signed["findings"][position]
    page = visit(report_html(signed), f"#finding-{position + 1}")
    gap = f"{finding['value'] - finding['expected_value']:+.2f}"
    expect(page.locator("#detail-gap")).to_have_text(gap)
    expect(page.locator("#map .chosen")).to_contain_text(gap)
    for html in page.inner_html("main"), notebook_html(signed):
        assert "Difference" in html
        assert not re.search(r"\btimes\b|×|÷|\b[Rr]atio\b|NaN", re.sub("<script.*", "", html))
    page.keyboard.press("Escape")
    page.click("[data-sort=value] >> nth=0")
    values = [round(signed["findings"][at]["value"], 2) for at in all_listed(page)]
    assert values == sorted(values, reverse=True)
    assert values[-1] < 0


def test_units_are_on_the_first_screen_and_with_each_finding(visit, checked):
    saved = with_units(checked)
    page = visit(report_html(saved), **LAPTOP)
    expect(page.get_by_text(phrases.units_phrase(saved))).to_be_in_viewport(ratio=1)
    expect(page.locator("#leads")).to_contain_text("rows in 31 days")
    page.click("#leads [data-finding='0']")
    expect(page.locator("#detail-units")).to_have_text("in 31 days")
    expect(page.locator("#detail-check")).to_contain_text("rows in 30 days")
    assert phrases.units_phrase(saved) in notebook_html(saved)
    assert "in 31 days" in notebook_html(saved)


def test_the_story_is_on_the_first_screen(visit, kinds):
    saved = kinds["no target"]
    page = visit(report_html(saved), **LAPTOP)
    parts = phrases.story_parts(saved)
    for heading in "Copies", "Rules", "Spikes":
        expect(page.get_by_text(parts[heading][0])).to_be_in_viewport(ratio=1)
    assert all(sentences[0] in notebook_html(saved) for sentences in parts.values())
    first = page.locator(".dependency").first
    expect(first).to_be_in_viewport(ratio=1)
    bar, track = (
        first.locator(own).bounding_box()["width"] for own in (".strength i", ".strength")
    )
    assert bar / track == pytest.approx(0.27, abs=0.01)
    first.locator("a").click()
    expect(page.locator("#detail-title")).to_have_text(words(saved["findings"][0]))


def test_a_story_shows_with_no_findings_and_its_text_stays_text(visit, saved):
    copy = {"column": "<b>a</b>", "of": "b\x1b", "mutual": False}
    story = {"copies": [copy], "dependencies": [], "rules": [], "spikes": []}
    told = saved | {"findings": [], "story": story}
    expect(visit(report_html(told)).locator("#story li")).to_have_text(
        "<b>a</b> is determined by b\\x1b."
    )
    assert "&lt;b&gt;a" in notebook_html(told)


@pytest.mark.parametrize(
    "kind",
    ["rate", "checked", "compared", "differences", "close means", "no target", "long names"],
)
def test_a_narrow_phone_shows_the_answer_and_every_figure(visit, kinds, kind):
    page = visit(report_html(kinds[kind]), **PHONE)
    expect(page.locator(".dependency, #leads [data-finding]").first).to_be_in_viewport()
    for cell in page.locator("#findings tbody tr").first.locator(".value, .level, .gap").all():
        expect(cell).to_be_visible()
    for selector in ".axis span, .lead h3", "#overview text", "#findings tr > *":
        assert page.evaluate(OVERLAPS, selector) == []
    fits = "own => own.scrollWidth <= own.clientWidth && own.clientWidth <= 320"
    assert page.eval_on_selector("html", fits)
    assert page.eval_on_selector(".scroll:has(#findings)", fits)
    page.locator("#leads [data-finding]").first.tap()
    expect(page.locator("#parents .level").first).to_be_visible()
    assert page.evaluate(OVERLAPS, "#parents tr > *") == []
    assert page.eval_on_selector("#detail", fits)


def test_a_long_name_leaves_the_outlined_cell_in_view(visit, kinds):
    saved = kinds["long names"]
    position = where(saved, lambda own: "region = north and how" in words(own))[0]
    page = visit(report_html(saved), f"#finding-{position + 1}", **PHONE)
    page.locator("#map-section").scroll_into_view_if_needed()
    on_top = """cell => {
        const { left, right, top, height } = cell.getBoundingClientRect();
        return [left + 2, right - 2].every(
            (x) => cell.contains(document.elementFromPoint(x, top + height / 2)));
    }"""
    assert page.eval_on_selector("#map .chosen", on_top)


@pytest.mark.parametrize("path", FORMAT_1, ids=lambda path: path.stem)
def test_findings_of_format_1_make_a_report(visit, path):
    findings = skewcube.load(path)
    page = visit(report_html(findings.to_dict()), "#finding-1")
    if len(findings):
        expect(page.locator("#detail-title")).to_have_text(str(findings[0]))
    else:
        expect(page.locator("#empty")).to_be_visible()
