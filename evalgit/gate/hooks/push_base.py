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
from evalgit.gate.weakening.record import Weakening
from evalgit.gate.weakening.review import Review, assess_base, fork_point, review
from evalgit.gate.weakening.suites import removed_suites
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.suite import layout

USUAL_DEFAULTS = ("main", "master", "trunk")
_OUTCOMES = ("loosened", "rerolled")


class DefaultBranch(Struct, frozen=True):
    """As last fetched. The name and tip are empty if there is none in sight."""

    name: str = ""
    tip: str = ""
    is_known: bool = False  # The remote said so; otherwise it only has a usual name.


class Base(Struct, frozen=True):
    """What a push is compared with: the same for every suite."""

    commit: str
    notes: list[str] = []
    origin: str = ""  # The default branch, if the push is to another.


def find_base(pushed: Snapshot, push: Push, remote: str) -> Base:
    repo, commit = pushed.repo, pushed.commit
    branches = _branches(repo, remote)
    default = _default_branch(branches)
    if default.tip and not (_has_tip(push) and default.name == push.branch):
        return Base(*fork_point(repo, default.tip, commit), origin=f"{remote}/{default.name}")
    if _has_tip(push):
        return Base(push.remote_id)
    tips = {tip for _, tip in branches.values()}  # The newest commit that the remote has.
    return Base((tips and repo.ask("merge-base", commit, *tips)) or commit)


def suites_removed_by(
    pushed: Snapshot, suites: list[Snapshot], push: Push, base: Base
) -> list[Weakening]:
    """Also a suite that only the branch had, if it has failed on the remote."""
    repo = pushed.repo
    try:
        found = removed_suites(pushed, base.commit, suites)
    except EvalgitError:
        if repo.resolve(base.commit):
            raise
        return []  # The review of each suite says that this clone lacks the remote's tip.
    if _has_tip(push) and push.remote_id != base.commit and repo.resolve(push.remote_id):
        tip, known = Snapshot.of_commit(repo, push.remote_id), {each.id for each in found}
        for each in removed_suites(pushed, tip.commit, suites):
            if each.id not in known and _has_failure(tip.at(each.id.removesuffix(layout.EVAL))):
                found.append(each)
    return found


def review_push(
    now: Assessment, push: Push, remote: str, base: Base, local: Mapping[str, Report]
) -> Review:
    """A branch is reviewed as CI will review it, and may not drop a failure that it pushed."""
    repo, commit, has_tip = now.snapshot.repo, now.snapshot.commit, _has_tip(push)
    if has_tip and not base.origin:
        found = _review_tip(now, push, remote, local)
    else:
        found = review(now, base.commit, local)
        found = replace(found, notes=base.notes + found.notes, origin=base.origin)
        if has_tip and push.remote_id != base.commit:
            _add_failures_of_tip(found, now, _review_tip(now, push, remote, {}))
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


def _has_tip(push: Push) -> bool:
    return bool(push.branch and push.remote_id.strip("0"))


def _has_failure(suite: Snapshot) -> bool:
    try:
        return any(row.state == "failed" for row in Assessment(suite).rows)
    except EvalgitError:
        return False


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
