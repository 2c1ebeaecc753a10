"""The model-free cases, asked afresh and written nowhere."""

from msgspec import Struct

from evalgit.evidence.assessment import Standing
from evalgit.evidence.local_notes import LocalNotes
from evalgit.evidence.row_sets import RowSet
from evalgit.evidence.verdict import State
from evalgit.running.plan import Request
from evalgit.running.run import RunResult

CANARY = Request(everything=True, free=True, evidence=False, stamp=False)


class Checked(Struct, frozen=True):
    id: str
    state: State
    reason: str


def describe_cases(ran: RunResult) -> list[Checked]:
    notes = LocalNotes(ran.after.snapshot.repo, ran.results)
    return [Checked(c.id, c.state, _reason(c, ran, notes)) for c in ran.by_trials]


def _reason(case: Standing | RowSet, ran: RunResult, notes: LocalNotes) -> str:
    if case.state == "passed":
        return ""
    if isinstance(case, RowSet):
        return f"{case.summary}; {case.telling.entry.label}: {_reason(case.telling, ran, notes)}"
    if case.problems:
        return case.problems[0].message
    if case.id in ran.discarded:
        return f"{ran.discarded[case.id][0]} changed during the run"
    trials = case.tally.with_status(case.state)
    return notes.of(trials[0]) if trials else "it did not finish"
