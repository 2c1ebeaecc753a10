"""`run --commit`: the reports and the stamps, and nothing else that is staged."""

import os

from evalgit import layout
from evalgit.evidence.assessment import Assessment
from evalgit.evidence.digests import differing_files
from evalgit.evidence.display import breakdown
from evalgit.git.listing import Files
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.running.run import Ran

_MOST_FLIPS = 50


def commit_evidence(ran: Ran) -> str | None:
    """The subject of the new commit, or None if there was nothing to commit."""
    repo = ran.after.snapshot.repo
    head = repo.resolve("HEAD")
    committed = Snapshot.of_commit(repo, head).below(layout.EVAL) if head else {}
    paths = _evidence_paths(ran.after, committed)
    # A case that moved to another file would otherwise be in the commit twice.
    present = ran.after.snapshot.below(layout.EVAL)
    gone = [path for path in committed if layout.is_case_file(path) and path not in present]
    if not paths:
        return None
    public = Assessment(ran.after.snapshot)
    subject = _subject(public)
    known = {case.id for case in public.cases}
    flips = [
        f"- {name}: {was} -> {now}".replace("never_run", "new")
        for name, (was, now) in ran.flipped.items()
        if name in known and (was, now) != ("stale", "passed")
    ]
    body = flips[:_MOST_FLIPS] + [f"- and {len(flips) - _MOST_FLIPS} more"] * (
        len(flips) > _MOST_FLIPS
    )
    _git_on(repo, paths, "add")
    _git_on(repo, paths + gone, "commit", "-q", "--only", "-m", subject, "-m", "\n".join(body))
    return subject


def _git_on(repo: Repository, paths: list[str], *arguments: str) -> None:
    names = os.fsencode("\0".join(f":(literal){path}" for path in paths))
    repo.git(*arguments, "--pathspec-from-file=-", "--pathspec-file-nul", stdin=names)


def uncommitted_inputs(tested: Assessment) -> list[str]:
    """What the results were made on that HEAD does not hold."""
    repo = tested.snapshot.repo
    head = Assessment(Snapshot.of_commit(repo, repo.require("HEAD")))
    bound = {case.id: case.binding.sets for case in head.cases}
    pairs = {(bound[case.id], case.binding.sets) for case in tested.cases if case.id in bound}
    paths = {path for pair in pairs for path in differing_files(*pair)}
    return sorted(paths | ({layout.CONFIG} if head.suite.config != tested.suite.config else set()))


def _evidence_paths(assessment: Assessment, committed: Files) -> list[str]:
    """New reports, and the case files that changed, since those hold the stamps."""
    return [
        path
        for path, entry in assessment.snapshot.below(layout.EVAL).items()
        if (layout.is_report(path) and path not in committed)
        or (layout.is_case_file(path) and committed.get(path) != entry)
    ]


def _subject(public: Assessment) -> str:
    gating = sum(case.gates for case in public.cases)
    if public.green:
        return f"Record evals: green {gating}/{gating}"
    return f"Record evals: blocked, {breakdown(public.blocking) or 'none gating'} of {gating}"
