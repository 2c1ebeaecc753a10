"""What a push weakens, against what the remote holds."""

import shlex
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from evalgit.base.errors import EvalgitError
from evalgit.evidence.assessment import Assessment
from evalgit.evidence.reports import Report
from evalgit.evidence.unrecorded import failing_reports
from evalgit.gate.hooks.pushes import Push
from evalgit.gate.weakening.review import Review, assess_base, fork_point, review
from evalgit.git.repository import Repository

USUAL_DEFAULTS = ("main", "master", "trunk")
_OUTCOMES = ("loosened", "rerolled")


class DefaultBranch(Struct, frozen=True):
    """As last fetched. The name and tip are empty if there is none in sight."""

    name: str = ""
    tip: str = ""
    is_known: bool = False  # The remote said so; otherwise it only has a usual name.


def review_push(now: Assessment, push: Push, remote: str, local: Mapping[str, Report]) -> Review:
    """A branch is reviewed as CI will review it, and may not drop a failure that it pushed."""
    repo, commit = now.snapshot.repo, now.snapshot.commit
    branches = _branches(repo, remote)
    default, has_tip = _default_branch(branches), push.branch and push.remote_id.strip("0")
    if default.tip and not (has_tip and default.name == push.branch):
        base, notes = fork_point(repo, default.tip, commit)
        found = review(now, base, local)
        found = replace(found, notes=notes + found.notes, origin=f"{remote}/{default.name}")
        if has_tip and push.remote_id != base:
            _add_failures_of_tip(found, now, _review_tip(now, push, remote, {}))
    elif has_tip:
        found = _review_tip(now, push, remote, local)
    else:  # The base is the newest commit that the remote has.
        tips = {tip for _, tip in branches.values()}
        return review(now, (tips and repo.ask("merge-base", commit, *tips)) or commit, local)
    is_behind = has_tip and found.blocking
    if is_behind and repo.ask("merge-base", push.remote_id, commit) != push.remote_id:
        found.notes.append(
            f"{push.branch} on the remote has commits that this push would drop. To keep them: "
            + shlex.join(["git", "pull", "--rebase", remote, str(push.branch)])
        )
    return found


def default_branch(repo: Repository, remote: str) -> DefaultBranch:
    return _default_branch(_branches(repo, remote))


def _review_tip(now: Assessment, push: Push, remote: str, local: Mapping[str, Report]) -> Review:
    try:
        return review(now, push.remote_id, local)
    except EvalgitError:
        if now.snapshot.repo.resolve(push.remote_id):
            raise
        raise EvalgitError(
            f"cannot verify: {push.branch} on the remote is at {push.remote_id[:8]}, which this "
            "clone lacks, so what the push would drop is unknown. "
            f"Fetch it first: {shlex.join(['git', 'fetch', remote, str(push.branch)])}"
        ) from None


def _add_failures_of_tip(found: Review, now: Assessment, since_tip: Review) -> None:
    """What became of the cases that fail at the remote's tip, which CI may never see."""
    known = {(each.id, each.kind) for each in found.weakened}
    further = [each for each in since_tip.blocking if (each.id, each.kind) not in known]
    if further and (tip := assess_base(now, since_tip)):
        failing = {row.id for row in tip.rows if row.state == "failed"}
        # While its reports are still there, the first review has judged how it turned green.
        held = set(now.ledger.paths)
        judged = {case.id for case in tip.cases if held.issuperset(failing_reports(case))}
        found.weakened += [
            each
            for each in further
            if each.id in failing and not (each.id in judged and each.kind in _OUTCOMES)
        ]


def _branches(repo: Repository, remote: str) -> dict[str, tuple[str, str]]:
    """The remote's branches as last fetched: the name that each stands for, and its tip."""
    prefix = f"refs/remotes/{remote}/"
    listed = repo.text("for-each-ref", "--format=%(objectname) %(refname) %(symref)", prefix)
    rows = (line.replace(f" {prefix}", " ").split() for line in listed.splitlines())
    branches = {row[1]: (row[-1], row[0]) for row in rows}
    # A push to a URL, or to a new fork, has no branches of its own to go by.
    return branches if branches or remote == "origin" else _branches(repo, "origin")


def _default_branch(branches: dict[str, tuple[str, str]]) -> DefaultBranch:
    for name in ("HEAD", *USUAL_DEFAULTS):
        if name in branches:
            return DefaultBranch(*branches[name], is_known=name == "HEAD")
    return DefaultBranch()
