"""Keeping the ids of private cases out of public ones."""

import re
from collections.abc import Iterator

import msgspec

from evalgit.suite.entries import Problem
from evalgit.suite.loading import Suite
from evalgit.suite.privacy import texts
from evalgit.suite.schema import Case

_WORD = re.compile(r"[\w-]+")
_ABOUT_CASES = ("notes", "archive_reason")
# These name the case itself, or things that the repository shows anyway.
_NAMES = ("id", "subject", "affected_by", "inputs", "verification")


class Mentions:
    def __init__(self, suite: Suite, but: str = "") -> None:
        self._by_first_word: dict[str, list[str]] = {}
        for name, entry in suite.entries.items():
            if entry.private and name != but and (word := _WORD.match(name)):
                self._by_first_word.setdefault(word[0], []).append(name)

    def problems(self, case: Case, comment: str = "") -> list[Problem]:
        """An id such as `refund` or `30` is also a word, so it counts only in text about cases."""
        if not self._by_first_word:
            return []
        found = [("a comment", name) for name in self.named_in(comment)]
        found += [
            (f"`{field}`", name)
            for field, text in texts(msgspec.to_builtins(case))
            if field.partition(".")[0] not in _NAMES
            for name in self.named_in(text)
            if field in _ABOUT_CASES or not (name.isalpha() or name.isdigit())
        ]
        return [
            Problem("privacy", f"{place} names the private case `{name}`. Reword it")
            for place, name in dict.fromkeys(found)
        ]

    def named_in(self, text: str) -> Iterator[str]:
        for word in _WORD.finditer(text) if self._by_first_word else ():
            for name in self._by_first_word.get(word[0], ()):
                end = word.start() + len(name)
                if text.startswith(name, word.start()) and not _WORD.match(text, end):
                    yield name
