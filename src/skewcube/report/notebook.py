"""Saved findings as a compact view for a notebook."""

from skewcube.report import leads, phrases
from skewcube.report.pages import render
from skewcube.report.phrases import Saved


def notebook_html(saved: Saved) -> str:
    """The first leads on each side, as a fragment with no script and only inline styles."""
    return render("notebook.html", saved=saved, words=phrases, leads=leads)
