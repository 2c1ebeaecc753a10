"""The model-free cases, asked afresh and written nowhere."""

from msgspec import Struct

from evalgit.evidence.assessment import Standing
from evalgit.evidence.local_notes import LocalNotes
from evalgit.evidence.verdict import State
from evalgit.running.plan import Request
from evalgit.running.run import RunResult

CANARY = Request(everything=True, free=True, evidence=False, stamp=False)


class Checked(Struct, frozen=True):
    id: str
    state: State
    reason: str


def describe_cases(ran: RunResult) -> list[Checked]:
    states = ran.outcomes
    notes = LocalNotes(ran.after.snapshot.repo, ran.results)
    return [Checked(c.id, states[c.id], _reason(c, states[c.id], ran, notes)) for c in ran.selected]


def _reason(case: Standing, state: State, ran: RunResult, notes: LocalNotes) -> str:
    if state == "passed":
        return ""
    if case.problems:
        return case.problems[0].message
    if case.id in ran.discarded:
        return f"{ran.discarded[case.id][0]} changed during the run"
    trials = case.tally.with_status(state)
    return notes.of(trials[0]) if trials else "it did not finish"
