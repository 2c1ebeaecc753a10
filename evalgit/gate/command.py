"""`gate`: the verdict on a commit, or on the index."""

import sys
from typing import Any

from evalgit.base.errors import BLOCKED, FINE
from evalgit.base.terminal import printable, say, say_json
from evalgit.evidence.assessment import Assessment
from evalgit.gate.display import show_findings
from evalgit.gate.findings import Findings
from evalgit.gate.weakening.record import recording_command, show_block, show_weakened
from evalgit.gate.weakening.review import Review, inherited, review_branch
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot


def gate(
    revision: str = "HEAD",
    *,
    staged: bool = False,
    private: bool = False,
    as_json: bool = False,
    base: str | None = None,
    junit: str | None = None,
    github: bool = False,
) -> int:
    repo = Repository()
    if staged:
        snapshot, label, elsewhere = Snapshot.of_index(repo), "the index", None
    else:
        commit = repo.require(revision)
        snapshot, label = Snapshot.of_commit(repo, commit), f"{revision} at {commit[:8]}"
        elsewhere = None if revision == "HEAD" or commit == repo.resolve("HEAD") else revision
    assessment = Assessment(snapshot, private=private)
    assessment.require_verifiable()
    review = Review("") if base is None else review_branch(assessment, base)
    findings = Findings(assessment, branch=elsewhere, inherited=inherited(assessment, review))
    if junit is not None or github:
        from evalgit.gate.ci_output import publish

        extra = [(each.id, f"{each.message}; no reason on record") for each in review.blocking]
        publish(findings, junit=junit, github=github, extra=extra)
    if as_json:
        say_json(_as_json(findings, review))
    else:
        _show(findings, review, label, elsewhere)
    return FINE if assessment.green and not review.blocking else BLOCKED


def _as_json(findings: Findings, review: Review) -> dict[str, Any]:
    fields = findings.as_json()
    if review.base:
        fields["base"] = review.base
        fields["weakened"] = [each.as_json() for each in review.weakened]
        fields["notes"] = list(map(printable, review.notes))
    if review.blocking:
        step = f"Undo the weakening, or give the reason: {recording_command(review.weakened)}"
        fields |= {"verdict": "blocked", "next": fields["next"] or printable(step)}
    return fields


def _show(findings: Findings, review: Review, label: str, elsewhere: str | None) -> None:
    for note in review.notes:
        say(note, "yellow")
    show_weakened(review.weakened)
    if review.blocking:
        show_block(review.weakened, label, elsewhere, sys.stdout)
    if not (review.blocking and findings.assessment.green):
        show_findings(findings, label)
