"""Reading a report in a browser, as its tests do."""

from skewcube.report import html, notebook
from skewcube.report.phrases import cube_words
from skewcube.results.restoring import as_structs, read_records

LAPTOP = {"viewport": {"width": 1280, "height": 720}}
PHONE = {"viewport": {"width": 320, "height": 568}, "is_mobile": True, "has_touch": True}
LISTED = "[...document.querySelectorAll('#findings [data-finding]')].map(a => +a.dataset.finding)"
# The texts of the labels that run into the next one.
OVERLAPS = """selector => {
    const labels = [...document.querySelectorAll(selector)].map((node) => {
        const range = new Range();
        range.selectNodeContents(node);
        return [node.textContent, range.getBoundingClientRect()];
    }).filter(([, box]) => box.width);
    const meet = (a, b) =>
        a.left < b.right && b.left < a.right && a.top < b.bottom - 2 && b.top < a.bottom - 2;
    return labels.filter(([, box], at) => labels.slice(0, at).some(([, other]) => meet(box, other)))
        .map(([text]) => text);
}"""
# The middle of the first lead's mark, which opens the first path of large marks.
FIRST_MARK = """(() => {
    const chart = document.querySelector("#overview");
    chart.scrollIntoView({ block: "center" });
    const tip = chart.querySelector(".large").getPointAtLength(0);
    const box = chart.getBoundingClientRect();
    return [Math.round(box.x + tip.x), Math.round(box.y + tip.y + 7)];
})()"""


def as_shown(saved):
    """Saved findings as reports take them."""
    return saved | {"findings": read_records(as_structs(saved["findings"]))}


def report_html(saved):
    return html.report_html(as_shown(saved))


def notebook_html(saved):
    return notebook.notebook_html(as_shown(saved))


def words(cube):
    return cube_words(cube["conditions"])


def listed(page):
    """The position of each finding on the table's present page."""
    return page.evaluate(LISTED)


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


def on_chart(page):
    """Where the overview draws the first finding, in the window."""
    return page.evaluate(FIRST_MARK)
