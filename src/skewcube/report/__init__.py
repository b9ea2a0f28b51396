"""Saved findings, rendered for a terminal, a page or a plot."""
