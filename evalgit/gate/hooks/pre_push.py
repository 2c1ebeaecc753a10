"""The gate on the tree of every pushed ref."""

import os
import shlex
import sys

from evalgit.base.errors import BLOCKED, CANNOT_VERIFY, FINE, EvalgitError
from evalgit.base.terminal import command, warn
from evalgit.evidence.assessment import Assessment
from evalgit.evidence.unrecorded import local_reports, unrecorded_failures
from evalgit.gate.display import headline, show_findings, show_left_out, show_unrecorded
from evalgit.gate.findings import Findings
from evalgit.gate.hooks.push_base import USUAL_DEFAULTS, default_branch, review_push
from evalgit.gate.hooks.pushes import Push, presumed_pushes, read_pushes
from evalgit.gate.weakening.record import show_block, show_weakened
from evalgit.gate.weakening.review import Review, inherited
from evalgit.git.patterns import pattern
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.suite import layout
from evalgit.suite.ignored_cases import require_seen
from evalgit.suite.loading import load_config

_PRIVATE_PATHS = [f":/{prefix}*" for prefix in layout.PRIVATE_PREFIXES]


def main(arguments: list[str]) -> int:
    pushes, repo = read_pushes(arguments), Repository()
    if not pushes and (pushes := presumed_pushes(repo)):
        warn(
            "evalgit: no refs came on stdin, so HEAD is checked instead. Have your hook manager "
            "pass on git's input (in lefthook, `use_stdin: true`)."
        )
    if not pushes:
        warn("evalgit: no refs are being pushed, so nothing was checked.", "dim")
        return FINE
    remote = arguments[0] if arguments else os.environ.get("PRE_COMMIT_REMOTE_NAME")
    return check_pushes(repo, pushes, remote or "origin")


def check_pushes(repo: Repository, pushes: list[Push], remote: str = "origin") -> int:
    head = repo.resolve("HEAD")
    codes = [FINE]
    for push in pushes:
        # A tag of a blob, or a notes ref, ships no agent.
        if push.deletes or push.remote_ref.startswith("refs/notes/"):
            continue
        commit = head if push.local_id == head else repo.resolve(push.local_id)
        if commit:
            codes.append(_check(Snapshot.of_commit(repo, commit), push, remote, commit == head))
        elif not repo.resolve(push.local_id, "object"):
            raise EvalgitError(f"cannot verify: {push.local_id} is not in this repository")
    return max(codes)


def _check(snapshot: Snapshot, push: Push, remote: str, is_head: bool) -> int:
    name = push.local_ref.removeprefix("refs/heads/").removeprefix("refs/tags/")
    label = f"{name} at {snapshot.commit[:8]}"
    files = snapshot.below(layout.EVAL)
    leak = _first_leak(snapshot, push)
    if leak or any(map(layout.is_private, files)):
        _show_leak(snapshot, label, leak, is_head)
        return BLOCKED
    if not any(map(layout.is_own, files)) and layout.EVAL not in files:
        return _without_evals(snapshot, push, label)
    try:
        code = _verdict(snapshot, push, remote, label, None if is_head else name)
    except EvalgitError as error:
        warn(f"evalgit: {label}: {error}", "red")
        code = CANNOT_VERIFY
    if code and _only_warns(snapshot, push) and _may_be_exempt(snapshot.repo, push, remote):
        warn(f"evalgit: {push.branch} is in `gate.warn_only`, so this push goes through.")
        return FINE
    if code == BLOCKED and push.local_ref.startswith("refs/tags/"):
        again = "-a -m " + shlex.quote(name) + " " if push.local_id != snapshot.commit else ""
        warn(f"Then move the tag to the new commit: git tag -f {again}{shlex.quote(name)}", "bold")
    return code


def _first_leak(snapshot: Snapshot, push: Push) -> str | None:
    """A push publishes every commit, so a private file leaks even if a later one removes it."""
    on_remote = [push.remote_id] if push.remote_id.strip("0") else []
    commits = snapshot.repo.text(
        *("log", "--format=%H", "--no-show-signature", "--no-patch", "--ignore-missing"),
        *("--full-history", "--topo-order", "--root", "-m", "--no-renames", "--diff-filter=AM"),
        *(snapshot.commit, "--not", "--remotes", *on_remote, "--", *_PRIVATE_PATHS),
    )
    return commits.rpartition("\n")[2] or None


def _show_leak(snapshot: Snapshot, label: str, first: str | None, is_head: bool) -> None:
    where = f"{layout.PRIVATE_SET}, an editor's copy of it, or {layout.PRIVATE}"
    since = f", from commit {first[:8]} on" if first else ""
    warn(f"evalgit: push refused: {label} holds private files ({where}){since}.", "red")
    if not is_head:
        warn("Copy your private files somewhere safe, then take them out of each such commit.", "")
        return
    steps = [f"git rm -q -r -f --cached --ignore-unmatch {shlex.join(_PRIVATE_PATHS)}"]
    amend = "--amend --no-edit --allow-empty"
    steps.append(f"git commit {amend if first else '-m ' + shlex.quote('Untrack files')}")
    if first and first != snapshot.commit:
        warn("This folds that commit and the later ones into one, without those files.", "")
        steps.insert(0, f"git reset --soft {first[:12]}")
    warn(f"To go on: {' && '.join(steps)}", "bold")


