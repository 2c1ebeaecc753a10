"""What a monitoring run changes in the alert state."""

from msgspec import Struct
from msgspec.structs import replace

from evalgit.base.terminal import count, some
from evalgit.evidence.assessment import Assessment
from evalgit.evidence.reports import Alert, MonitorState
from evalgit.evidence.verdict import NOT_BLOCKING, State
from evalgit.history.metrics import health
from evalgit.running.run import RunResult

MOST_DROP = 5
ERROR_PERCENT = 20

_RECOVERED = {
    "gate": "The gate is green again.",
    "redline": "No red line is failing now.",
    "score": f"The health score is back within {MOST_DROP} points of where it was.",
    "errors": f"Under {ERROR_PERCENT}% of the cases have errors now.",
}


class Review(Struct, frozen=True):
    state: MonitorState
    alerts: list[Alert]
    complete: bool  # Whether the run counts for the schedule.


def review(old: MonitorState, assessment: Assessment, ran: RunResult, at: str) -> Review:
    """This leaves each case of `assessment` in the state that monitoring last saw."""
    blocked = [case.id for case in assessment.whole_cases if case.blocks]
    baseline = health(assessment).score if old.baseline is None else old.baseline
    fresh = ran.outcomes
    _lay_over(assessment, fresh, old)
    errors = [name for name, state in fresh.items() if state == "error"]
    broken = 100 * len(errors) >= ERROR_PERCENT * len(fresh)
    cut_short = bool(ran.interrupted or ran.capped or ran.discarded)
    complete = not (cut_short or broken)
    # An error says nothing of a failure, which stands until the case passes.
    known = {*old.failing, *(name for name, state in fresh.items() if state == "failed")}
    failing = [c for c in assessment.whole_cases if c.id in known and fresh.get(c.id) != "passed"]
    redlines = [case.id for case in failing if case.entry.case.redline]
    # Condition -> what is wrong, or "". One that this run cannot judge is left out.
    found = {
        "gate": _gate([case.id for case in failing if case.gates], blocked),
        "redline": f"A red line failed: {some(redlines)}." if redlines else "",
    }
    if broken:
        found["errors"] = f"No result for {len(errors):,} of {count(len(fresh), 'case')}: "
        found["errors"] += f"{some(errors)}."
    if complete:
        score = health(assessment).score
        dropped = round(baseline - score, 1) > MOST_DROP
        found["score"] = f"The health score fell from {baseline} to {score}." if dropped else ""
        found["errors"] = ""
        baseline = baseline if dropped else score
    alerts = [
        Alert(name, "firing" if text else "recovered", text or _RECOVERED[name], at)
        for name, text in found.items()
        if bool(text) != (name in old.firing)
    ]
    state = replace(
        old,
        baseline=baseline,
        failing=[case.id for case in failing],
        stable_passing={
            case.id: case.state in NOT_BLOCKING
            for case in assessment.whole_cases
            if case.entry.case.tier == "stable"
        },
        firing={name: text for name, text in (old.firing | found).items() if text},
    )
    return Review(state, alerts, complete)


def _lay_over(assessment: Assessment, fresh: dict[str, State], old: MonitorState) -> None:
    """A stable case that sat this run out is as the last run left it, and else as on record."""
    failing = set(old.failing)
    for case in assessment.cases:
        name = case.entry.written_id  # Each row takes the state of the whole.
        if name in fresh:
            case.state = fresh[name]
        elif name in failing:
            case.state = "failed"
        elif name in old.stable_passing:
            case.state = "passed" if old.stable_passing[name] else "error"
        else:
            continue
        case.tolerated = False


def _gate(failing: list[str], blocked: list[str]) -> str:
    if failing:
        return f"The gate is red on a fresh run; failing: {some(failing)}."
    return (
        f"The gate is red on the recorded evidence; blocking: {some(blocked)}." if blocked else ""
    )
