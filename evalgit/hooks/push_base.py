"""What a push weakens, against what the remote holds."""

import shlex

from msgspec.structs import replace

from evalgit.errors import EvalgitError
from evalgit.evidence.assessment import Assessment
from evalgit.evidence.weakening_review import Review, compare, fork_point, review
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.hooks.pushes import Push

_DEFAULT_NAMES = ("HEAD", "main", "master")


def review_push(now: Assessment, push: Push, remote: str) -> Review:
    repo, commit = now.snapshot.repo, now.snapshot.commit
    if not (push.branch and push.remote_id.strip("0")):
        return _review_new_ref(now, remote)
    try:
        found = review(now, push.remote_id)
    except EvalgitError:
        if repo.resolve(push.remote_id):
            raise
        raise EvalgitError(
            f"cannot verify: {push.branch} on the remote is at {push.remote_id[:8]}, which this "
            "clone lacks, so what the push would drop is unknown. "
            f"Fetch it first: {shlex.join(['git', 'fetch', remote, push.branch])}"
        ) from None
    if found.blocking:
        name, default = default_branch(repo, remote)
        merged = default and name != push.branch and repo.ask("merge-base", default, commit)
        if merged and (before := repo.ask("merge-base", merged, push.remote_id)):
            _excuse_merged(found, now, before, merged, f"already on {remote}/{name}")
    if found.blocking and repo.ask("merge-base", push.remote_id, commit) != push.remote_id:
        found.notes.append(
            f"{push.branch} on the remote has commits that this push would drop. To keep them: "
            + shlex.join(["git", "pull", "--rebase", remote, push.branch])
        )
    return found


def default_branch(repo: Repository, remote: str) -> tuple[str, str]:
    """Its name and its tip as last fetched; both empty if there is none in sight."""
    return _default_branch(_branches(repo, remote))


def _review_new_ref(now: Assessment, remote: str) -> Review:
    repo, commit = now.snapshot.repo, now.snapshot.commit
    branches = _branches(repo, remote)
    if default := _default_branch(branches)[1]:
        base, notes = fork_point(repo, default, commit)
        found = review(now, base)
        return replace(found, notes=notes + found.notes)
    # With no default branch in sight, the base is the newest commit that the remote has.
    tips = {tip for _, tip in branches.values()}
    return review(now, (tips and repo.ask("merge-base", commit, *tips)) or commit)


def _excuse_merged(found: Review, now: Assessment, before: str, merged: str, reason: str) -> None:
    try:
        arrived = compare(before, Snapshot.of_commit(now.snapshot.repo, merged), now).weakened
    except EvalgitError:
        return  # An unreadable default branch vouches for nothing.
    known = {(each.id, each.message) for each in arrived}
    found.weakened = [
        replace(each, reason=reason) if each.blocks and (each.id, each.message) in known else each
        for each in found.weakened
    ]


def _branches(repo: Repository, remote: str) -> dict[str, tuple[str, str]]:
    """The remote's branches as last fetched: the name that each stands for, and its tip."""
    prefix = f"refs/remotes/{remote}/"
    listed = repo.text("for-each-ref", "--format=%(objectname) %(refname) %(symref)", prefix)
    rows = (line.replace(f" {prefix}", " ").split() for line in listed.splitlines())
    branches = {row[1]: (row[-1], row[0]) for row in rows}
    # A push to a URL, or to a new fork, has no branches of its own to go by.
    return branches if branches or remote == "origin" else _branches(repo, "origin")


def _default_branch(branches: dict[str, tuple[str, str]]) -> tuple[str, str]:
    return next((branches[name] for name in _DEFAULT_NAMES if name in branches), ("", ""))
