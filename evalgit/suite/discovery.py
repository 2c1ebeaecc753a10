"""Which folders of a repository hold a suite. A folder is named as `svc/`, and the top as ``."""

import os

from evalgit.git.patterns import pattern
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.suite import layout
from evalgit.suite.config import config_of

_MARK = f"/{layout.EVAL}/"


def find_suites(snapshot: Snapshot) -> list[Snapshot]:
    """The snapshot as each suite sees it, outermost first."""
    folders = sorted({"", *_candidates(snapshot)})
    return [snapshot.at(folder) for folder in folders if is_suite(snapshot, folder)]


def enclosing_suite(repo: Repository, start: str = ".") -> Repository:
    """The suite that a command started in this folder works on; the top, if no other holds it."""
    path = os.path.relpath(os.path.realpath(start), repo.top)
    while path not in ("", ".") and not path.startswith(".."):
        is_there = os.path.isdir(os.path.join(repo.top, path, layout.EVAL))
        if is_there and is_suite(Snapshot.of_worktree(repo), f"{path}/"):
            return repo.at(f"{path}/")
        path = os.path.dirname(path)
    return repo.at("")


def is_suite(snapshot: Snapshot, folder: str) -> bool:
    """Whether the folder has a config or cases that are not test data."""
    if not any(map(layout.defines_suite, snapshot.at(folder).below(layout.EVAL))):
        return False
    if not folder:
        return True
    if any(is_suite(snapshot, outer) for outer in _holders(folder)):
        return False
    patterns = map(pattern, config_of(snapshot.at("")).ignore_suites or ())
    matching = [each for each in patterns if each.matches(folder + layout.CONFIG)]
    return not matching or matching[-1].negated


def _holders(path: str) -> list[str]:
    """The folders whose `Eval/` holds a path, which starts at the top."""
    slashed = f"/{path}"
    return [slashed[1 : at + 1] for at in range(len(slashed)) if slashed.startswith(_MARK, at)]


def _candidates(snapshot: Snapshot) -> set[str]:
    repo = snapshot.repo
    if snapshot.kind == "commit":
        listed = repo.text("ls-tree", "-r", "-d", "-z", "--name-only", snapshot.commit)
    else:
        others = ["--others", "--exclude-standard"] * (snapshot.kind == "worktree")
        listed = repo.text("ls-files", "-z", "--cached", *others, "--", f"*{_MARK}*")
    paths = (f"{path}/" for path in listed.split("\0") if _MARK in f"{path}/")
    return {folder for path in paths for folder in _holders(path)}
