"""The main flows in Firefox, which Marionette drives: Playwright needs a build of its own."""

from base64 import b64decode

import pytest
from report_reading import FIRST_MARK, LISTED, report_html, where, words

driver = pytest.importorskip("marionette_driver")


class Tab:
    """A report in Firefox."""

    def __init__(self, session):
        self.session = session

    def find(self, selector):
        return self.session.find_element(driver.By.CSS_SELECTOR, selector)

    def value(self, expression):
        return self.session.execute_script(f"return {expression}", sandbox=None)

    def until(self, expression):
        driver.Wait(self.session, 20).until(lambda _: self.value(expression), message=expression)

    def until_ready(self):
        self.until("'ready' in document.body.dataset")

    def until_open(self, is_open=True):
        self.until(f"{'' if is_open else '!'}document.querySelector('#detail').open")

    def mouse(self, x, y):
        mouse = self.session.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        return mouse.pointer_move(x, y)


@pytest.fixture(scope="module")
def session(program, tmp_path_factory):
    from marionette_driver.marionette import Marionette

    folder = tmp_path_factory.mktemp("firefox")
    # Port 0 stands for any that is free.
    firefox = Marionette(
        bin=program("firefox-esr", "firefox"),
        port=0,
        headless=True,
        workspace=str(folder),
        gecko_log=str(folder / "log"),
    )
    try:
        firefox.start_session()
        firefox.set_window_rect(width=1280, height=700)
        yield firefox
    finally:
        firefox.cleanup()


@pytest.fixture
def tab(session, checked, tmp_path):
    (tmp_path / "report.html").write_text(report_html(checked), encoding="utf-8")
    session.navigate((tmp_path / "report.html").as_uri())
    tab = Tab(session)
    tab.until_ready()
    return tab


def test_a_finding_opens_with_its_address_and_closes_in_each_way(tab, checked):
    bare = tab.session.get_url()
    escape = tab.session.actions.sequence("key", "keys").send_keys(driver.keys.Keys.ESCAPE).perform
    closers = tab.session.go_back, tab.find("#close").click, tab.mouse(20, 200).click().perform
    for close in *closers, escape:
        tab.find("#leads [data-finding='0']").click()
        tab.until_open()
        assert tab.session.get_url() == f"{bare}#finding-1"
        close()
        tab.until_open(False)
        assert tab.session.get_url() == bare
    tab.session.navigate(f"{bare}#finding-2")
    tab.until_open()
    assert tab.find("#detail-title").text == words(checked["findings"][1])


def test_the_scrollbar_and_a_double_click_leave_a_finding_open(tab):
    link = tab.value("document.querySelector('#leads a').getBoundingClientRect().toJSON()")
    tab.mouse(round(link["x"]) + 3, round(link["y"]) + 8).click().click().pause(300).perform()
    box = tab.value("document.querySelector('#detail').getBoundingClientRect().toJSON()")
    assert box["x"] > link["x"] + 3
    tab.mouse(round(box["right"]) - 4, round(box["bottom"]) - 40).click().pause(300).perform()
    assert tab.value("document.querySelector('#detail').open")


def test_searching_filtering_and_sorting(tab, checked):
    tab.find("#search").send_keys("carrier=van")
    assert tab.value(LISTED) == where(checked, lambda own: "carrier = van" in words(own))
    tab.find("#clear").click()
    tab.find("#verdict [value=failed]").click()
    failed = where(checked, lambda own: not own["check"]["holds"])
    assert tab.value(LISTED) == failed
    tab.find("[data-sort=rows]").click()
    assert tab.value(LISTED) == sorted(failed, key=lambda at: -checked["findings"][at]["rows"])


def test_the_overview_boxes_and_opens(tab, checked):
    x, y = tab.value(FIRST_MARK)
    tab.mouse(x - 12, y - 12).pointer_down().pointer_move(x + 12, y + 12).pointer_up().perform()
    assert "a box on the chart" in tab.find("#status").text
    assert 0 in tab.value(LISTED)
    tab.mouse(*tab.value(FIRST_MARK)).click().perform()
    tab.until_open()
    assert tab.find("#detail-title").text == words(checked["findings"][0])


def test_after_a_reload_the_controls_agree_with_the_table(tab):
    tab.find("#sign [value=lower]").click()
    tab.session.refresh()
    tab.until_ready()
    assert bool(tab.find("#sign").get_property("value")) == ("Lower" in tab.find("#status").text)


def test_printing_leaves_the_page_as_it_was(tab):
    before = tab.value(LISTED)
    printed = tab.session._send_message("WebDriver:Print", {}, key="value")
    assert b64decode(printed).startswith(b"%PDF")
    assert tab.value(LISTED) == before
