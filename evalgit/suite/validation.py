"""`validate`: admission for every case of the working tree."""

from msgspec import Struct

from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.suite.admission import Admission, drift
from evalgit.suite.entries import Entry, Problem
from evalgit.suite.loading import has_private_cases, load_suite
from evalgit.suite.private import protect_private
from evalgit.suite.stamping import stamp_admitted


class Validation(Struct, frozen=True):
    total: int
    refused: list[tuple[Entry, Problem]]
    stamped: list[Entry]
    unstamped: list[Entry]  # Admitted, and waiting for a stamp.
    drift: list[tuple[Entry, str]]


def validate(repo: Repository, *, stamp: bool) -> Validation:
    suite = load_suite(Snapshot.of_worktree(repo), private=True)
    suite.require_cases()
    if stamp and has_private_cases(repo):
        protect_private(repo)
    admission = Admission(suite)
    entries = suite.entries.values()
    admission.prefetch(entries)
    problems = [(entry, admission.problems(entry)) for entry in entries]
    waiting = [entry for entry, found in problems if not found and not entry.is_stamped]
    return Validation(
        total=len(entries),
        refused=[(entry, problem) for entry, found in problems for problem in found],
        stamped=stamp_admitted(admission) if stamp else [],
        unstamped=[] if stamp else waiting,
        drift=drift(suite),
    )