def _verdict(snapshot: Snapshot, push: Push, remote: str, label: str, elsewhere: str | None) -> int:
    assessment = Assessment(snapshot, private=elsewhere is None)
    assessment.require_verifiable()
    if elsewhere is None and not snapshot.repo.is_bare:
        require_seen(snapshot)
    local = local_reports(assessment, on_disk=elsewhere is None)
    try:
        review = review_push(assessment, push, remote, local)
    except EvalgitError as error:
        if assessment.green:
            raise
        review = Review("", notes=[str(error)])  # The verdict blocks anyway, and says more.
    for note in review.notes:
        warn(f"evalgit: {note}")
    if review.weakened:
        warn(f"evalgit: {label} weakens the evals of {review.base[:8]}.\n")
        show_weakened(review.weakened, sys.stderr)
    if review.blocking:
        show_block(review.weakened, label, elsewhere, sys.stderr)
    if not assessment.green:
        warn(f"evalgit: {label} lacks fresh, passing evidence.\n", "red")
        findings = Findings(assessment, branch=elsewhere, inherited=inherited(assessment, review))
        show_findings(findings, label, sys.stderr)
    if review.blocking or not assessment.green:
        return BLOCKED
    if unrecorded := [case for case in unrecorded_failures(assessment, local) if case.gates]:
        warn(f"evalgit: {label} leaves out a failure.\n", "red")
        show_unrecorded(assessment, unrecorded, label, sys.stderr)
        switch = f"git checkout {shlex.quote(elsewhere)} && " if elsewhere else ""
        warn(
            f"Record it, and see what to do about it: {switch}{command('run', '--commit')}", "bold"
        )
        return BLOCKED
    show_left_out(assessment, sys.stderr)
    warn(f"evalgit: {headline(assessment)} ({label})", "green")
    return FINE


def _without_evals(snapshot: Snapshot, push: Push, label: str) -> int:
    repo = snapshot.repo
    known = repo.resolve(push.remote_id) if push.remote_id.strip("0") else None
    had_evals = known and any(
        map(layout.is_own, Snapshot.of_commit(repo, known).below(layout.EVAL))
    )
    # A new branch has no tip on the remote, but its own history shows a removal.
    removal = repo.text(
        *("rev-list", "-1", "--full-history", snapshot.commit, "--not", "--remotes", "--"),
        *(f":/{path}" for path in (layout.GOLDEN_SET, layout.CASES, layout.BOARDS)),
    )
    if not had_evals and not removal:
        warn(f"evalgit: {label} has no {layout.EVAL}/, so there is nothing to check.", "dim")
        return FINE
    source = known if had_evals else f"{removal[:12]}~"
    warn(f"evalgit: push refused: {label} removes {layout.EVAL}/, and with it every case.", "red")
    warn("If that is meant, push once with --no-verify.", "")
    warn(
        f"To go on: git checkout {source} -- :/{layout.EVAL} && git commit -m 'Restore evals'",
        "bold",
    )
    return BLOCKED


def _may_be_exempt(repo: Repository, push: Push, remote: str) -> bool:
    """A blocked push cannot bring its own exemption to the default branch."""
    default, tip = default_branch(repo, remote), push.remote_id.strip("0") and push.remote_id
    if default.is_known:
        may_be_default = default.name == push.branch
    else:
        may_be_default = bool(tip) or (not default.tip and push.branch in USUAL_DEFAULTS)
    known = (repo.resolve(each) for each in (tip, default.tip) if each)
    if not may_be_default or any(
        commit and _only_warns(Snapshot.of_commit(repo, commit), push) for commit in known
    ):
        return True
    name = push.branch
    warn(f"evalgit: `gate.warn_only` covers {name} only once {remote}/{name} has that setting.")
    if not default.is_known and name not in USUAL_DEFAULTS:
        fetch = shlex.join(["git", "remote", "set-head", remote, "--auto"])
        warn(f"That holds for the default branch. If {name} is not that, tell git: {fetch}", "")
    return False


def _only_warns(snapshot: Snapshot, push: Push) -> bool:
    try:
        patterns = load_config(snapshot).gate.warn_only or []
    except EvalgitError:
        return False
    # Anchored, so that `main` does not also mean `release/main`.
    matching = [
        text for text in patterns if pattern(f"/{text.lstrip('!')}").matches(push.branch or "")
    ]
    return bool(push.branch and matching) and not matching[-1].startswith("!")
