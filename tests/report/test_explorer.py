"""The table, the overview and one finding's sheet, in a real browser."""

import pytest
from playwright.sync_api import expect
from report_reading import PHONE, all_listed, listed, on_chart, report_html, where, words

import skewcube


@pytest.fixture
def page(visit, saved):
    return visit(report_html(saved))


def test_findings_are_folded_under_their_leads(page, saved):
    leads = where(saved, lambda finding: finding["lead"])
    assert listed(page) == leads
    lead = int(page.locator("[data-unfold]").first.get_attribute("data-unfold"))
    page.click(f"[data-unfold='{lead}']")
    members = where(saved, lambda finding: finding["explained_by"] == lead)
    assert all_listed(page) == leads[: lead + 1] + members + leads[lead + 1 :]


def test_sorting_both_ways_over_every_page(visit, orders):
    saved = skewcube.find(orders, target="late", minimality="none", depth=2).to_dict()
    page = visit(report_html(saved))
    page.uncheck("#fold")
    expect(page.locator("#pager")).to_be_visible()
    for key, descending in ("rows", True), ("rows", False), ("skew", True):
        page.click(f"[data-sort={key}]")
        positions = all_listed(page)
        assert sorted(positions) == list(range(len(saved["findings"])))
        values = [round(saved["findings"][at][key], 5) for at in positions]
        assert values == sorted(values, reverse=descending)


def test_searching_and_filtering(page, saved):
    page.fill("#search", "VAN  north")
    assert all_listed(page) == where(saved, lambda f: "van" in words(f) and "north" in words(f))
    page.fill("#search", "no such value")
    assert listed(page) == []
    expect(page.locator("#status")).to_contain_text("None of the")
    page.click("#clear")
    page.select_option("#column", "carrier")
    assert all_listed(page) == where(saved, lambda f: "carrier" in words(f))
    page.select_option("#sign", "lower")
    lower = where(saved, lambda f: "carrier" in words(f) and f["skew"] < 0)
    assert all_listed(page) == lower
    paths = page.locator("#overview .marks").evaluate_all(
        "all => all.map(p => p.getAttribute('d'))"
    )
    assert "".join(paths).count("M") == len(lower)


def test_the_overview_opens_a_finding_and_narrows_the_table(page, saved):
    x, y = on_chart(page)
    page.mouse.move(x - 12, y - 12)
    page.mouse.down()
    page.mouse.move(x + 12, y + 12, steps=4)
    page.mouse.up()
    expect(page.locator("#status")).to_contain_text("a box on the chart")
    assert 0 in listed(page)
    assert len(all_listed(page)) < len(saved["findings"])
    page.click("#clear")
    expect(page.locator("#status")).not_to_contain_text("box")
    page.mouse.move(*on_chart(page))
    expect(page.locator("#tip")).to_contain_text(words(saved["findings"][0]))
    page.mouse.click(*on_chart(page))
    expect(page.locator("#detail-title")).to_have_text(words(saved["findings"][0]))


def test_a_finding_shows_its_parents_and_its_cells_of_the_heat_map(visit, saved):
    position = where(saved, lambda f: "region = north" in words(f) and "van" in words(f))[0]
    finding = saved["findings"][position]
    page = visit(report_html(saved), f"#finding-{position + 1}")
    cubes = [finding, *finding["parents"]]
    expect(page.locator("#parents tbody th")).to_have_text([*map(words, cubes[:-1]), "All rows"])
    rows = [f"{cube['rows']:,}" for cube in cubes]
    expect(page.locator("#parents tbody th + td")).to_have_text(rows)
    expect(page.locator("#map tbody td")).to_have_count(20)
    expect(page.locator("#map .chosen small")).to_have_text(rows[:1])


def test_the_outlined_cells_of_a_range_add_up_to_the_finding(visit, orders):
    saved = skewcube.find(
        orders, target="late", minimality="none", depth=2, sharpen=False
    ).to_dict()
    ranges = where(saved, lambda f: "weight >= 7" in words(f) and "carrier" in words(f))
    page = visit(report_html(saved), f"#finding-{ranges[0] + 1}")
    cells = [int(text.replace(",", "")) for text in page.locator(".chosen small").all_inner_texts()]
    assert len(cells) == 2
    assert sum(cells) == saved["findings"][ranges[0]]["rows"]


