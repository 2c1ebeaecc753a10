"""`board annotate`."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import click
from rich.cells import cell_len, chop_cells

from evalgit.base.errors import EvalgitError
from evalgit.base.terminal import command, count, printable, say
from evalgit.boards.annotating import Sitting, charter, critique_fault, evidence_fault
from evalgit.boards.annotation_file import ChangedElsewhereError
from evalgit.boards.folder import Board
from evalgit.suite.boards.records import DEDUCTIONS, Sample

if TYPE_CHECKING:
    from evalgit.cli.keys import Keyboard

# Not initials: `f` would be both fail and fit.
_KEYS = {"pass": "y", "fit": "y", "fail": "n", "does-not-fit": "n", "undecided": "d"}
_WIDEST = 100


@click.command()
@click.argument("name", metavar="BOARD")
@click.option("--role", "roles", multiple=True, help="Grade only this role. May be repeated.")
def annotate(name: str, roles: tuple[str, ...]) -> None:
    """Grade a board's answers, one key to a decision.

    BOARD is a name or a folder. Each decision is saved at once; run it again to go on.
    """
    from evalgit.cli.keys import keyboard

    with keyboard("`board annotate`") as keys:
        board = Board(name)
        sitting = Sitting(board, roles)
        with suppress(EOFError):
            _Grading(board, sitting, keys).run()
    say(f"\n{sitting.graded:,} of {count(sitting.total, 'answer')} graded.", "bold")
    if sitting.graded < sitting.total:
        options = (f"--role={role}" for role in roles)
        say(f"Go on with: {command('board', 'annotate', name, *options)}")
    else:
        say(f"See the result with: {command('board', 'score', name)}")


class _Grading:
    def __init__(self, board: Board, sitting: Sitting, keys: "Keyboard") -> None:
        self._board, self._sitting, self._keys = board, sitting, keys
        self._role = ""
        # Words that were typed for each challenge, offered again after an undo.
        self._drafts: dict[str, dict[str, str]] = {}

    def run(self) -> None:
        going = bool(self._sitting.left)
        while going:
            try:
                going = self._offer(self._sitting.left[0]) if self._sitting.left else self._end()
            except ChangedElsewhereError as error:
                _write(f"Not saved: {error}, and stays as it is.", "yellow")

    def _offer(self, sample: Sample) -> bool:
        """Show an answer, and act on keys until it is dealt with. False to quit."""
        if sample.challenge.role != self._role:
            self._role = sample.challenge.role
            self._show_charter()
        self._show(sample)
        labels = {_KEYS[label]: label for label in sample.challenge.labels}
        others = {"s": "skip", "u": "undo", "e": "epochs", "c": "charter", "q": "quit"}
        while (key := self._choose(labels, others)) != "q":
            if key == "e":
                _show_epochs(sample)
            elif key == "c":
                self._show_charter()
            elif key == "s":
                self._sitting.skip()
                return True
            elif self._undo() if key == "u" else self._decide(sample, labels[key]):
                return True
        return False

    def _end(self) -> bool:
        _write("\nThat was the last answer.")
        if going := self._choose({"u": "undo", "q": "quit"}) == "u":
            self._undo()
        return going

    def _choose(self, *menus: dict[str, str]) -> str:
        say()
        for menu in menus:
            _write("  ".join(f"{key}\u00a0{action}" for key, action in menu.items()), "cyan")
        while True:
            key = self._keys.key().lower()
            if any(key in menu for menu in menus):
                return key

    def _decide(self, sample: Sample, label: str) -> bool:
        name, words = sample.challenge.id, []
        if label in DEDUCTIONS:
            draft = self._drafts.get(name, {})
            _write(f"\n{label}: say why, then quote the answer if you wish. Esc goes back.")
            for field, fault in (
                ("critique", partial(critique_fault, label)),
                ("evidence", partial(evidence_fault, sample)),
            ):
                if (text := self._ask(field, draft.get(field, ""), fault)) is None:
                    return False
                words.append(text)
                draft = self._drafts[name] = draft | {field: text}
        try:
            self._sitting.decide(label, *words)
        except ChangedElsewhereError:
            raise
        except EvalgitError as error:  # Such as a full disk. The words are kept for another try.
            _write(f"Not saved: {error}", "red")
            return False
        _write(f"Saved {name}: {label}", "green")
        return True

    def _ask(self, field: str, text: str, fault_in: Callable[[str], str | None]) -> str | None:
        while (typed := self._keys.line(f"{field.title()}: ", text)) is not None:
            if not (fault := fault_in(typed)):
                return typed
            _write(fault, "yellow")
            text = typed
        return None

    def _undo(self) -> bool:
        if not self._sitting.undo():
            _write("Nothing to undo.", "yellow")
            return False
        _write(f"Back to {self._sitting.left[0].challenge.id}.", "yellow")
        return True

    def _show_charter(self) -> None:
        _write(f"\nRole: {self._role}", "bold")
        for line in charter(self._board, self._role):
            _write(line, gutter="  ")

    def _show(self, sample: Sample) -> None:
        challenge, sitting = sample.challenge, self._sitting
        say("\n" + "─" * _width(), "dim")
        kind = " ".join(filter(None, (challenge.test_type, challenge.half)))
        _write(f"{challenge.id} ({kind})  {sitting.graded:,}/{sitting.total:,} graded", "bold")
        if reason := sitting.why_not.get(challenge.id):
            _write(f"The earlier grade does not apply: {reason}", "yellow")
            for field, text in sitting.earlier(sample).items():
                _write(f"{field}: {text}", "dim", gutter="│ ")
        for prompt in challenge.prompts:
            _quote("Prompt", prompt)
        _quote("Target", challenge.target or "")
        _quote_answer("Answer", sample.output, challenge.word_cap)


def _show_epochs(sample: Sample) -> None:
    if not sample.spread:
        _write("No other epoch was kept for this challenge.", "yellow")
        return
    for number, output in enumerate(sample.spread, 2):
        _quote_answer(f"Epoch {number}", output, sample.challenge.word_cap)
    _quote_answer("Epoch 1, which you grade", sample.output, sample.challenge.word_cap)


def _quote_answer(title: str, output: str, cap: int) -> None:
    words = len(output.split())
    over = f", {words - cap:,} over" if words > cap else ""
    _quote(f"{title} ({words:,} of {cap} words{over})", output, "yellow" if over else "bold")


def _quote(title: str, text: str, style: str = "bold") -> None:
    """The gutter keeps an answer from passing for a line of ours."""
    _write(f"\n{title}", style)
    _write(text.strip(), gutter="│ ")


def _width() -> int:
    return min(max(os.get_terminal_size(1).columns or 80, 20), _WIDEST) - 1


def _write(text: str, style: str = "", gutter: str = "") -> None:
    width = _width() - len(gutter)
    for line in printable(text.replace("\r\n", "\n")).expandtabs(4).split("\n"):
        for row in _wrapped(line, width):
            say(gutter + row.replace("\u00a0", " "), style)


def _wrapped(line: str, width: int) -> list[str]:
    """Unlike textwrap, this counts a wide character as two columns."""
    rows = [""]
    for word in re.findall(r"[^ ]+ *| +", line):
        for part in chop_cells(word, width):
            if cell_len(rows[-1] + part.rstrip(" ")) > width:
                rows.append("")
            rows[-1] += part
    return [row.rstrip(" ") for row in rows]
