"""The model-free cases, asked afresh and written nowhere."""

from msgspec import Struct

from evalgit.evidence.assessment import Standing
from evalgit.evidence.verdict import State
from evalgit.running.plan import Request
from evalgit.running.run import Ran

CANARY = Request(everything=True, free=True, evidence=False, stamp=False)


class Checked(Struct, frozen=True):
    id: str
    state: State
    reason: str


def describe_cases(ran: Ran) -> list[Checked]:
    states = ran.outcomes
    return [Checked(c.id, states[c.id], _reason(c, states[c.id], ran)) for c in ran.selected]


def _reason(case: Standing, state: State, ran: Ran) -> str:
    if state == "passed":
        return ""
    if case.problems:
        return case.problems[0].message
    if case.id in ran.discarded:
        return f"{ran.discarded[case.id][0]} changed during the run"
    trials = case.tally.with_status(state)
    return trials[0].notes if trials else "it did not finish"
