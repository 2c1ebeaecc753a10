"""The manual, taken apart: its pages, code blocks and commands."""

import re

import click

from evalgit.cli.group import evalgit
from tests.support.project import CHECKOUT

PAGES = {
    path.name: path
    for path in (CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *CHECKOUT.glob("docs/*.md"))
}
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def text(page):
    return PAGES[page].read_text()


def prose(page):
    return _BLOCK.sub("", text(page))


def blocks(page, language):
    return [body for kind, body in _BLOCK.findall(text(page)) if kind == language]


def spans(page):
    """The inline code."""
    found = re.findall(r"`([^`]+)`", prose(page))
    return [" ".join(span.replace(r"\|", "|").split()) for span in found]


def shell_lines(page):
    return "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()


def commands(command=evalgit, path=()):
    """Each command of the real tree, after the words that name it."""
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), (*path, name))
