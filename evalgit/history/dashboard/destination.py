"""Where the page may go: never over someone's file, nor with private cases into git's reach."""

import os

from evalgit.base.errors import EvalgitError
from evalgit.base.files import write_atomically
from evalgit.git.repository import Repository
from evalgit.suite import layout
from evalgit.suite.private import protect_private

_MARK = b'<meta name="generator" content="evalgit">'


def default_path(repo: Repository, *, private: bool) -> str:
    # Two names, so that a page that someone shares never turns into the private one.
    return repo.path(layout.PRIVATE + ("report.private.html" if private else "report.html"))


def save(repo: Repository, path: str, page: bytes, *, private: bool) -> bool:
    """Write the page. True if git would take the file."""
    protect_private(repo)
    path = os.path.realpath(path)
    if os.path.exists(path) and not _is_replaceable(path):
        raise EvalgitError(f"{path} exists and is not a dashboard; remove it or name another file")
    exposed = _git_would_take(path)
    if exposed and private:
        raise EvalgitError(
            f"git does not ignore {path}, so private cases could be committed with it. "
            f"Name a file in {layout.PRIVATE} or outside the repository"
        )
    write_atomically(path, page, mode=0o600 if private else None)
    return exposed


def _is_replaceable(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        start = file.read(2048)
    return not start or _MARK in start


def _git_would_take(path: str) -> bool:
    """Asked of whichever working tree holds the path, which may not be ours."""
    folder = os.path.dirname(path)
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    try:
        holder = Repository(folder)
    except EvalgitError:
        return False
    return not holder.is_bare and holder.ask("check-ignore", "-q", "--", path) is None
