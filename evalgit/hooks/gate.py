"""`gate`: the verdict on a commit, or on the index."""

from evalgit.errors import BLOCKED, FINE
from evalgit.evidence.assessment import Assessment
from evalgit.evidence.display import show_findings
from evalgit.evidence.findings import Findings
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.terminal import say_json


def gate(
    revision: str = "HEAD", *, staged: bool = False, private: bool = False, as_json: bool = False
) -> int:
    repo = Repository()
    if staged:
        snapshot, label, elsewhere = Snapshot.of_index(repo), "the index", None
    else:
        commit = repo.require(revision)
        snapshot, label = Snapshot.of_commit(repo, commit), f"{revision} at {commit[:8]}"
        elsewhere = None if revision == "HEAD" or commit == repo.resolve("HEAD") else revision
    assessment = Assessment(snapshot, private=private)
    assessment.suite.require_cases()
    findings = Findings(assessment, branch=elsewhere)
    if as_json:
        say_json(findings.as_json())
    else:
        show_findings(findings, label)
    return FINE if assessment.green else BLOCKED
