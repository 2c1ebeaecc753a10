"""The last pass of a stale case, which a carry would extend."""

from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from evalgit.evidence.assessment import Assessment, Standing
from evalgit.evidence.reports import Report, Result
from evalgit.evidence.uses import Use
from evalgit.evidence.verdict import Tally, tally_trials
from evalgit.suite import layout


class LastPass(NamedTuple):
    path: str
    report: Report
    result: Result
    used: set[Use]  # By its whole batch.


def last_passes(
    assessment: Assessment, cases: list[Standing], most_reports: int | None = None
) -> dict[str, LastPass | str]:
    """By id: the pass that may be carried, or why there is none."""
    found: dict[str, LastPass | str] = {case.id: why for case in cases if (why := _obstacle(case))}
    pending = {case.id: case for case in cases if case.id not in found}
    naming = islice(assessment.ledger.naming(pending), most_reports)
    reports = assessment.ledger.read(path for path, _ in naming)
    history: dict[str, dict[str, list[Result]]] = {name: {} for name in pending}
    for path, report in reports.items():
        for result in report.cases:
            case = pending.get(result.id)
            if case and (case.entry.private or not layout.is_private(path)):
                history[case.id].setdefault(path, []).append(result)
    return found | {name: _last(pending[name], history[name], reports) for name in pending}


def _obstacle(case: Standing) -> str:
    if case.may_be_carried:
        return ""
    if case.state in ("passed", "carried"):
        return f"it is already {case.state}"
    if case.entry.case.redline:
        return "it is a red line"
    if case.state == "unstamped" or case.problems:
        return "the case was edited, or is not admitted"
    return "it has failed on the current content"


def _last(
    case: Standing, history: dict[str, list[Result]], reports: dict[str, Report]
) -> LastPass | str:
    """`history` has the case's results by report, newest first."""
    batches: dict[tuple[str, str], tuple[str, Result, set[Use]]] = {}
    for path, results in history.items():
        for result in results:
            if result.status != "error":
                key = result.digest, result.batch
                batches.setdefault(key, (path, result, set()))[2].update(result.used)
    for path, result, used in batches.values():
        if not (result.tested and case.entry.tested.startswith(result.tested)):
            return "the case was edited since it last ran"
        ids = {(use.path, use.kind): use.id for use in used}
        on_same_content = {
            key
            for key, (_, _, others) in batches.items()
            if key[0] == result.digest
            and all(ids.get((use.path, use.kind), use.id) == use.id for use in others)
        }
        then = {
            name: replace(
                reports[name],
                cases=[each for each in own if (each.digest, each.batch) in on_same_content],
            )
            for name, own in history.items()
        }
        tally = tally_trials(then, {result.digest}).get(result.digest, Tally())
        if case.policy.state(tally) == "passed":
            return LastPass(path, reports[path], result, used)
        if tally.with_status("failed"):
            return "it failed when it last ran"
    return "it has no pass on record"
