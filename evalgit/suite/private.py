"""Keeping private files out of git, and reports in it."""

import os

from evalgit.base.files import read_bytes, write_atomically
from evalgit.git.patterns import escape
from evalgit.git.repository import Repository
from evalgit.suite import layout, private_copies

_RULES = (
    b"/golden_set.private.yaml*",
    b"/[.#]*golden_set.private.yaml*",  # What vim and emacs keep while it is open.
    b"/private/",
    b"*.????????.tmp",
    b"!/EvalHistory/*.json",
)


def ensure_ignored(repo: Repository) -> bool:
    """Write or complete `Eval/.gitignore`. True if it changed."""
    path = repo.path(layout.IGNORE_FILE)
    present = read_bytes(path) if os.path.exists(path) else b""
    missing = [rule for rule in _RULES if rule not in present.splitlines()]
    if missing:
        separator = b"\n" if present and not present.endswith(b"\n") else b""
        write_atomically(path, present + separator + b"\n".join(missing) + b"\n")
    return bool(missing)


def protect_private(repo: Repository) -> None:
    """Make sure that `git add -A` cannot take the private files, whatever is checked out."""
    private_copies.look_after(repo)
    paths = (f"{layout.EVAL}/*golden_set.private.yaml*", layout.PRIVATE)
    exclude = os.path.join(repo.common_dir, "info", "exclude")
    present = read_bytes(exclude) if os.path.exists(exclude) else b""
    rules = [os.fsencode(f"/{escape(repo.folder)}{path}") for path in paths]
    if missing := [rule for rule in rules if rule not in present.splitlines()]:
        write_atomically(exclude, b"\n".join([present.rstrip(b"\n"), *missing, b""]).lstrip(b"\n"))
