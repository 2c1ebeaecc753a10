"""What `doctor` reports."""

import shlex
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from evalgit.base.errors import EvalgitError, UnavailableError
from evalgit.base.terminal import command


class Finding(Struct, frozen=True):
    level: Literal["ok", "note", "problem"]
    check: str
    message: str
    command: str | None = None  # A fix that runs as printed, from any folder of the worktree.
    advice: str | None = None  # A fix that takes a person.


Findings = Iterator[Finding]


def ok(check: str, message: str) -> Finding:
    return Finding("ok", check, message)


def note(check: str, message: str, advice: str | None = None, *, run: str | None = None) -> Finding:
    return Finding("note", check, message, run, advice)


def problem(
    check: str, message: str, advice: str | None = None, *, run: str | None = None
) -> Finding:
    return Finding("problem", check, message, run, advice)


def carrying_on(check: str, findings: Findings) -> Findings:
    """A check that cannot finish is one more problem, and the others still run."""
    try:
        yield from findings
    except (EvalgitError, UnavailableError, OSError) as error:
        yield problem(check, str(error), "Correct that, then run doctor again.")


def git_command(root: str, *arguments: str) -> str:
    return shlex.join(["git", "-C", root, *arguments])


def install_command(*arguments: str, root: str | None = None) -> str:
    install = command("install", *arguments)
    return f"(cd {shlex.quote(root)} && {install})" if root else install
