"""Write a report of 10,000 findings, and open it in Chromium."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from timing import arguments, once, show

import skewcube


def many_findings(columns: int, min_skew: float) -> skewcube.Findings:
    """Untested subgroups of noise: nearly all have three conditions, and so seven parents."""
    rng = np.random.default_rng(0)
    values = [f"category {letter}" for letter in "abcde"]
    table = {f"column_{at}": rng.choice(values, 3000) for at in range(columns)}
    return skewcube.find(table, alpha=None, minimality="none", min_skew=min_skew)


def in_browser(path: Path) -> list[list[object]]:
    """Seconds from asking a fresh tab for the page, then for each thing that a reader does."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def load() -> None:
            page.goto(path.as_uri(), wait_until="commit")
            page.wait_for_function("() => document.body && 'ready' in document.body.dataset")
            # The second frame begins once the first has been painted.
            for _ in range(2):
                page.evaluate("new Promise(requestAnimationFrame)")

        return [
            ["opening, until the table and the chart are drawn", once(load)],
            ["searching", once(lambda: page.fill("#search", "column_1"))],
            ["sorting by name", once(lambda: page.click("[data-sort=cube]"))],
            ["opening a finding", once(page.locator("#findings a").first.click)],
        ]


def main() -> None:
    args = arguments(__doc__).parse_args()
    findings = many_findings(4 if args.quick else 12, 0.17)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        writing = once(lambda: findings.to_html(path))
        print(f"{len(findings):,} findings, {path.stat().st_size / 1e6:.2f} MB\n")
        show(["Step", "Seconds"], [["writing, first call", writing], *in_browser(path)])


if __name__ == "__main__":
    main()
