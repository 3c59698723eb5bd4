"""The templates' environment: everything is escaped, and a page can run only its own style and script."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from blobgate.report import text
from blobgate.report.site import charts
from blobgate.report.site.listing import INDEX, STRIP, page_name
from blobgate.report.story import MOST_LISTED, figures
from blobgate.wording import counted

_COMMENT = re.compile(r"(?s)/\*.*?\*/")
_LINE_BREAK = re.compile(r"\s*\n\s*")
_IN_BACKTICKS = re.compile(r"(?<!\S)`([^`\n]+)`(?!\w)")


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def part(macro: str, *values: Any) -> Markup:
    """One macro of parts.html."""
    return Markup(getattr(_environment().get_template("parts.html").module, macro)(*values))


@cache
def _environment() -> Environment:
    made = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        auto_reload=False,
        finalize=_plain_unless_markup,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters |= {
        "counted": counted,
        "moment": text.moment,
        "visible": text.visible,
        "prose": _prose,
        "opening": text.opening,
        "figures": figures,
        "number": "{:,}".format,
    }
    made.globals |= {
        "INDEX": INDEX,
        "MOST_LISTED": MOST_LISTED,
        "STRIP": STRIP,
        "charts": charts,
        "page_name": page_name,
        "style": _inline("site.css"),
        "script": _inline("search.js"),
    }
    return made


def _plain_unless_markup(value: object) -> object:
    if type(value) is str:
        return text.plain(value)
    return value


def _inline(name: str) -> dict[str, Markup]:
    """An asset, and the hash by which the Content Security Policy admits it."""
    source = (files(__package__) / "templates" / name).read_text(encoding="utf-8")
    source = _COMMENT.sub("", source)
    source = _LINE_BREAK.sub("\n", source)
    digest = b64encode(sha256(source.encode()).digest()).decode()
    return {"source": Markup(source), "hash": Markup(f"'sha256-{digest}'")}


def _prose(words: str) -> Markup:
    """Escaped text that keeps its line breaks, with `names` set as code."""
    lines = words.replace("\r\n", "\n").strip("\n")
    escaped = str(escape(text.plain(lines, keep="\n")))
    with_code = _IN_BACKTICKS.sub(r"<code>\1</code>", escaped)
    return Markup(with_code.replace("\n", "<br>"))
