"""Adding derived challenges to a board, and changing no other byte of it."""

import os

import msgspec

from evalgit.base.files import locked, write_atomically
from evalgit.base.limits import read_limited
from evalgit.boards.folder import Board
from evalgit.suite.boards.document import BoardDocument
from evalgit.suite.boards.records import CHALLENGES_FILE, SETTINGS_FILE, Challenge
from evalgit.yamlio import editor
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
            entries = [(msgspec.to_builtins(each) | {"prompt": ""}, "") for each in new]
            document = BoardDocument(path, content)
            write_atomically(path, editor.append(document, ("challenges",), entries))
            board.challenges = board.challenges + new
        if not os.path.lexists(board.path(SETTINGS_FILE)):
            roster = os.path.relpath(_real_folder(roster_path), board.root)
            settings = (
                render({"roster": roster}) if board.holds(roster_path) else _NO_ROSTER
            ) + _SETTINGS
            write_atomically(board.path(SETTINGS_FILE), settings.encode())
    return [each.id for each in new]


def _real_folder(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)
