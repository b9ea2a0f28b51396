import os
import shutil

import numpy as np
import polars as pl
import pytest

import skewcube


@pytest.fixture(scope="session")
def orders():
    """Late orders: a planted pair, a range, a lower group, and a column that repeats another."""
    rng = np.random.default_rng(0)
    size = 20_000
    region = rng.choice(["north", "south", "east", "west"], size)
    carrier = rng.choice(["post", "van", "bike", "drone", "boat"], size)
    weight = rng.integers(1, 9, size)
    rate = np.where(carrier == "bike", 0.02, 0.1) + 0.15 * (weight >= 7)
    rate += 0.5 * ((region == "north") & (carrier == "van"))
    return pl.DataFrame(
        {
            "region": region,
            "depot": np.char.add(region, rng.choice(["-1", "-2"], size)),
            "carrier": carrier,
            "weight": weight,
            "late": rng.random(size) < rate,
        }
    )


@pytest.fixture(scope="session")
def saved(orders):
    return skewcube.find(orders, target="late").to_dict()


@pytest.fixture(scope="session")
def checked(orders):
    """The findings, checked on orders whose vans are never late."""
    mended = orders.with_columns(late=pl.col("late") & (pl.col("carrier") != "van"))
    return skewcube.find(orders, target="late").check(mended).to_dict()


@pytest.fixture(scope="session")
def compared():
    """A comparison with a value that is new, one that grew and one that is gone."""
    current = {"plan": ["a"] * 300 + ["b"] * 500 + ["new"] * 200}
    baseline = {"plan": ["a"] * 900 + ["b"] * 400 + ["gone"] * 700}
    return skewcube.compare(current, baseline, sharpen=False).to_dict()


@pytest.fixture(scope="session")
def program():
    """The path of a browser. Without it a test is skipped, or fails in CI."""

    def path(*names):
        found = next(filter(None, map(shutil.which, names)), None)
        if found is None:
            (pytest.fail if "CI" in os.environ else pytest.skip)(f"{names[0]} is not on PATH")
        return found

    return path


# One browser a module: while Playwright is open, its event loop would get in other tests' way.
@pytest.fixture(scope="module")
def browser(program):
    path = program("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, ignore_default_args=["--hide-scrollbars"]
        )


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page from a file. The test fails on any console error, alert or request."""
    faults, contexts = [], []

    def open_page(html, fragment="", **settings):
        path = tmp_path / f"page{len(contexts)}.html"
        path.write_text(html, encoding="utf-8")
        contexts.append(browser.new_context(offline=True, **settings))
        page = contexts[-1].new_page()
        own = (tmp_path.as_uri(), "data:")
        page.on("console", lambda line: line.type in ("error", "warning") and faults.append(line))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda alert: (faults.append(alert), alert.dismiss()))
        page.goto(path.as_uri() + fragment)
        if settings.get("java_script_enabled", True) and page.locator("#packed").count():
            page.wait_for_selector("body[data-ready]")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
