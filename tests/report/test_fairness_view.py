"""The fairness audit's page, notebook view and plot."""

import pytest
from fair_tables import by_chance
from playwright.sync_api import expect

import skewcube

MARKUP = "<img src=x onerror=alert(1)>$x^$\x1b[2J"


@pytest.fixture(scope="module")
def result():
    table = by_chance(0, [0.6, 0.4, 0.55], rows=6000)
    table = table.with_columns(table["group"].replace("g2", MARKUP))
    return skewcube.fairness(table, "selected", "truth", ["group", "sex"])


@pytest.fixture
def html(result, tmp_path):
    result.to_html(tmp_path / "report.html")
    return (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (360, 740), (320, 740)])
def test_the_answer_and_the_table_are_on_the_first_screen(visit, html, width, height):
    page = visit(html, viewport={"width": width, "height": height})
    expect(page.locator("#headlines")).to_contain_text("Selection rate: lower for group = g1")
    expect(page.locator("#headlines")).to_be_in_viewport(ratio=1)
    expect(page.locator(".bar").first).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_print_has_every_row_and_flagged_ratios_lie_past_the_line(visit, html, result):
    page = visit(html, viewport={"width": 688, "height": 1000})
    page.emulate_media(media="print")
    expect(page.locator(".dot:visible")).to_have_count(len(result.table))
    flagged = page.locator("td.flagged").all()
    assert len(flagged) == result.table["flagged"].sum() > 0
    for cell in flagged:
        dot, zone = (cell.locator(own).bounding_box() for own in (".dot", ".zone"))
        assert zone["x"] - 1 <= dot["x"] + dot["width"] / 2 <= zone["x"] + zone["width"] + 1
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_label_stays_text_in_every_view(visit, html, result):
    for shown in (html, f'<meta charset="utf-8">{result._repr_html_()}'):
        page = visit(shown)
        expect(page.locator("body")).to_contain_text("<img src=x")
        expect(page.locator("img, script")).to_have_count(0)
    assert "\x1b" not in repr(result)


def test_the_plot_draws_each_ratio_and_the_lines(result):
    ax = result.plot()
    ax.figure.canvas.draw()
    points = [own.get_xdata()[0] for own in ax.lines if own.get_marker() in ("o", "D")]
    assert points == pytest.approx(result.table["ratio"].to_list())
    assert "group = g1 (flagged)" in [own.get_text() for own in ax.get_yticklabels()]
