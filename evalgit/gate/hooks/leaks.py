"""Private files that a push would publish."""

import shlex

from evalgit.base.terminal import warn
from evalgit.gate.hooks.pushes import Push
from evalgit.git.patterns import escape
from evalgit.git.snapshot import Snapshot
from evalgit.suite import layout
from evalgit.suite.discovery import is_suite, was_suite

_ANYWHERE = [
    f":(top,glob)**/{prefix}{'**' if prefix.endswith('/') else '*'}"
    for prefix in layout.PRIVATE_PREFIXES
]


def refuse_leak(pushed: Snapshot, suites: list[Snapshot], push: Push, is_head: bool) -> bool:
    """Whether there is one; if so, it says what to do."""
    first, folders = _in_history(pushed, push)
    for suite in (pushed, *suites):
        if any(map(layout.is_private, suite.below(layout.EVAL))):
            folders.add(suite.repo.folder)
    if folders:
        _show(pushed, sorted(folders), push.label(pushed.commit), first, is_head)
    return bool(folders)


def _in_history(pushed: Snapshot, push: Push) -> tuple[str | None, set[str]]:
    """A push publishes every commit, so a private file leaks even if a later one removes it."""
    repo, on_remote = pushed.repo, [push.remote_id] if push.remote_id.strip("0") else []
    log = repo.text(
        *("log", "--format=/%H", "--no-show-signature", "--name-only", "-z", "--ignore-missing"),
        *("--full-history", "--topo-order", "--root", "-m", "--no-renames", "--diff-filter=AM"),
        *(pushed.commit, "--not", "--remotes", *on_remote, "--", *_ANYWHERE),
    )
    first, folders, then = None, set(), pushed
    for field in log.split("\0"):
        if field.startswith("/"):
            then = Snapshot.of_commit(repo, field[1:])
        path = field.removeprefix("\n")
        for folder in layout.holders(path):
            if not layout.is_private(path[len(folder) :]):
                continue
            is_known = not folder or folder in folders
            if (
                is_known
                or is_suite(then, folder)
                or is_suite(pushed, folder)
                or was_suite(then, folder)
            ):
                first = then.commit
                folders.add(folder)
    return first, folders


def _show(
    pushed: Snapshot, folders: list[str], label: str, first: str | None, is_head: bool
) -> None:
    at = folders[0]
    where = f"{at}{layout.PRIVATE_SET}, an editor's copy of it, or {at}{layout.PRIVATE}"
    since = f", from commit {first[:8]} on" if first else ""
    warn(f"evalgit: push refused: {label} holds private files ({where}){since}.", "red")
    if not is_head:
        warn("Copy your private files somewhere safe, then take them out of each such commit.", "")
        return
    paths = [
        f":/{escape(folder)}{prefix}*" for folder in folders for prefix in layout.PRIVATE_PREFIXES
    ]
    steps = [f"git rm -q -r -f --cached --ignore-unmatch {shlex.join(paths)}"]
    amend = "--amend --no-edit --allow-empty"
    steps.append(f"git commit {amend if first else '-m ' + shlex.quote('Untrack files')}")
    if first and first != pushed.commit:
        warn("This folds that commit and the later ones into one, without those files.", "")
        steps.insert(0, f"git reset --soft {first[:12]}")
    warn(f"To go on: {' && '.join(steps)}", "bold")
