"""What the page says for each job and outcome, and what it keeps out."""

import re
from copy import deepcopy
from math import nextafter

import numpy as np
import polars as pl
import pytest
from naive_report import run_filter
from playwright.sync_api import expect
from report_reading import notebook_html, report_html

import skewcube
from skewcube.columns.conditions import Equals
from skewcube.report import phrases

MARKUP = [
    "</script><script>alert(1)</script>",
    '"><img src=x onerror=alert(1)>',
    "<!--<script> {{ 7*7 }} &amp; @x $$a$$",
    "it's `a` \\ <b>b</b>",
]


def open_finding(page, position):
    page.locator(f"#findings [data-finding='{position}']").click()


@pytest.fixture(scope="module")
def marked_up():
    """A table whose names and values are all markup, with nulls, NaN and an unusable column."""
    rng = np.random.default_rng(1)
    kind = rng.integers(0, 5, 6000)
    size = rng.choice([0.1, 0.1 + 0.2, 7.0, np.nan], 6000)
    rate = np.array([0.5, 0.02, 0.2, 0.2, 0.02])[kind] + 0.4 * ((kind == 2) & (size == 7))
    rate += 0.3 * np.isnan(size)
    return pl.DataFrame(
        {
            MARKUP[0]: [[*MARKUP, None][at] for at in kind],
            MARKUP[1]: size,
            MARKUP[2]: np.zeros(6000),
            MARKUP[3]: np.where(rng.random(6000) < rate, MARKUP[1], "no"),
        }
    )


def test_the_first_screen_holds_the_question_the_guarantee_and_both_sides(visit, saved):
    page = visit(report_html(saved), viewport={"width": 1280, "height": 720})
    for text in saved["question"]["text"], phrases.searched_phrase(saved):
        expect(page.locator("main").get_by_text(text)).to_be_in_viewport(ratio=1)
    expect(page.get_by_text(phrases.guarantee_phrase(saved))).to_be_in_viewport(ratio=1)
    for side in "higher", "lower":
        expect(page.locator(f"#leads .{side} .strip").first).to_be_in_viewport(ratio=1)


def test_the_leads_are_drawn_to_scale_without_scripts(visit, saved):
    page = visit(report_html(saved), java_script_enabled=False)
    lead = saved["findings"][0]
    strip = page.locator(".lead", has=page.locator("[data-finding='0']")).locator(".strip")
    zero = strip.bounding_box()["x"]
    unit = (strip.locator(".expected").bounding_box()["x"] - zero) / lead["expected_value"]
    mark, interval = (strip.locator(name).bounding_box() for name in (".mark", ".interval"))
    drawn = [mark["x"] + mark["width"] / 2, interval["x"], interval["x"] + interval["width"]]
    wanted = [zero + unit * value for value in (lead["value"], *lead["interval"])]
    assert drawn == pytest.approx(wanted, abs=1)


def test_markup_stays_text(visit, marked_up):
    saved = skewcube.find(marked_up, target=MARKUP[3], event=MARKUP[1]).to_dict()
    page = visit(report_html(saved))
    assert page.title() == page.text_content("h1") == saved["question"]["text"]
    page.uncheck("#fold")
    for position in range(len(saved["findings"])):
        open_finding(page, position)
        assert page.locator("script, img, main b:not(.bar b)").count() == 2
        page.keyboard.press("Escape")
    page.select_option("#column", MARKUP[0])
    for text in MARKUP[:3]:
        expect(page.locator("#findings")).to_contain_text(str(Equals(MARKUP[0], text)))
    expect(page.locator("#method")).to_contain_text(MARKUP[2])

    view = visit(f'<meta charset="utf-8"><link rel="icon" href="data:,">{notebook_html(saved)}')
    assert view.locator("script, style, img, b").count() == 0
    expect(view.locator("table")).to_contain_text(str(Equals(MARKUP[0], MARKUP[0])))


@pytest.mark.parametrize("job", ["find", "audit"])
def test_copied_filters_return_the_row_count(visit, marked_up, job):
    truth = np.resize([0, 0, 1, np.nan, 0], len(marked_up))
    table = marked_up.with_columns(pl.Series("truth", truth), flag=pl.col(MARKUP[3]) != "no")
    table = table.drop(MARKUP[3]).with_columns(flag=pl.when(pl.row_index() % 7 > 0).then("flag"))
    if job == "find":
        findings = skewcube.find(table, target="flag")
    else:
        findings = skewcube.audit(table, y_true="truth", y_pred="flag", metric="fpr")
    saved = findings.to_dict()
    assert len(saved["findings"]) >= 4
    page = visit(report_html(saved))
    page.uncheck("#fold")
    for position, finding in enumerate(saved["findings"][:6]):
        open_finding(page, position)
        for dialect in "pandas", "polars", "sql":
            page.check(f"[value={dialect}]")
            code = page.text_content("#filter")
            assert len(run_filter(code, dialect, table)) == finding["rows"], code
        page.keyboard.press("Escape")