def test_the_keyboard_alone_opens_copies_and_returns(visit, saved):
    page = visit(report_html(saved), permissions=["clipboard-read", "clipboard-write"])
    first = page.locator("#leads [data-finding]").first
    page.keyboard.press("Tab")
    expect(first).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#detail")).to_be_visible()
    for _ in range(6):
        if not page.locator("[name=dialect]:focus").count():
            page.keyboard.press("Tab")
    for key in "ArrowRight", "ArrowRight", "Tab", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#copy")).to_have_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("SELECT")
    assert copied == page.text_content("#filter")
    page.keyboard.press("Escape")
    expect(first).to_be_focused()


def test_a_tap_on_the_overview_opens_a_finding(visit, saved):
    page = visit(report_html(saved), **PHONE)
    page.touchscreen.tap(*on_chart(page))
    expect(page.locator("#detail-title")).to_have_text(words(saved["findings"][0]))


def test_printing_unfolds_every_finding_and_folds_them_again(page, saved):
    before = listed(page)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert sorted(listed(page)) == list(range(len(saved["findings"])))
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert listed(page) == before


def test_sorting_brings_the_extremes_out_of_their_folds(visit, saved):
    findings = [*saved["findings"]]
    member = where(saved, lambda finding: not finding["lead"] and finding["skew"] > 0)[-1]
    findings[member] = findings[member] | {"skew": 60.0}
    page = visit(report_html(saved | {"findings": findings}))
    folded = listed(page)
    assert member not in folded
    page.click("[data-sort=skew]")
    assert listed(page)[0] == member
    page.check("#fold")
    assert listed(page) == folded
    expect(page.locator("[aria-sort]")).to_have_count(0)


def test_after_coming_back_the_controls_agree_with_the_table(visit, checked, tmp_path):
    # The padding makes the table appear before the page has loaded, as on a slow disk.
    page = visit(report_html(checked).replace("</body>", "<i hidden></i>" * 200_000 + "</body>"))
    page.uncheck("#fold")
    page.select_option("#sign", "higher")
    page.select_option("#verdict", "failed")
    page.fill("#search", "van")
    (tmp_path / "other.html").write_text('<link rel="icon" href="data:,">Elsewhere')
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    page.wait_for_selector("body[data-ready]")
    # A browser refills controls a moment after the page has loaded.
    page.wait_for_timeout(300)
    shown = listed(page), page.text_content("#status")
    page.dispatch_event("#search", "input")
    assert (listed(page), page.text_content("#status")) == shown


def test_a_check_puts_old_and_new_side_by_side(visit, checked):
    page = visit(report_html(checked))
    page.select_option("#verdict", label="did not hold")
    failed = where(checked, lambda finding: not finding["check"]["holds"])
    assert len(failed) < len(checked["findings"])
    assert listed(page) == failed[:25]
    old = checked["findings"][failed[0]]
    cells = page.locator("#findings tbody tr").first
    expect(cells.locator(".rows")).to_have_text([f"{own['rows']:,}" for own in (old, old["check"])])
    expected = [f"{own['expected_value']:.1%}" for own in (old, old["check"])]
    expect(cells.locator(".level")).to_have_text(expected)
    page.click("#clear")
    page.click(".new [data-sort=skew]")
    skews = [round(checked["findings"][at]["check"]["skew"], 4) for at in all_listed(page)]
    assert skews == sorted(skews, reverse=True)


def test_every_verdict_is_explained(visit, checked):
    page = visit(report_html(checked), "#finding-1")
    verdicts = ["holds", "weaker", "not confirmed", "reversed", "no rows"]
    expect(page.locator("#verdicts .verdict")).to_have_text(verdicts)
    meanings = dict(zip(verdicts, page.locator("#verdicts dd").all_text_contents(), strict=True))
    assert len(set(filter(None, meanings.values()))) == 5
    own = meanings[checked["findings"][0]["check"]["verdict"]]
    expect(page.locator("#detail-check")).to_contain_text(own)


def test_print_holds_every_lead_and_names_the_filters(visit, saved):
    leads = where(saved, lambda finding: finding["lead"])
    member = next(own for own in saved["findings"] if own["explained_by"] == 0)
    page = visit(report_html(saved | {"findings": saved["findings"] + [member] * 1500}))
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert set(leads) <= set(listed(page))
    assert len(listed(page)) == 1000
    expect(page.locator("#status")).to_contain_text(f"every lead ({len(leads)})")
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    page.fill("#search", "van")
    page.select_option("#column", "region")
    page.select_option("#sign", "higher")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    expect(page.locator("#overview svg")).to_be_visible()
    named = "filtered by search “van”, column “region”, and direction “Higher”"
    expect(page.get_by_text(named)).to_be_visible()
