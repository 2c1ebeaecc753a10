"""Tabs rendered into one page, with its style and script inside."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from evalgit.base.terminal import printable

_TEMPLATES = Path(__file__).with_name("templates")


class Tab(NamedTuple):
    title: str
    template: str  # A file in templates/.
    context: Mapping[str, Any]

    @property
    def slug(self) -> str:
        return self.title.lower().replace(" ", "-")


def render(tabs: Iterable[Tab], *, project: str, subtitle: str, private: bool) -> bytes:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        optimized=False,  # Each template is used once, so folding its constants only costs time.
    )
    environment.filters.update(figure=_figure, label=_label, moment=_moment)
    listed = list(tabs)
    style, script = ((_TEMPLATES / name).read_text("utf-8") for name in ("page.css", "page.js"))
    page = environment.get_template("page.html").render(
        project=project,
        subtitle=subtitle,
        private=private,
        tabs=listed,
        bodies=[Markup(environment.get_template(t.template).render(t.context)) for t in listed],
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_allow(style)}; script-src {_allow(script)}; "
        "base-uri 'none'; form-action 'none'",
    )
    return printable(page.replace("\r\n", "\n")).encode()


def _allow(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _figure(number: float | None, places: int = 1) -> str:
    return "–" if number is None else f"{round(number, places):,.10g}"


def _label(name: str) -> str:
    return name.replace("_", " ")


def _moment(timestamp: str) -> str:
    return f"{timestamp[:16].replace('T', ' ')} UTC" if timestamp else "undated"