def test_an_empty_result_says_what_it_rules_out(visit, orders):
    saved = skewcube.find(orders, target="late", min_skew=50).to_dict()
    page = visit(report_html(saved))
    expect(page.locator("#empty")).to_contain_text("No subgroup of up to 3 conditions")
    expect(page.locator("#empty")).to_contain_text("lower min_skew (now 50)")
    assert page.locator("script").count() == 0
    assert "lower min_skew (now 50)" in notebook_html(saved)


def test_an_incomplete_result_says_so_first(visit, saved):
    stopped = saved | {"complete": False, "depth_finished": 2}
    page = visit(report_html(stopped))
    assert page.inner_text("main").startswith("Incomplete")
    assert "Incomplete" in notebook_html(stopped)
    assert "Incomplete" not in report_html(saved | {"findings": []})


def test_a_check_shows_and_filters_by_verdict(visit, checked):
    saved = checked
    page = visit(report_html(saved))
    expect(page.locator("header")).to_contain_text(f"{saved['check']['holding']} of ")
    verdicts = [finding["check"]["verdict"] for finding in saved["findings"]]
    assert {"holds", "reversed"} <= set(verdicts)
    page.select_option("#verdict", "reversed")
    expect(page.locator("#findings .verdict")).to_have_text(
        ["reversed"] * verdicts.count("reversed")
    )
    assert "reversed" in notebook_html(saved)


def test_groups_that_are_new_or_gone_have_a_place_on_the_charts(visit, compared):
    page = visit(report_html(compared))
    assert sorted(page.locator("#findings .gap").all_text_contents()) == [" 0×", " 2.5×", " ∞"]
    expect(page.locator("#leads .higher .axis")).to_contain_text("∞")
    page.locator("#leads [data-finding]", has_text="new").click()
    expect(page.locator("#detail-gap")).to_have_text("∞")


def test_groups_that_cannot_be_assessed_are_named(visit):
    table = {"site": ["a", "b", "c"] * 200, "truth": [1, 1, 0] * 200, "guess": [1, 1, 0] * 200}
    table["guess"][:2] = [0, 0]
    saved = skewcube.audit(table, y_true="truth", y_pred="guess", metric="fnr").to_dict()
    page = visit(report_html(saved))
    expect(page.locator("#notes")).to_contain_text("could not be assessed")
    expect(page.locator("#unassessed")).to_contain_text("site = c")


def test_no_row_of_the_data_reaches_the_page(visit, orders):
    table = orders.with_columns(
        customer=pl.format("private-{}", pl.row_index()),
        region=pl.when(pl.row_index() == 0).then(pl.lit("private-isle")).otherwise("region"),
    )
    html = report_html(skewcube.find(table, target="late").to_dict())
    unpacked = visit(html).evaluate(
        "async () => { const { conditions, maps } = await unpack(); "
        "return JSON.stringify([conditions, maps]) }"
    )
    assert "region = north" in unpacked
    assert "private-" not in html + unpacked


def test_a_comparison_speaks_of_current_and_baseline(visit, compared):
    page = visit(report_html(compared))
    expect(page.locator("#findings thead")).to_contain_text("Current")
    gone = page.locator("#findings tr", has_text="gone")
    expect(gone.locator(".level small")).to_have_text("700 rows")
    expect(page.locator("#leads")).to_contain_text("no rows, against 700 (35.0%) in the baseline")
    gone.locator("a").click()
    expect(page.locator("#detail-baseline")).to_have_text("700 rows")
    for text in page.inner_text("main"), page.text_content("#detail"), notebook_html(compared):
        assert "Baseline" in text
        assert "observed" not in text.lower()
        assert "Expected" not in text


def test_an_empty_report_gives_only_advice_that_can_help(visit, orders):
    table = orders.select("region", "carrier", "late")
    page = visit(
        report_html(skewcube.find(table, target="late", min_skew=50).check(table).to_dict())
    )
    assert "raise depth" not in page.inner_text("#empty")
    expect(page.locator("header")).to_contain_text("no finding to check on the 20,000 new rows")


def test_a_rate_on_a_rounding_tie_is_printed_one_way(visit, saved):
    saved = deepcopy(saved)
    saved["overall"]["value"] = 0.4275
    for place, finding in enumerate(saved["findings"]):
        finding["expected_value"] = nextafter(0.4275, place % 2)
        finding["value"] = 0.9
    text = visit(report_html(saved)).inner_text("main")
    assert len(set(re.findall(r"42\.\d+%", text))) == 1


def test_the_demo_report_is_light():
    saved = skewcube.find(skewcube.datasets.flights(), target="late").to_dict()
    assert len(report_html(saved).encode()) <= 200_000


def test_ten_thousand_findings_fit_in_a_megabyte(visit):
    rng = np.random.default_rng(2)
    table = {f"a_long_column_name_{at}": rng.choice(list("abcde"), 3000) for at in range(12)}
    saved = skewcube.find(table, alpha=None, minimality="none", min_skew=0.15).to_dict()
    assert len(saved["findings"]) >= 10_000
    html = report_html(saved)
    assert len(html.encode()) < 1_000_000
    page = visit(html)
    page.uncheck("#fold")
    expect(page.locator("#findings tbody tr")).to_have_count(25)
    expect(page.locator("#status")).to_have_text(f"{len(saved['findings']):,} findings.")
