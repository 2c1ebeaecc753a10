"""What the tabs show. All but the list of cases is bounded, and the page says how."""

import heapq
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from evalgit.curation.audit.survey import survey
from evalgit.evidence.assessment import Assessment
from evalgit.evidence.boards.records import Mark, read_records
from evalgit.evidence.boards.standing import BoardStanding
from evalgit.evidence.local_notes import LocalNotes
from evalgit.evidence.reasons import explain
from evalgit.evidence.reports import Report
from evalgit.gate.display import headline
from evalgit.git.repository import Repository
from evalgit.history.dashboard.page import Tab
from evalgit.history.metrics import MOST_RUNS, flake_rates, health, velocity
from evalgit.history.runs import all_reports
from evalgit.history.timeline import Point, timeline
from evalgit.sessions import quality
from evalgit.sessions.scores import load_scores
from evalgit.suite.breakdown import breakdowns, labels
from evalgit.suite.schema import Case

MOST_COMMITS = 30
MOST_GRID_ROWS = 50
MOST_TRIALS = 25
MOST_BLOCKING = 8
MOST_CHALLENGES = 200
MOST_AUDIT_ROWS = 100
RECENT_RUNS = 5

_SHOWN_APART = {"id", "title", "source", "promoted_from", "validated_by_4gate"}
_WORST_FIRST = {
    "failed": 0,
    "error": 1,
    "unstamped": 2,
    "stale": 3,
    "never_run": 4,
    "ungraded": 4,
    "carried": 5,
    "passed": 6,
}


def all_tabs(assessment: Assessment, *, private: bool) -> list[Tab]:
    repo, now = assessment.snapshot.repo, time.time()
    scores = load_scores(repo)
    corrections = quality.corrections([score.session for score in scores], now)
    sessions = quality.session_quality(assessment.suite, scores, now, private=private)
    reports = list(all_reports(repo, newest=MOST_RUNS))
    runs = [_run(path, report) for path, report in reversed(reports)]
    notes = LocalNotes(repo, (trial for run in runs for trial in run["trials"]))
    for run in runs:
        run["trials"] = [msgspec.structs.replace(t, notes=notes.of(t)) for t in run["trials"]]
    reasons = explain(assessment, assessment.cases)
    flakes = flake_rates(report for _, report in reports)
    audit = {"audit": survey(assessment.admission, flakes), "most": MOST_AUDIT_ROWS}
    limits = {"most_runs": MOST_RUNS, "most_trials": MOST_TRIALS}
    return [
        _overview(assessment, reasons, runs[:RECENT_RUNS], corrections),
        _golden_set(assessment, reasons, flakes),
        _trends(repo),
        Tab("Reports", "reports.html", {"runs": runs, **limits}),
        *([_boards(assessment, private=private)] if assessment.boards else []),
        Tab("Context Health", "context_health.html", audit),
        Tab("Session Quality", "session_quality.html", sessions),
        Tab("Governance", "governance.html", quality.governance(repo, scores, private=private)),
        Tab("Guide", "guide.html", {}),
    ]


def _overview(
    assessment: Assessment,
    reasons: Mapping[str, str],
    runs: list[dict[str, Any]],
    corrections: tuple[int, int] | None,
) -> Tab:
    context = {
        "green": assessment.green,
        "headline": headline(assessment),
        "health": health(assessment),
        "velocity": velocity(assessment.snapshot.repo, assessment, corrections=corrections),
        "blocking": sorted(
            (case for case in assessment.whole_cases if case.blocks),
            key=lambda case: (_WORST_FIRST[case.state], not case.entry.case.redline),
        ),
        "blocking_boards": [board for board in assessment.boards if board.blocks],
        "most_blocking": MOST_BLOCKING,
        "reasons": reasons,
        "runs": runs,
    }
    return Tab("Overview", "overview.html", context)


def _golden_set(
    assessment: Assessment, reasons: Mapping[str, str], flakes: Mapping[str, float]
) -> Tab:
    entries = assessment.suite.entries
    standing = {case.id: case.state for case in assessment.whole_cases}
    states = {name: standing.get(name) or str(entry.case.tier) for name, entry in entries.items()}
    rows = [
        {
            "entry": entries[name],
            "state": states[name],
            "labels": labels(entries[name].case),
            "reason": reasons.get(name),
            "flake_rate": flakes.get(name),
            "definition": _definition(entries[name].case),
        }
        for name in sorted(entries, key=lambda name: _WORST_FIRST.get(states[name], 9))
    ]
    counts = breakdowns(entry.case for entry in entries.values())
    filters = {"state": Counter(states.values()), **counts}
    context = {"rows": rows, "breakdowns": counts, "filters": filters}
    return Tab("Golden Set", "golden_set.html", context)


