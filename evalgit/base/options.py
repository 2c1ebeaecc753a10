"""Options as getopt and git read them: clusters, attached values and `--`."""

from collections.abc import Collection


class Options:
    def __init__(self, words: list[str], valued: str = "", *, leading: bool = False) -> None:
        """`valued` names the options that take a value. `leading` stops at the first operand."""
        self.given: list[tuple[str, str]] = []
        self.operands: list[str] = []
        self.before_dashes: int | None = None
        takes_value = valued.split()
        remaining = iter(words)
        for word in remaining:
            if word == "--":
                self.before_dashes = len(self.operands)
                self.operands += remaining
            elif word == "-" or not word.startswith("-"):
                self.operands += [word, *remaining] if leading else [word]
            else:
                for name, value in _split(word, takes_value):
                    follows = value is None and name in takes_value
                    self.given.append((name, next(remaining, "") if follows else value or ""))

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.given)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.given if name in names]


def _split(word: str, takes_value: Collection[str]) -> list[tuple[str, str | None]]:
    if word.startswith("--"):
        name, equals, value = word.partition("=")
        return [(name, value if equals else None)]
    found: list[tuple[str, str | None]] = []
    for end, letter in enumerate(word[1:], 2):
        # `-S?` names an option whose value, if it has one, is attached.
        if f"-{letter}" in takes_value or f"-{letter}?" in takes_value:
            return [*found, (f"-{letter}", word[end:] or None)]
        found.append((f"-{letter}", None))
    return found
