"""Reading a report in a browser, as its tests do."""

from skewcube.report.phrases import cube_words

PHONE = {"viewport": {"width": 320, "height": 568}, "is_mobile": True, "has_touch": True}
LISTED = "[...document.querySelectorAll('#findings [data-finding]')].map(a => +a.dataset.finding)"
# The middle of the first lead's mark, which opens the first path of large marks.
FIRST_MARK = """(() => {
    const chart = document.querySelector("#overview");
    chart.scrollIntoView({ block: "center" });
    const tip = chart.querySelector(".large").getPointAtLength(0);
    const box = chart.getBoundingClientRect();
    return [Math.round(box.x + tip.x), Math.round(box.y + tip.y + 7)];
})()"""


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
