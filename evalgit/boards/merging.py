"""Adding derived challenges to a board, and changing no other byte of it."""

import os

import msgspec

from evalgit.base.errors import EvalgitError
from evalgit.base.files import decode, locked, write_atomically
from evalgit.base.limits import read_limited
from evalgit.boards.folder import Board
from evalgit.suite.boards.document import parse_challenges
from evalgit.suite.boards.records import CHALLENGES_FILE, SETTINGS_FILE, Challenge
from evalgit.suite.editing import spliced
from evalgit.suite.splicing import addition_to
from evalgit.yamlio.outline import Outline
from evalgit.yamlio.writing import render

_HEADER = b"# Give each challenge a `prompt`, and make its `target` say what a good answer does.\n"
_NO_ROSTER = "# roster: roster.json          # it must be in the repository\n"
_SETTINGS = """\
# subject: NAME                # one of the config's `subjects`; by default, its `subject`
# system: prompts/{role}.md    # each role's system prompt
epochs: 5
gating: watch
"""


def merge(board: Board, implied: list[Challenge], roster_path: str) -> list[str]:
    """Add the challenges that the board lacks, and return their ids."""
    os.makedirs(board.folder, exist_ok=True)
    with locked(board.folder):
        held = {each.id for each in board.challenges}
        if new := [each for each in implied if each.id not in held]:
            path = board.path(CHALLENGES_FILE)
            content = read_limited(path) if os.path.exists(path) else _HEADER
            write_atomically(path, appended(path, content, board.challenges, new))
            board.challenges = board.challenges + new
        if not os.path.lexists(board.path(SETTINGS_FILE)):
            roster = os.path.relpath(_real_folder(roster_path), board.root)
            settings = (
                render({"roster": roster}) if board.holds(roster_path) else _NO_ROSTER
            ) + _SETTINGS
            write_atomically(board.path(SETTINGS_FILE), settings.encode())
    return [each.id for each in new]


def appended(path: str, content: bytes, old: list[Challenge], new: list[Challenge]) -> bytes:
    text = decode(content, path)
    newline = "\r\n" if "\r\n" in text else "\n"
    if Outline(text, "challenges").start is None:
        key = newline * (text[-1:] not in ("", "\n")) + "challenges:" + newline
        content, text = content + key.encode(), text + key
    entries = [(msgspec.to_builtins(each) | {"prompt": ""}, "") for each in new]
    start, end, addition = addition_to(Outline(text, "challenges"), entries)
    edited = spliced(content, text, [(start, end, addition.replace("\n", newline))])
    expected = old + [msgspec.structs.replace(each, prompt="") for each in new]
    try:
        if parse_challenges(path, edited) == expected:
            return edited
    except EvalgitError:
        pass
    raise EvalgitError(
        f"{path}: adding to it would change more than was meant, so it is left as it is. "
        "Make `challenges` a plain list, end the file with a line break, and try again."
    )


def _real_folder(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)
