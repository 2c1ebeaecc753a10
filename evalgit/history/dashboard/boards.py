"""The Boards tab."""

from typing import Any

from evalgit.evidence.assessment import Assessment
from evalgit.evidence.boards.records import Mark, read_records
from evalgit.evidence.boards.standing import BoardStanding
from evalgit.history.dashboard.page import Tab

MOST_CHALLENGES = 200


def boards_tab(assessment: Assessment, *, private: bool) -> Tab:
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
