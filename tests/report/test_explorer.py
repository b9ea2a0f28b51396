"""The table, the overview and one finding's sheet, in a real browser."""

import pytest
from playwright.sync_api import expect

import skewcube
from skewcube.columns.conditions import condition_from_dict, describe
from skewcube.report.html import report_html

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


def words(cube):
    return describe([condition_from_dict(condition) for condition in cube["conditions"]])


def listed(page):
    """The position of each finding on the table's present page."""
    links = page.locator("#findings [data-finding]")
    return links.evaluate_all("links => links.map(link => Number(link.dataset.finding))")


def all_listed(page):
    positions = listed(page)
    while page.locator("#next").is_enabled():
        page.click("#next")
        positions += listed(page)
    return positions


def where(saved, wanted):
    positions = [at for at, finding in enumerate(saved["findings"]) if wanted(finding)]
    assert positions
    return positions


def on_chart(page, position):
    """Where the overview draws a finding, in the window."""
    page.locator("#overview").scroll_into_view_if_needed()
    return page.evaluate(
        """async (position) => {
            const { x, y } = (await unpack()).findings[position];
            const view = Bokeh.index.roots[0], box = view.el.getBoundingClientRect();
            return [box.x + view.frame.x_scale.compute(x), box.y + view.frame.y_scale.compute(y)];
        }""",
        position,
    )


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
    drawn = page.evaluate("Bokeh.index.roots[0].model.renderers[0].data_source.get_length()")
    assert drawn == len(lower)


def test_the_overview_opens_a_finding_and_narrows_the_table(page, saved):
    x, y = on_chart(page, 0)
    page.mouse.move(x - 12, y - 12)
    page.mouse.down()
    page.mouse.move(x + 12, y + 12, steps=4)
    page.mouse.up()
    expect(page.locator("#status")).to_contain_text("boxed on the chart")
    assert 0 in listed(page)
    assert len(all_listed(page)) < len(saved["findings"])
    page.click("#clear")
    expect(page.locator("#status")).not_to_contain_text("boxed")
    page.mouse.move(*on_chart(page, 0))
    expect(page.locator(".bk-tooltip-content")).to_contain_text(words(saved["findings"][0]))
    page.mouse.click(*on_chart(page, 0))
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
    saved = skewcube.find(orders, target="late", minimality="none", depth=2).to_dict()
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
    for _ in range(4):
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


def test_a_phone_needs_no_sideways_scrolling(visit, saved):
    page = visit(report_html(saved), **PHONE)
    fits = "id => { const box = document.querySelector(id); return box.scrollWidth <= 360 }"
    assert page.evaluate(fits, "html")
    page.touchscreen.tap(*on_chart(page, 0))
    expect(page.locator("#detail")).to_be_visible()
    assert page.evaluate(fits, "#detail")


def test_printing_unfolds_every_finding_and_folds_them_again(page, saved):
    before = listed(page)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert sorted(listed(page)) == list(range(len(saved["findings"])))
    assert page.get_attribute("#overview-print", "src").startswith("data:image/png")
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert listed(page) == before
