"""Reading one key, or one line, from a person's terminal."""

import codecs
import os
import re
import select
import signal
import sys
import termios
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from rich.cells import cell_len, chop_cells

from evalgit.base.errors import EvalgitError
from evalgit.base.terminal import printable

ENTER, ESCAPE = "\n", "\x1b"
_CTRL_D, _CTRL_U, _CTRL_W = "\x04", "\x15", "\x17"
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|O[@-~])")
_UNFINISHED = re.compile(r"\x1b(?:\[[0-?]*[ -/]*|O)?\Z")
_SEQUENCE_SECONDS = 0.05
_FAR = 1 << 30
_MOVES = {
    **dict.fromkeys(("\x1b[D", "\x1bOD"), -1),
    **dict.fromkeys(("\x1b[C", "\x1bOC"), 1),
    **dict.fromkeys(("\x1b[H", "\x1bOH", "\x1b[1~", "\x01"), -_FAR),
    **dict.fromkeys(("\x1b[F", "\x1bOF", "\x1b[4~", "\x05"), _FAR),
}


class Keyboard:
    """Made by `keyboard()`. Both ways of reading raise EOFError when the input ends."""

    def __init__(self) -> None:
        self._pending = ""
        self._decode = codecs.getincrementaldecoder(sys.stdin.encoding)("replace").decode

    def key(self) -> str:
        """The next key. Pasted text is passed over, or each of its letters would be a command."""
        while (key := self._next()).startswith(_PASTE_START):
            pass
        if key == _CTRL_D:
            raise EOFError
        return key

    def line(self, prompt: str, text: str = "") -> str | None:
        """A line that starts as `text`, and can be edited. None if Escape cancels it."""
        before, after, row = text, "", 0
        while True:
            if not self._pending:
                row = _draw(prompt + before, after, row)
            if (key := self._next()) in (ENTER, ESCAPE, _CTRL_D):
                _draw(prompt + before + after, "", row)
                _send("\n")
                return (before + after).strip() if key == ENTER else None
            before, after = _edited(before, after, key)

    def _next(self) -> str:
        sys.stdout.flush()
        while not self._pending:
            self._read()
        while _UNFINISHED.match(self._pending) and _arrives_soon():
            self._read()
        if self._pending.startswith(_PASTE_START):
            while _PASTE_END not in self._pending:
                self._read()
            key, _, self._pending = self._pending.partition(_PASTE_END)
            return key
        size = found.end() if (found := _SEQUENCE.match(self._pending)) else 1
        key, self._pending = self._pending[:size], self._pending[size:]
        return ENTER if key == "\r" else key

    def _read(self) -> None:
        # A signal that lands just before a blocking read is handled only once that returns.
        while not select.select([0], [], [], 0.5)[0]:
            pass
        if not (data := os.read(0, 4096)):
            raise EOFError
        self._pending += self._decode(data)


@contextmanager
def keyboard(purpose: str) -> Iterator[Keyboard]:
    """Take keys as they are pressed, and put the terminal back however the block ends."""
    if not (os.isatty(0) and os.isatty(1)):
        raise EvalgitError(
            f"{purpose} needs a terminal, since a person presses its keys. "
            "Run it in one, with no pipe or redirection."
        )
    usual, direct = termios.tcgetattr(0), termios.tcgetattr(0)
    direct[3] &= ~(termios.ICANON | termios.ECHO)
    direct[6][termios.VMIN], direct[6][termios.VTIME] = 1, 0

    # TCSANOW, since TCSAFLUSH would discard the keys that were typed ahead.
    def take() -> None:
        termios.tcsetattr(0, termios.TCSANOW, direct)
        os.write(1, b"\x1b[?2004h")  # Asks the terminal to mark pasted text.

    def give_back() -> None:
        with suppress(termios.error, OSError):  # Its window may have been closed.
            termios.tcsetattr(0, termios.TCSANOW, usual)
            os.write(1, b"\x1b[?2004l")

    def suspend(*_: object) -> None:
        give_back()
        signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, suspend)
        take()

    with ExitStack() as stack:
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            old = signal.signal(number, lambda caught, _: sys.exit(128 + caught))
            stack.callback(signal.signal, number, old)
        stack.callback(signal.signal, signal.SIGTSTP, signal.signal(signal.SIGTSTP, suspend))
        stack.callback(give_back)
        take()
        yield Keyboard()


def screen_size() -> os.terminal_size:
    columns, lines = os.get_terminal_size(1)
    return os.terminal_size((max(columns or 80, 20), lines or 24))


def _arrives_soon() -> bool:
    """Only a pause tells the Escape key from the start of an arrow key's sequence."""
    return bool(select.select([0], [], [], _SEQUENCE_SECONDS)[0])


def _edited(before: str, after: str, key: str) -> tuple[str, str]:
    """The text on each side of the cursor, after a key."""
    if key.startswith(_PASTE_START):
        return before + re.sub(r"\s+", " ", key.removeprefix(_PASTE_START)), after
    if key in _MOVES:
        text, cursor = before + after, max(len(before) + _MOVES[key], 0)
        return text[:cursor], text[cursor:]
    if key in ("\x7f", "\b"):
        return before[:-1], after
    if key == "\x1b[3~":
        return before, after[1:]
    if key == _CTRL_U:
        return "", after
    if key == _CTRL_W:
        return before[: before.rstrip().rfind(" ") + 1], after
    return before + key * (key >= " "), after


def _draw(before: str, after: str, cursor_row: int) -> int:
    """Write a line over its last drawing, and say which of its rows the cursor is on."""
    width = screen_size().columns - 1
    before, after = (re.sub(r"[\n\t]", " ", printable(side)) for side in (before, after))
    rows, head = chop_cells(before + after, width) or [""], chop_cells(before, width) or [""]
    _send(_move(cursor_row, "A") + "\r\x1b[J" + "\n".join(rows))
    _send(_move(len(rows) - len(head), "A") + "\r" + _move(cell_len(head[-1]), "C"))
    return len(head) - 1


def _move(steps: int, direction: str) -> str:
    return f"\x1b[{steps}{direction}" if steps > 0 else ""


def _send(text: str) -> None:
    sys.stdout.write(text)
