"""Rendering a template into one self-contained page."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from skewcube.runtime.text import printable


def render(template_name: str, **context: Any) -> str:
    """Fill a template of `templates/`. Every value is escaped.

    A page extends `base.html` and fills its blocks `title` and `body`. It may run only the
    scripts whose sources it is given as `scripts`, and it can fetch nothing.
    """
    return _environment().get_template(template_name).render(**context)


def static_text(name: str) -> Markup:
    """A file of `static/`, to be placed in a page as it is."""
    return Markup(files("skewcube.report").joinpath("static", name).read_text(encoding="utf-8"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("skewcube.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_inert,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["static_text"] = static_text
    environment.filters["policy_hash"] = _policy_hash
    return environment


def _inert(value: Any) -> Any:
    """Spell out control characters and the marks that would reorder the text around a value."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _policy_hash(source: str) -> Markup:
    return Markup(f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'")
