"""The examples in the README and the docs run, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import polars as pl
import pytest

import skewcube
from skewcube.cli.main import build_parser, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """A page's Python blocks, and its `skewcube` shell lines as lists of arguments, in order."""
    text = page.read_text(encoding="utf-8")
    for language, block in re.findall(r"^```(python|sh)\n(.*?)^```", text, re.M | re.S):
        if language == "python":
            yield block
        else:
            lines = re.findall(r"^skewcube (.*)", block.replace("\\\n", ""), re.M)
            yield from (shlex.split(line, comments=True) for line in lines)


@pytest.fixture
def readers_files(tmp_path, monkeypatch):
    """Work in a folder with the files that pages name as the reader's own, and do not write."""
    monkeypatch.chdir(tmp_path)
    flights = skewcube.datasets.flights().sample(4000, seed=0, shuffle=True)
    evening = pl.col("hour") >= 17
    flights.with_row_index("order_id").write_csv("orders.csv")
    flights.rename({"late": "label"}).with_columns(predicted=evening).write_parquet(
        "scored.parquet"
    )
    flights[:2000].write_csv("this_week.csv")
    flights[2000:].write_csv("last_week.csv")
    flights.select(party="late", tax=evening, trade=pl.col("month") > 6).write_csv("votes.csv")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name
)
def test_examples_run(page, readers_files):
    names = {"__name__": "__main__"}
    for example in examples(page):
        if isinstance(example, str):
            exec(compile(example, page.name, "exec"), names)
        elif "--scheduler" in example:
            # Whatever listens at the page's address is not this test's, so only parse the line.
            build_parser().parse_args(example)
        else:
            allowed = (0, 1) if "--fail-on-findings" in example else (0,)
            assert main(example) in allowed, shlex.join(example)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
