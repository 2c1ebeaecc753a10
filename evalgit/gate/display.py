"""Findings on a terminal: failures first, long lists folded by cause."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TextIO

from evalgit.base.terminal import command, count, say, some
from evalgit.evidence.assessment import Assessment, Standing
from evalgit.evidence.row_sets import RowSet
from evalgit.evidence.verdict import NOT_BLOCKING
from evalgit.gate.findings import Findings

if TYPE_CHECKING:
    from evalgit.evidence.boards.standing import BoardStanding

_ORDER = ("failed", "error", "unstamped", "stale", "never_run", "ungraded", "carried")
_MOST_CAUSES = 12
_REPORTS_FOR_A_HINT = 3  # A hint must not slow the gate.


def show_findings(findings: Findings, subject: str, to: TextIO | None = None) -> None:
    assessment = findings.assessment
    cases = assessment.whole_cases
    watched = [case for case in cases if case.state not in NOT_BLOCKING and not case.gates]
    show_cases([case for case in cases if case.blocks], findings.reasons, to)
    boards = [board for board in assessment.boards if board.state != "passed"]
    show_boards([board for board in boards if board.gates], findings.reasons, to)
    watched_boards = [board for board in boards if not board.gates]
    if watched or watched_boards:
        say("Watched, and not blocking:", "dim", to=to)
        show_cases(watched, findings.reasons, to)
        show_boards(watched_boards, findings.reasons, to)
    if carried := [case for case in cases if case.state == "carried"]:
        say(f"Carried, and not blocking. To prove: {command('run', '--carried')}", "dim", to=to)
        show_cases(carried, findings.reasons, to)
    for case in cases:
        if isinstance(case, RowSet) and case.state == "passed" != case.telling.state:
            say(f"  {'passed':10} {_names([case])}", "green", to=to)
            for line in [*case.reason(findings.reasons).splitlines(), ""]:
                say(f"  {'':10} {line}".rstrip(), "dim", to=to)
    show_left_out(assessment, to)
    say(f"{headline(assessment)} ({subject})", "green" if assessment.green else "red", to=to)
    if step := findings.next_step():
        say(step, "bold", to=to)
    if _could_carry(assessment):
        carry = command("carry", "--reason")
        say(f'Or, if the edit cannot matter, say so on record: {carry} "why"', "dim", to=to)
    failed = (case.entry.case for case in assessment.blocking if case.state == "failed")
    if flaky := next((case for case in failed if case.checks != ["file_contains"]), None):
        if flaky.prompts or flaky.is_judged:
            say(f"To see the whole trial: {command('show', flaky.id)}", "dim", to=to)
        overrule = command("run", flaky.id, "--overrule")
        say(f'Or, if it was only a flake, say so on record: {overrule} "why"', "dim", to=to)


def _could_carry(assessment: Assessment) -> bool:
    stale = [case for case in assessment.blocking if case.state == "stale"]
    if not (some_stale := [case for case in stale if not case.entry.case.redline][:_MOST_CAUSES]):
        return False
    from evalgit.evidence.last_pass import LastPass, last_passes

    found = last_passes(assessment, some_stale, _REPORTS_FOR_A_HINT)
    return any(isinstance(each, LastPass) for each in found.values())


def show_left_out(assessment: Assessment, to: TextIO | None = None) -> None:
    for branch in dict.fromkeys(assessment.elsewhere.values()):
        ids = [name for name, held in assessment.elsewhere.items() if held == branch]
        cases = "This private case names" if len(ids) == 1 else "These private cases name"
        say(f"Left out: {some(ids)}. {cases} something that only {branch} has.", "yellow", to=to)


def show_unrecorded(judged: Assessment, cases: list[Standing], label: str, to: TextIO) -> None:
    """Failures that only this machine has seen."""
    from evalgit.evidence.unrecorded import failing_reports

    reasons = {}
    for case in cases:
        paths = [path for path in failing_reports(case) if path not in judged.reports]
        on_disk = all(os.path.exists(judged.snapshot.repo.path(path)) for path in paths)
        fate = "is not committed" if on_disk else "was deleted"
        reasons[case.id] = f"it failed on this same content in {some(paths, 2)}, which {fate}"
    show_cases(cases, reasons, to)
    say(f"Blocked by {count(len(cases), 'failure')} that no commit holds ({label})", "red", to=to)


def passing_watched(assessment: Assessment) -> list[str]:
    return [c.id for c in assessment.whole_cases if c.state == "passed" and not c.gates]


def show_passing_watched(assessment: Assessment) -> None:
    if ids := passing_watched(assessment):
        say(f"Watched, and now passing: {some(ids, 8)}", "green")
        which = "the first 8" if ids[8:] else "them" if ids[1:] else "it"
        say(f"To make {which} gate: {command('case', 'gate', *ids[:8])}")


def headline(assessment: Assessment) -> str:
    whole = assessment.whole_cases
    cases = sum(case.gates for case in whole)
    boards = sum(board.gates for board in assessment.boards)
    gating = cases + boards
    total = count(cases, "case")
    if boards:
        total = (
            f"{gating:,} ({total}, {count(boards, 'board')})" if cases else count(boards, "board")
        )
    carried = sum(case.gates and case.state == "carried" for case in whole)
    if assessment.green:
        apart = f", {carried:,} carried" if carried else ""
        return f"Green: {gating - carried:,} of {total} passed{apart}"
    if not gating and not assessment.suite.entries:
        return "Blocked: there is no case, and no board gates, so nothing is proven"
    if not gating:
        return "Blocked: every case is a draft, archived or only watched, so nothing is proven"
    blocking = [row for row in assessment.rows if row.blocks]
    return f"Blocked by {len(blocking):,} of {total}: {breakdown(blocking)}"


def breakdown(cases: "Iterable[Standing | RowSet | BoardStanding]") -> str:
    states = Counter[str](case.state for case in cases)
    return ", ".join(f"{states[state]:,} {_label(state)}" for state in _ORDER if states[state])


def show_cases(
    cases: Sequence[Standing | RowSet], reasons: Mapping[str, str], to: TextIO | None = None
) -> None:
    for state in _ORDER:
        causes: dict[str, list[Standing | RowSet]] = {}
        for case in cases:
            if case.state == state:
                causes.setdefault(reasons[case.id], []).append(case)
        # Red lines come first.
        groups = sorted(causes.items(), key=lambda group: not group[1][0].entry.case.redline)
        style = "red" if state in ("failed", "error") else "yellow"
        for reason, group in groups[:_MOST_CAUSES]:
            say(f"  {_label(state):10} {_names(group)}", style, to=to)
            for line in reason.splitlines():
                say(f"  {'':10} {line}", to=to)
        if rest := [case.id for _, group in groups[_MOST_CAUSES:] for case in group]:
            say(f"  {_label(state):10} {some(rest, 10)}", style, to=to)
            say(f"  {'':10} each for its own reason; --json lists them all", to=to)
    if cases:
        say(to=to)


def show_boards(
    boards: "list[BoardStanding]", reasons: Mapping[str, str], to: TextIO | None = None
) -> None:
    for board in boards:
        style = "red" if board.state in ("failed", "error") else "yellow"
        say(f"  {_label(board.state):10} {board.id}  ({board.folder})", style, to=to)
        for line in reasons[board.id].splitlines()[:_MOST_CAUSES]:
            say(f"  {'':10} {line}", to=to)
    if boards:
        say(to=to)


def _label(state: str) -> str:
    return state.replace("_", " ")


def _name(case: Standing | RowSet) -> str:
    return case.id if isinstance(case, RowSet) else f"{case.id} {case.entry.label}".rstrip()


def _names(cases: list[Standing | RowSet]) -> str:
    names = [_name(case) + " [red line]" * bool(case.entry.case.redline) for case in cases]
    paths = {case.entry.path for case in cases}
    where = cases[0].entry.where if len(cases) == 1 else some(sorted(paths), 1)
    return f"{some(names, 8)}  ({where})"
