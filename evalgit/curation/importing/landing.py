"""Deciding what becomes of each candidate, and adding those that may land."""

from typing import Any, Literal

from msgspec import Struct

from evalgit.curation.adding import add_cases
from evalgit.curation.importing.candidate import Candidate
from evalgit.curation.importing.formats import read_candidates
from evalgit.curation.mentions import Mentions
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.suite import layout
from evalgit.suite.admission import Admission
from evalgit.suite.loading import Suite, load_suite
from evalgit.suite.parsing import entry_of
from evalgit.suite.schema import Case
from evalgit.yamlio.typing_rules import Mistyped, build

PUBLIC_FILE = f"{layout.CASES}imported.yaml"

State = Literal["added", "draft", "present", "repeated", "refused"]


class Outcome(Struct):
    id: str
    where: str
    state: State = "added"
    reasons: list[str] = []


def import_file(repo: Repository, path: str, *, public: bool, dry_run: bool) -> list[Outcome]:
    candidates = read_candidates(path)
    suite = load_suite(Snapshot.of_worktree(repo), private=True)
    outcomes = _tell_new_from_known(suite, candidates)
    rehearsal = _Rehearsal(suite, PUBLIC_FILE if public else layout.PRIVATE_SET)
    landing = [
        (outcome, case)
        for outcome, candidate in zip(outcomes, candidates, strict=True)
        if outcome.state == "added" and (case := rehearsal.admit(outcome, candidate))
    ]
    if landing and not dry_run:
        cases = [case for _, case in landing]
        results = add_cases(repo, cases, public=public, path=PUBLIC_FILE if public else None)
        for (outcome, _), result in zip(landing, results, strict=True):
            if not result.added:
                state: State = "present" if result.outcome == "id taken" else "refused"
                _leave_out(outcome, state, result.reason)
    return outcomes


def _tell_new_from_known(suite: Suite, candidates: list[Candidate]) -> list[Outcome]:
    known = {_digest(name): name for name in suite.entries}
    firsts: dict[str, Outcome] = {}
    outcomes = []
    for candidate in candidates:
        outcome = Outcome(candidate.identifier(), candidate.where)
        digest = _digest(outcome.id)
        if (first := firsts.setdefault(digest, outcome)) is not outcome:
            outcome.id, outcome.state = first.id, "repeated"
            outcome.reasons = [f"it asks and checks the same as {first.where}"]
        elif digest in known:
            outcome.id, outcome.state = known[digest], "present"
        outcomes.append(outcome)
    return outcomes


def _digest(identifier: str) -> str:
    return identifier.rpartition("-")[2]


class _Rehearsal:
    """Admission ahead of time, so that a dry run knows, and what would fail becomes a draft."""

    def __init__(self, suite: Suite, path: str) -> None:
        self._path, self._privacy = path, suite.config.privacy
        self._admission = Admission(suite)
        self._mentions = Mentions(suite)

    def admit(self, outcome: Outcome, candidate: Candidate) -> dict[str, Any] | None:
        try:
            entry = entry_of(build(candidate.case(outcome.id), Case), self._path, 1, self._privacy)
        except Mistyped as fault:
            _leave_out(outcome, "refused", fault.describe())
            return None
        if not (entry.case.prompts or entry.case.checks or candidate.lost):
            _leave_out(outcome, "refused", "it has no prompt and no check")
            return None
        if twin := self._admission.original(entry):
            same = f"it asks and checks the same as `{twin.case.id}`"
            state: State = "refused" if candidate.lost else "repeated"
            _leave_out(outcome, state, same, *candidate.lost)
            return None
        problems = self._admission.problems(entry)
        problems += [] if entry.private else self._mentions.problems(entry.case)
        if fatal := [each.message for each in problems if each.gate in ("schema", "privacy")]:
            _leave_out(outcome, "refused", *fatal)
            return None
        self._admission.remember(entry)
        candidate.lost += [problem.message for problem in problems]
        if candidate.lost:
            outcome.state, outcome.reasons = "draft", candidate.lost
        return candidate.case(outcome.id)


def _leave_out(outcome: Outcome, state: State, *reasons: str) -> None:
    outcome.state, outcome.reasons = state, list(reasons)
