"""Opening, closing and linking to one finding, and its heat map, in a real browser."""

from copy import deepcopy
from html import escape

import numpy as np
import pytest
from playwright.sync_api import expect
from report_reading import report_html, where, words

import skewcube

LEAD = "#leads [data-finding='0']"


@pytest.fixture
def page(visit, saved):
    return visit(report_html(saved), viewport={"width": 1280, "height": 500})


@pytest.fixture
def van(saved):
    """The position of a finding that is one cell of a heat map."""
    return where(saved, lambda own: words(own) == "region = north and carrier = van")[0]


def stays_open(page):
    # Closing goes by way of the history, which takes a moment.
    page.wait_for_timeout(300)
    return page.locator("#detail").is_visible()


def test_the_scrollbars_leave_it_open_and_the_backdrop_closes_it(page):
    page.click(LEAD)
    sheet = page.locator("#detail")
    assert sheet.evaluate("own => own.offsetWidth - own.clientWidth") > 5
    box = sheet.bounding_box()
    # A scrollbar takes a press only once it has been painted, which a screenshot waits for.
    page.screenshot()
    page.mouse.move(box["x"] + box["width"] - 5, box["y"] + box["height"] - 40)
    page.mouse.down()
    page.wait_for_function("() => document.querySelector('#detail').scrollTop > 0")
    page.mouse.up()
    page.mouse.click(1275, 300)
    assert stays_open(page)
    page.mouse.click(box["x"] - 20, 200)
    expect(sheet).to_be_hidden()


def test_a_double_click_at_the_left_edge_leaves_it_open(page):
    page.locator(LEAD).scroll_into_view_if_needed()
    box = page.locator(LEAD).bounding_box()
    page.mouse.dblclick(box["x"] + 3, box["y"] + 8, delay=50)
    assert stays_open(page)
    assert box["x"] + 3 < page.locator("#detail").bounding_box()["x"]


def test_the_address_and_the_sheet_follow_each_other(page, saved):
    bare, title = page.url, page.locator("#detail-title")
    page.click(LEAD)
    expect(page).to_have_url(f"{bare}#finding-1")
    page.go_back()
    expect(title).to_be_hidden()
    page.go_forward()
    expect(title).to_be_visible()
    page.goto(f"{bare}#finding-3")
    expect(title).to_have_text(words(saved["findings"][2]))
    page.click("#close")
    expect(title).to_be_hidden()
    expect(page).to_have_url(bare)
    for fragment in "#finding-0", "#finding-99999", "#method":
        page.goto(bare + fragment)
        expect(title).to_be_hidden()


def test_closing_leaves_no_step_in_the_history_and_never_leaves_the_report(page, saved):
    bare = page.url
    member = where(saved, lambda own: not own["lead"])[0]
    page.uncheck("#fold")
    page.click(f"#findings [data-finding='{member}']")
    page.click("#detail-lead a")
    page.evaluate("() => { for (const _ of [1, 2]) document.querySelector('#close').click() }")
    assert not stays_open(page)
    assert page.url == bare
    page.go_back()
    assert page.url == "about:blank"


def test_a_link_is_copied(visit, saved):
    page = visit(report_html(saved), permissions=["clipboard-read", "clipboard-write"])
    page.click(LEAD)
    page.click("#copy-link")
    expect(page.locator("#copy-link")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == page.url
    assert page.url.endswith("#finding-1")


def test_it_opens_and_closes_in_a_preview_pane(visit, saved):
    frame = f'<iframe sandbox="allow-scripts" srcdoc="{escape(report_html(saved))}" height="600">'
    pane = visit(f'<meta charset="utf-8"><link rel="icon" href="data:,">{frame}</iframe>')
    pane = pane.frame_locator("iframe")
    pane.locator("body[data-ready]").wait_for()
    pane.locator(LEAD).click()
    pane.locator("#close").click()
    expect(pane.locator("#detail")).to_be_hidden()


def test_every_finding_on_a_column_of_many_values_is_on_its_heat_map(visit):
    rng = np.random.default_rng(3)
    store, night = rng.integers(0, 40, 40_000), rng.random(40_000) < 0.5
    late = rng.random(40_000) < np.where(night == (store % 2 == 0), 0.6, 0.1)
    table = {"store": [f"s{own}" for own in store], "night": night, "late": late}
    saved = skewcube.find(table, target="late").to_dict()
    pairs = where(saved, lambda own: len(own["conditions"]) == 2 and not own.get("sharpened"))
    assert len(pairs) == 80
    page = visit(report_html(saved))
    for position in pairs:
        page.evaluate(f"location.hash = 'finding-{position + 1}'")
        finding = saved["findings"][position]
        expect(page.locator("#detail-title")).to_have_text(words(finding))
        assert page.locator("#map .chosen small").all_text_contents() == [f"{finding['rows']:,}"]


def test_a_map_that_lacks_the_finding_is_passed_over(visit, saved, van):
    whole = next(own for own in saved["pairs"] if own["columns"] == ["region", "carrier"])
    lacking = deepcopy(whole)
    next(cell for cell in lacking["cells"][1] if cell["value"] == "van")["value"] = "lorry"
    page = visit(report_html(saved | {"pairs": [lacking]}), f"#finding-{van + 1}")
    expect(page.locator("#no-map")).to_be_visible()
    assert "outlined" not in page.inner_text("#detail")
    page = visit(report_html(saved | {"pairs": [lacking, whole]}), f"#finding-{van + 1}")
    expect(page.get_by_text("The finding is outlined.")).to_be_visible()
    expect(page.locator("#map .chosen")).to_have_count(1)


def test_a_sharpened_finding_claims_only_the_cells_that_it_holds(visit, orders):
    saved = skewcube.find(orders, target="late", minimality="none", depth=2).to_dict()
    position = where(saved, lambda own: "weight >= 7" in words(own) and "carrier" in words(own))[0]
    finding = saved["findings"][position]
    rows = finding["rows"]
    finding |= {"sharpened": True, "rows": rows + 100}
    finding["conditions"][1]["from"] = 6.5
    page = visit(report_html(saved), f"#finding-{position + 1}")
    expect(page.locator("#detail-sharpened")).to_be_visible()
    expect(page.locator("#map-outline")).to_contain_text(
        f"{rows:,} of the finding's {rows + 100:,}"
    )
    finding["conditions"][0] = {"column": "weight", "from": None, "below": 9}
    page = visit(report_html(saved), f"#finding-{position + 1}")
    expect(page.locator("#no-map")).to_be_visible()
