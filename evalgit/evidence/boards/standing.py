"""Where each board of one snapshot stands. Only a repository with boards imports this."""

import re
from collections.abc import Iterator

from msgspec import Struct

from evalgit.base.errors import EvalgitError
from evalgit.base.terminal import count, some
from evalgit.evidence.boards.digests import BoardBinder, changed_parts
from evalgit.evidence.boards.records import Mark, read_marks, read_settings
from evalgit.evidence.digests import InputSet
from evalgit.evidence.uses import Used
from evalgit.git.snapshot import Snapshot
from evalgit.suite.boards.records import CHALLENGES_FILE, DATASET_FILE, EDITED, BoardSettings
from evalgit.suite.loading import BOARD_SETTINGS, Suite
from evalgit.suite.stamps import fingerprint


class BoardStanding(Struct):
    folder: str
    gates: bool
    state: str = "passed"  # Or error (unreadable), never_run, stale, ungraded or failed.
    reason: str = ""
    fix: str = ""  # What a person must do before `commands` can help.
    commands: tuple[str, ...] = ()  # Of the `board` group.
    digest: str = ""
    marks: list[Mark] = []
    outdated: set[str] = set()  # The challenges with no current answer.
    sets: set[InputSet] = set()
    used: Used = ()  # What its answers used, as that is here.

    @property
    def name(self) -> str:
        return self.folder.rpartition("/")[2]

    @property
    def id(self) -> str:
        return f"board:{self.name}"

    @property
    def path(self) -> str:
        return f"{self.folder}/{BOARD_SETTINGS}"

    @property
    def blocks(self) -> bool:
        return self.gates and self.state != "passed"

    def hold(self, state: str, reason: str, *commands: str, fix: str = "") -> None:
        self.state, self.reason, self.commands, self.fix = state, reason, commands, fix


def stand_board(suite: Suite, folder: str) -> BoardStanding:
    board = BoardStanding(folder, board_gates(suite.snapshot, folder))
    try:
        settings = read_settings(suite.snapshot, folder)
        board.marks = read_marks(suite.snapshot, folder)
        _weigh(board, settings, BoardBinder(suite.snapshot, suite.config, folder, settings))
    except EvalgitError as error:
        board.hold("error", str(error), fix="Fix that file")
    return board


def board_gates(snapshot: Snapshot, folder: str) -> bool:
    try:
        return read_settings(snapshot, folder).gating == "gate"
    except EvalgitError:
        # Settings that cannot be read gate, unless nothing in them could mean that.
        [(_, content)] = snapshot.read([f"{folder}/{BOARD_SETTINGS}"])
        return bool(re.search(rb"(?i)\0|\bgat(?!ing\W+watch\b)", content))


def _weigh(board: BoardStanding, settings: BoardSettings, binder: BoardBinder) -> None:
    if not board.marks:
        fix = f"Give a challenge in {board.folder}/{CHALLENGES_FILE} a prompt and a target"
        board.hold("never_run", "it has no written challenge", "run", fix=fix)
        return
    digests = {}
    for mark in board.marks:
        binding = binder.bind_question(mark.role, mark.question)
        digests[mark.id] = binder.expected(binding, mark.answered or "")
        board.sets.update(binding.sets)
    board.digest = fingerprint(sorted(digests[mark.id] + mark.target for mark in board.marks))
    if used := {use for mark in board.marks for use in mark.used}:
        board.used = binder.view.renewed(used)
    lapsed = used.difference(board.used)
    outdated = [
        mark
        for mark in board.marks
        if mark.answered != digests[mark.id]
        or mark.epochs < settings.epochs
        or not lapsed.isdisjoint(mark.used)
    ]
    board.outdated = {mark.id for mark in outdated}
    state = "stale" if any(mark.answered is not None for mark in board.marks) else "never_run"
    if missing := binder.missing({mark.role for mark in board.marks}):
        reason = f"it needs {some(missing)}: missing, or ignored by git"
        board.hold(state, reason, "run", fix="Add that, or correct its name")
    elif state == "never_run":
        board.hold(state, "it has never run", "run")
    elif outdated:
        board.hold(state, "\n".join(_causes(outdated, digests, settings, binder)), "run")
    else:
        _weigh_grades(board)


def _causes(
    outdated: list[Mark], digests: dict[str, str], settings: BoardSettings, binder: BoardBinder
) -> Iterator[str]:
    causes: dict[str, list[str]] = {}
    for mark in outdated:
        files = {"the roster": settings.roster, "the system prompt": binder.system_name(mark.role)}
        parts = changed_parts(mark.answered or "", digests[mark.id])
        named = [f"{part} {files.get(part) or ''}".strip() for part in parts]
        if named:
            cause = f"{' and '.join(named)} changed"
        elif mark.used and mark.answered != EDITED and (lapsed := binder.view.lapsed(mark.used)):
            paths = [use.path if use.kind == "file" else f"{use.path or '.'}/" for use in lapsed]
            cause = f"{some(paths)} changed, which the subject used"
        elif mark.answered == digests[mark.id]:
            cause = f"only {mark.epochs} of {count(settings.epochs, 'epoch')} answered"
        elif mark.answered == EDITED:
            cause = f"the answer was edited in {DATASET_FILE}"
        else:
            cause = "no answer yet" if mark.answered is None else "answered on unknown inputs"
        causes.setdefault(cause, []).append(mark.id)
    return (f"{cause}: {some(ids, 3)}" for cause, ids in causes.items())


def _weigh_grades(board: BoardStanding) -> None:
    halves: dict[str, set[str | None]] = {}
    for mark in board.marks:
        if mark.pair:
            halves.setdefault(mark.pair, set()).add(mark.half)
    if deducted := [f"{mark.id} ({mark.label})" for mark in board.marks if mark.is_deduction]:
        reason = f"{count(len(deducted), 'deduction')}: {some(deducted)}"
        board.hold("failed", reason, "run", fix="Fix what failed")
    elif lone := [pair for pair, found in halves.items() if not found >= {"in", "out"}]:
        fix = f"Write the other half in {board.folder}/{CHALLENGES_FILE}"
        board.hold("failed", f"a half is missing from the pair {some(lone)}", "run", fix=fix)
    elif ungraded := [mark for mark in board.marks if mark.label is None]:
        reason = f"no grade for this answer and target: {some([mark.id for mark in ungraded])}"
        refresh = ["run"] * any(mark.retargeted for mark in ungraded)
        board.hold("ungraded", reason, *refresh, "annotate")
