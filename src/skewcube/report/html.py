"""Saved findings as one self-contained page."""

from skewcube.report import arm_charts, arm_phrases, figures, leads, phrases
from skewcube.report.figures import Saved
from skewcube.report.packing import packed_findings
from skewcube.report.pages import render, static_text

_SCRIPTS = ("data", "search", "table", "heatmap", "detail", "address", "overview", "start")


def report_html(saved: Saved) -> str:
    """The report on saved findings. It holds aggregates only, and fetches nothing."""
    findings = saved["findings"]
    script = "\n".join(static_text(f"{name}.js") for name in _SCRIPTS)
    return render(
        "report.html",
        saved=saved,
        question=saved["question"],
        options=saved["options"],
        headings=phrases.headings(saved),
        words=phrases,
        numbers=figures,
        leads=leads,
        arm_words=arm_phrases,
        arm_charts=arm_charts,
        packed=packed_findings(saved) if findings else None,
        scripts=[script] if findings else [],
    )