def _definition(case: Case) -> dict[str, str]:
    fields = msgspec.to_builtins(case)
    return {name: _text(value) for name, value in fields.items() if name not in _SHOWN_APART}


def _text(value: object) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{name}: {_text(item)}" for name, item in value.items())
    if isinstance(value, list):
        return "\n".join(map(_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _trends(repo: Repository) -> Tab:
    recent = timeline(repo, ["HEAD"], MOST_COMMITS) if repo.resolve("HEAD") else []
    points = recent[::-1]
    while points and points[0].verdict == "none":
        del points[0]
    names = dict.fromkeys(name for point in recent for name in point.states)
    dimensions = sorted({name for point in points for name in point.dimensions})
    context = {
        "points": points,
        "overall": _series(points, (point.score if point.total else None for point in points)),
        "dimensions": {
            name: _series(points, (point.dimensions.get(name) for point in points))
            for name in dimensions
        },
        "grid": heapq.nlargest(MOST_GRID_ROWS, names, key=lambda name: _trouble(name, points)),
        "case_count": len(names),
        "most_commits": MOST_COMMITS,
    }
    return Tab("Trends", "trends.html", context)


def _series(points: list[Point], values: Iterable[float | None]) -> list[tuple[str, float | None]]:
    captions = (f"{point.commit[:8]} {point.subject}" for point in points)
    return list(zip(captions, values, strict=True))


def _trouble(name: str, points: list[Point]) -> tuple[int, int]:
    states = [point.states[name] for point in points if name in point.states]
    return states.count("failed"), len(states) - states.count("passed")


def _run(path: str, report: Report) -> dict[str, Any]:
    trials = heapq.nsmallest(MOST_TRIALS, report.cases, key=lambda each: _WORST_FIRST[each.status])
    counts = Counter(each.status for each in report.cases)
    return {
        "path": path,
        "at": report.triggered_at,
        "trigger": report.triggered_by,
        "evidence": report.evidence,
        "overruled": report.overruled,
        "carried": report.carried,
        "counts": dict(sorted(counts.items(), reverse=True)),
        "models": sorted({each.model for each in report.cases if each.model}),
        "trials": trials,
        "left_out": len(report.cases) - len(trials),
    }


def _boards(assessment: Assessment, *, private: bool) -> Tab:
    boards = [_board(assessment, board, private) for board in assessment.boards]
    return Tab("Boards", "boards.html", {"boards": boards, "private": private})


def _board(assessment: Assessment, board: BoardStanding, private: bool) -> dict[str, Any]:
    states = {mark.id: _state(board, mark) for mark in board.marks}
    passed = {mark.id for mark in board.marks if states[mark.id][1] == "good"}
    pairs: dict[str, set[str | None]] = {}
    for mark in board.marks:
        if mark.pair:
            pairs.setdefault(mark.pair, set()).add(mark.half if mark.id in passed else None)
    rows = []
    if board.marks:
        records = read_records(assessment.snapshot, board.folder)
        order = ("bad", "warn", "good")
        worst_first = sorted(records.challenges, key=lambda each: order.index(states[each.id][1]))
        for challenge in worst_first[:MOST_CHALLENGES]:
            sample = records.samples.get(challenge.id)
            rows.append(
                {
                    "challenge": challenge,
                    "state": states[challenge.id],
                    "answer": sample.output if sample else None,
                    "grade": records.grades.get(challenge.id) if private else None,
                }
            )
    return {
        "standing": board,
        "rows": rows,
        "passed": len(passed),
        "pairs": len(pairs),
        "pairs_passed": sum(halves == {"in", "out"} for halves in pairs.values()),
    }


def _state(board: BoardStanding, mark: Mark) -> tuple[str, str]:
    """The text and the tone of its badge."""
    if mark.answered is None:
        return "never_run", "warn"
    if mark.id in board.outdated or board.state == "error":
        return "stale", "warn"
    if mark.label is None:
        return "ungraded", "warn"
    return mark.label, "bad" if mark.is_deduction else "good"
