"""The reasons that commit messages give for weakening a case."""

import re

from evalgit.gate.weakening.record import TRAILER
from evalgit.git.repository import Repository

# A squash indents the messages that it folds, or makes a list of them.
_LINE = re.compile(rf"(?im)^[ \t*>-]*{TRAILER}:(.*)")
_PLACEHOLDERS = frozenset({"reason", "why", "todo", "tbd", "fixme", "none", "na", "xxx"})


def real_reason(text: str | None) -> str | None:
    """The text on one line, unless it is blank or only stands in for a reason."""
    letters = "".join(filter(str.isalpha, text or "")).lower()
    if text is None or len(letters) < 2 or letters in _PLACEHOLDERS:
        return None
    return " ".join(text.split())


def reasons_in(message: str) -> dict[str, str]:
    reasons = {}
    for line in _LINE.findall(message):
        ids, _, text = line.partition(": " if ": " in line else ":")
        if reason := real_reason(text):
            for name in (*ids.split(","), *ids.replace(",", " ").split()):
                reasons[name.strip(" \t`").removesuffix("/")] = reason
    return reasons


def reasons_between(repo: Repository, base: str, commit: str) -> dict[str, str]:
    """By case id. The newest reason stands."""
    messages = repo.git(
        *("log", "--format=%B", "--encoding=UTF-8", "--no-show-signature", "--reverse"),
        *("-i", "-F", f"--grep={TRAILER}:", commit, f"^{base}", "--"),
    )
    return reasons_in(messages.decode(errors="replace"))
