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
from blobgate.report.listing import INDEX, STRIP, page_name
from blobgate.report.site import charts
from blobgate.report.story import MOST_LISTED, figures
from blobgate.wording import counted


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
        finalize=lambda value: text.plain(value) if type(value) is str else value,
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
    }
    made.globals |= {"style": _inline("site.css"), "script": _inline("search.js")}
    return made


def _inline(name: str) -> dict[str, Markup]:
    """An asset, and the hash by which the Content Security Policy admits it."""
    source = (files(__package__) / "templates" / name).read_text(encoding="utf-8")
    source = re.sub(r"\s*\n\s*", "\n", re.sub(r"(?s)/\*.*?\*/", "", source))
    return {
        "source": Markup(source),
        "hash": Markup(f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"),
    }


def _prose(words: str) -> Markup:
    """Escaped text that keeps its line breaks, with `names` set as code."""
    escaped = str(escape(text.plain(words.replace("\r\n", "\n").strip("\n"), keep="\n")))
    return Markup(re.sub(r"(?<!\S)`([^`\n]+)`(?!\w)", r"<code>\1</code>", escaped).replace("\n", "<br>"))
