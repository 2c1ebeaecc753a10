"""Which files are behind the uses that no longer hold, and how to say so."""

from collections.abc import Iterable, Iterator
from functools import cache

from msgspec import Struct

from evalgit.base.terminal import excerpt, some
from evalgit.evidence.used import View
from evalgit.evidence.uses import Use
from evalgit.evidence.verdict import Tally
from evalgit.git.listing import Files
from evalgit.git.snapshot import Snapshot

_MOST_PHRASES = 3


class ChangedUse(Struct, frozen=True, gc=False):
    path: str  # A file, or else a folder with a slash, if the file cannot be told.
    how: str  # changed, added or removed
    use: Use


def changed_uses(view: View, used: Iterable[Use], then: View | None) -> list[ChangedUse]:
    """`then`, if it is the tree that was tested, tells which file of a folder is the cause."""
    found = []
    for use in sorted(set(view.lapsed(used))):
        if use.kind == "file":
            how = "changed" if use.id and view.id_of(use.path, "file") else "removed"
            found.append(ChangedUse(use.path, how if use.id else "added", use))
        elif not use.id or (then and then.holds([use])):
            before = then.below(use.path) if then and use.id else {}
            found += _differences(use, before, view.below(use.path))
        else:
            found.append(ChangedUse(f"{use.path or '.'}/", "changed", use))
    return found


def _differences(use: Use, before: Files, after: Files) -> Iterator[ChangedUse]:
    def seen(path: str) -> str:
        return path[: path.find("/", len(use.path) + 1) + 1] or path

    if use.kind != "folder":
        name = seen if use.kind == "listed" else str
        before, after = (dict.fromkeys(map(name, side), "") for side in (before, after))
    for path in sorted({path for path, _ in before.items() ^ after.items()}):
        how = "added" if path not in before else "changed" if path in after else "removed"
        yield ChangedUse(path, how, use)


class Earlier:
    """The tree that a report's trials most likely ran on: that of the commit which added it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.view = cache(self._view)
        self._tree = cache(self._tree_of)

    def _view(self, report: str, view: View) -> View | None:
        tree = self._tree(report)
        return view.at(tree) if tree else None

    def _tree_of(self, report: str) -> Snapshot | None:
        repo = self._snapshot.repo
        added = ("log", "-1", "--format=%H", "--diff-filter=A", "--no-show-signature")
        start = self._snapshot.commit or "HEAD"
        commit = repo.ask(*added, start, "--", repo.pathspec(report)) or repo.resolve("HEAD")
        return Snapshot.of_commit(repo, commit) if commit else None


def describe(changes: Iterable[ChangedUse]) -> Iterator[str]:
    groups: dict[tuple[str, str, str], list[str]] = {}
    for change in changes:
        key = change.how, change.use.kind, change.use.cause
        groups.setdefault(key, []).append(change.path)
    for (how, kind, cause), paths in list(groups.items())[:_MOST_PHRASES]:
        verb = how if how == "changed" else f"{'were' if paths[1:] else 'was'} {how}"
        yield f"{some(paths)} {verb}; its trial {_why(kind, how, cause, bool(paths[1:]))}"


def _why(kind: str, how: str, cause: str, is_many: bool) -> str:
    them = "them" if is_many else "it"
    did = {
        "file": f"looked for {them}" if how == "added" else f"read {them}",
        "folder": "may have read any file there",
        "listed": "listed that folder",
        "searched": "searched there",
    }[kind]
    return did if did.startswith(cause) else f"{did} ({excerpt(cause)})"


def differing_used(tested: View, other: View, tally: Tally) -> list[str]:
    """The files that these trials used, which another tree has otherwise."""
    used = {use for result in tally.trials.values() for use in result.used}
    return sorted({change.path for change in changed_uses(other, used, tested)})
