"""What the boards of one snapshot protect, and those of a later one do not."""

from collections.abc import Iterator

from evalgit.base.errors import EvalgitError
from evalgit.base.terminal import some
from evalgit.evidence.boards.digests import changed_parts
from evalgit.evidence.boards.records import Mark, read_marks, read_settings
from evalgit.evidence.boards.standing import BoardStanding, board_gates
from evalgit.gate.weakening.record import Weakening, weakening
from evalgit.git.snapshot import Snapshot
from evalgit.suite.loading import board_folders


def weakened_boards(old: Snapshot, new: Snapshot) -> Iterator[Weakening]:
    before, after = board_folders(old), board_folders(new)
    added = [folder for folder in after if folder not in before]
    for folder in before:
        if not board_gates(old, folder):
            continue
        name, was = BoardStanding(folder, gates=True).id, _last_marks(old, folder)
        renamed = (each for each in added if _asks_the_same(was, _marks(new, each)))
        later = folder if folder in after else next(renamed, None)
        if later is None:
            yield Weakening(name, "removed", "the board was removed")
        elif not board_gates(new, later):
            yield Weakening(name, "demoted", "the board is now only watched")
        elif (now := _marks(new, later)) is not None:  # An unreadable board blocks by itself.
            yield from (weakening(name, *change) for change in _changes(was, now))
            if keys := _changed_settings(old, folder, new, later):
                message = f"the board's {some(keys)} changed"
                yield Weakening(name, "settings_changed", message, needs_reason=False)


def _changed_settings(old: Snapshot, folder: str, new: Snapshot, later: str) -> list[str]:
    try:
        was, now = read_settings(old, folder), read_settings(new, later)
    except EvalgitError:
        return []
    return [key for key in was.__struct_fields__ if getattr(was, key) != getattr(now, key)]


def _changes(was: list[Mark], now: list[Mark]) -> Iterator[tuple[str, str]]:
    by_id, by_content = {mark.id: mark for mark in now}, {_content(mark): mark for mark in now}
    became = [(mark, by_id.get(mark.id) or by_content.get(_content(mark))) for mark in was]
    if dropped := [mark.id for mark, later in became if later is None]:
        yield "check_dropped", f"the board no longer asks {some(dropped)}"
    kept = [(mark, later) for mark, later in became if later]
    if edited := [mark.id for mark, later in kept if _content(mark) != _content(later)]:
        yield "check_changed", f"the prompt or target of {some(edited)} changed"
    turned = [
        (mark, later)
        for mark, later in kept
        if mark.is_deduction and later.label and not later.is_deduction
    ]
    if regraded := [mark.id for mark, later in turned if mark.answer == later.answer]:
        yield "regraded", f"a deduction became a pass on the same answer: {some(regraded)}"
    if loosened := [mark.id for mark, later in turned if _on_other_terms(mark, later)]:
        cause = "after a change to the prompt, target or subject"
        yield "loosened", f"a deduction became a pass {cause}: {some(loosened)}"


def _on_other_terms(mark: Mark, later: Mark) -> bool:
    parts = changed_parts(mark.answered or "", later.answered or "")
    return _content(mark) != _content(later) or "the subject" in parts


def _content(mark: Mark) -> tuple[str, str]:
    return mark.question, mark.target


def _asks_the_same(was: list[Mark], now: list[Mark] | None) -> bool:
    return bool(was and now) and set(map(_content, was)) <= set(map(_content, now or ()))


def _marks(snapshot: Snapshot, folder: str) -> list[Mark] | None:
    try:
        return read_marks(snapshot, folder)
    except EvalgitError:
        return None


def _last_marks(base: Snapshot, folder: str) -> list[Mark]:
    """The last that could be read, so that breaking a file hides no removal."""
    if (marks := _marks(base, folder)) is not None:
        return marks
    edits = base.repo.text(
        "rev-list", "--first-parent", base.commit, "--", base.repo.pathspec(folder)
    )
    earlier = (_marks(Snapshot.of_commit(base.repo, commit), folder) for commit in edits.split())
    return next((marks for marks in earlier if marks is not None), [])
