"""Cases, boards and settings that are on disk, but that git passes over."""

import os
import shlex
from collections.abc import Iterator

from evalgit.base.errors import EvalgitError
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.suite import layout

# What emacs, macOS and Jupyter put beside a file, under a name with the same ending.
_LITTER = (".#", "._", ".ipynb_checkpoints")


def require_seen(snapshot: Snapshot) -> None:
    if skipped := first_unseen(snapshot):
        message, remedy = skipped
        step = remedy if remedy.startswith("Fix") else f"To go on: {remedy}"
        raise EvalgitError(f"{message}. {step}")


def first_unseen(snapshot: Snapshot) -> tuple[str, str] | None:
    """What is wrong, and its remedy. git is asked only when the disk has more than the listing."""
    repo, listed = snapshot.repo, snapshot.below(layout.EVAL)
    absent = sorted(path for path in _on_disk(repo) if path not in listed)
    for path in absent:
        if nested := _nested_repository(repo, path):
            remedy = f"Fix that by moving {nested}/.git out of this repository"
            return f"{nested} is a git repository of its own, so {path} would be skipped", remedy
    # Not every absent file is ignored: it may be new since the listing, or not staged yet.
    ignored = _ignored(repo) if absent else set()
    if hidden := [path for path in absent if path in ignored]:
        rule = repo.ask("check-ignore", "-v", "--", repo.to_top(hidden[0])) or "a rule"
        rule = rule.partition("\t")[0]
        more = f" and {len(hidden) - 1:,} more" if hidden[1:] else ""
        add = ["git", "-C", repo.root, "--literal-pathspecs", "add", "-f", "--", *hidden[:20]]
        return f"git ignores {hidden[0]}{more} ({rule}), so it would be skipped", shlex.join(add)
    return None


def _on_disk(repo: Repository) -> Iterator[str]:
    named = [layout.CONFIG, layout.GOLDEN_SET]
    if os.path.isdir(boards := repo.path(layout.BOARDS)):
        named += [f"{layout.BOARDS}{name}/board.yaml" for name in os.listdir(boards)]
    yield from (path for path in named if os.path.lexists(repo.path(path)))
    start = len(repo.path(""))
    for folder, inner, names in os.walk(repo.path(layout.CASES[:-1])):
        inner[:] = [name for name in inner if name != ".git" and not name.startswith(_LITTER)]
        paths = (f"{folder[start:]}/{name}" for name in names if not name.startswith(_LITTER))
        yield from filter(layout.is_case_file, paths)


def _nested_repository(repo: Repository, path: str) -> str | None:
    while path := os.path.dirname(path):
        if os.path.lexists(repo.path(f"{path}/.git")):
            return path
    return None


def _ignored(repo: Repository) -> set[str]:
    places = (layout.CONFIG, layout.GOLDEN_SET, layout.CASES, layout.BOARDS)
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--")
    return set(
        map(repo.from_top, repo.text(*listing, *map(repo.pathspec, places)).split("\0")[:-1])
    )
