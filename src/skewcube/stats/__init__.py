"""Tests and confidence intervals."""
