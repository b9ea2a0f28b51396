"""Saved findings as one self-contained page."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from skewcube.report import leads, phrases
from skewcube.report.packing import packed_findings
from skewcube.report.pages import render, static_text
from skewcube.report.phrases import Saved

_OWN_SCRIPTS = ("data.js", "table.js", "detail.js", "overview.js", "start.js")


def report_html(saved: Saved) -> str:
    """The report on saved findings. It holds aggregates only, and fetches nothing."""
    findings = saved["findings"]
    scripts = [_chart_library(), "\n".join(map(static_text, _OWN_SCRIPTS))] if findings else []
    return render(
        "report.html",
        saved=saved,
        question=saved["question"],
        options=saved["options"],
        words=phrases,
        leads=leads,
        packed=packed_findings(saved) if findings else "",
        scripts=scripts,
    )


@cache
def _chart_library() -> str:
    """BokehJS, read from the installed package without the cost of importing it."""
    folder = Path(str(distribution("bokeh").locate_file("bokeh/server/static/js")))
    bundles = (folder / "bokeh.min.js", folder / "bokeh-api.min.js")
    return "\n".join(bundle.read_text(encoding="utf-8") for bundle in bundles)
