"""Saved findings as a compact view for a notebook."""

from skewcube.report import arm_charts, arm_phrases, figures, leads, phrases
from skewcube.report.figures import Saved
from skewcube.report.pages import render


def notebook_html(saved: Saved) -> str:
    """The first leads on each side, as a fragment with no script and only inline styles."""
    return render(
        "notebook.html",
        saved=saved,
        words=phrases,
        numbers=figures,
        leads=leads,
        arm_words=arm_phrases,
        arm_charts=arm_charts,
    )
