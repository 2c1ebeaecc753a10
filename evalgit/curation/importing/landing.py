"""Deciding what becomes of each candidate, and adding those that may land."""

from typing import Any, Literal

from msgspec import Struct

from evalgit.base.files import locked
from evalgit.curation.adding import BARS_A_DRAFT, Added, Intake
from evalgit.curation.importing.candidate import Candidate
from evalgit.curation.importing.folding import ROW_ID, datasets_of
from evalgit.curation.importing.formats import read_candidates
from evalgit.curation.importing.promptfoo_code import copy_runners
from evalgit.git.repository import Repository
from evalgit.suite import layout
from evalgit.suite.entries import Entry
from evalgit.suite.loading import Suite

PUBLIC_FILE = f"{layout.CASES}imported.yaml"

State = Literal["added", "draft", "present", "repeated", "refused"]


class Outcome(Struct):
    id: str
    where: str
    state: State = "added"
    reasons: list[str] = []
    is_row: bool = False  # Of the new dataset that `id` names.


class Imported(Struct):
    outcomes: list[Outcome]
    subject: dict[str, Any] | None  # The one most like what the file tested.
    written: list[str] = []  # Files that the checks need.


def import_file(
    repo: Repository, path: str, *, public: bool, dry_run: bool, skill: str | None = None
) -> Imported:
    candidates = read_candidates(path, repo.root, skill)
    with locked(repo.common_dir):
        intake = Intake(repo, PUBLIC_FILE if public else layout.PRIVATE_SET)
        outcomes = _tell_new_from_known(intake.admission.suite, candidates)
        new = [pair for pair in zip(outcomes, candidates, strict=True) if pair[0].state == "added"]
        new = _land_datasets(intake, new)
        built = intake.build_all(candidate.case(outcome.id) for outcome, candidate in new)
        for (outcome, candidate), entry in zip(new, built, strict=True):
            outcome.state, outcome.reasons = _land(intake, candidate, entry)
        imported = Imported(outcomes, next((c.subject for c in candidates if c.subject), None))
        if not dry_run:
            intake.write()
            landed = (
                candidate
                for outcome, candidate in zip(outcomes, candidates, strict=True)
                if outcome.state != "refused"
            )
            imported.written = copy_runners(repo.root, {x for c in landed for x in c.runners})
    return imported


def _tell_new_from_known(suite: Suite, candidates: list[Candidate]) -> list[Outcome]:
    known = {_digest(name): name for name in suite.entries}
    for name, entry in suite.entries.items():
        known |= {_digest(str(row.get(ROW_ID))): name for row in entry.case.rows or ()}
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


def _land_datasets(
    intake: Intake, new: list[tuple[Outcome, Candidate]]
) -> list[tuple[Outcome, Candidate]]:
    """Those that are left. The rows of a dataset that admission refuses land one by one."""
    left = {outcome.id: (outcome, candidate) for outcome, candidate in new}
    exact = [candidate.case(outcome.id) for outcome, candidate in new if not candidate.lost]
    for entry in intake.build_all(datasets_of(exact)):
        if isinstance(entry, Entry) and intake.take(entry).added:
            for row in entry.case.rows or ():
                outcome, candidate = left.pop(row[ROW_ID])
                outcome.id, outcome.reasons, outcome.is_row = entry.case.id, candidate.remarks, True
    return list(left.values())


def _digest(identifier: str) -> str:
    return identifier.rpartition("-")[2]


def _land(intake: Intake, candidate: Candidate, entry: Entry | Added) -> tuple[State, list[str]]:
    """What admission would refuse becomes a draft that says why, if a draft may hold it."""
    if isinstance(entry, Added):
        return "refused", [problem.message for problem in entry.problems]
    if not (entry.case.prompts or entry.case.checks or candidate.lost):
        return "refused", ["it has no prompt and no check"]
    if twin := intake.admission.original(entry):
        same = f"it asks and checks the same as `{twin.case.id}`"
        return "refused" if candidate.lost else "repeated", [same, *candidate.lost]
    problems = intake.problems(entry)
    if fatal := [each.message for each in problems if each.gate in BARS_A_DRAFT]:
        return "refused", fatal
    if problems:
        candidate.lost += [problem.message for problem in problems]
        entry = intake.build(candidate.case(entry.case.id))
    result = intake.take(entry) if isinstance(entry, Entry) else entry
    if not result.added:
        return "refused", [result.reason]
    return "draft" if candidate.lost else "added", [*candidate.lost, *candidate.remarks]
