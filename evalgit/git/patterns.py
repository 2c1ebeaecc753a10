"""gitignore-style patterns, each with the part of a tree that it can match."""

import re
from functools import cache, cached_property

_WILDCARDS = frozenset("*?[\\")
_TOKEN = r"(?s)\\.|\*+|\?|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|."
_NAMED_CLASSES = {
    "[:alnum:]": "a-zA-Z0-9",
    "[:alpha:]": "a-zA-Z",
    "[:blank:]": r" \t",
    "[:cntrl:]": r"\x00-\x1f\x7f",
    "[:graph:]": "!-~",
    "[:print:]": " -~",
    "[:punct:]": r"!-/:-@\[-`{-~",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:upper:]": "A-Z",
    "[:space:]": r"\s",
    "[:xdigit:]": "0-9a-fA-F",
}


class Pattern:
    """A pattern matches a file, or a folder and so every file below it.

    It starts at a `folder` such as `svc/`, but the paths that it takes and gives start at the top.
    """

    def __init__(self, text: str, folder: str = "") -> None:
        self.negated = text.startswith("!")
        body = text.removeprefix("!").strip()
        # `prompts/` also takes a symlink or submodule of that name; an exclusion is exact.
        self._folders_only = self.negated and body.endswith("/")
        self.anchored = "/" in body.rstrip("/") or body in (".", "./", "/")
        self._parts = [part for part in body.split("/") if part not in ("", ".")]
        while folder and self._parts[:1] == [".."]:
            folder = folder[: folder.rfind("/", 0, -1) + 1]
            self._parts, self.anchored = self._parts[1:], True
        self.folder = folder
        self.body = "/".join(self._parts)
        self.whole = (folder + self.body).removesuffix("/")
        self.is_literal = _WILDCARDS.isdisjoint(self.body)
        # Whether it spells a way through folders, any of which may be a symlink or submodule.
        self.has_route = len(self._parts) > 1 and self._parts[0] != "**" and not self.negated

    @cached_property
    def prefix(self) -> str:
        """The file or folder that holds every match; empty for the whole tree."""
        literal = self.folder.split("/")[:-1]
        for part in self._parts if self.anchored else ():
            if not _WILDCARDS.isdisjoint(part):
                break
            literal.append(part)
        return "/".join(literal)

    @cached_property
    def fragment(self) -> str:
        """Plain text that occurs in the path of every match; it may be empty."""
        if self.is_literal:
            return self.body
        if "[" in self.body or "\\" in self.body:
            return ""
        return max(re.split(r"[*?/]", self.body), key=len)

    @cached_property
    def name(self) -> str:
        """The name of a file or folder, beyond the prefix, on the path of every match; or empty."""
        beyond = self.whole[len(self.prefix) :].split("/")
        return next((part for part in reversed(beyond) if _WILDCARDS.isdisjoint(part)), "")

    def matches(self, path: str) -> bool:
        if self.folder:
            if not path.startswith(self.folder):
                return False
            path = path[len(self.folder) :]
        if not self.body:
            return self.anchored
        # A name such as `[id]` is also taken as it is typed.
        start = f"/{path}" if self._folders_only else f"/{path}/"
        typed = f"/{self.body}/"
        if start.startswith(typed) if self.anchored else typed in start:
            return True
        return not self.is_literal and self._regex.match(path) is not None

    def remainders(self, folder: str) -> list[str]:
        """What is left of an anchored pattern to match inside this folder, in each reading."""
        parts, places = self._parts, {0}
        for name in folder.removeprefix(self.folder).split("/"):
            before, places = places, set()
            for place in before:
                while parts[place : place + 1] == ["**"]:
                    places.add(place)
                    place += 1
                if place < len(parts) and pattern(f"/{parts[place]}").matches(name):
                    places.add(place + 1)
        return ["/".join(parts[place:]) for place in places if place < len(parts)]

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        pieces = [] if self.anchored else ["(?:.*/)?"]
        for number, part in enumerate(self._parts, 1):
            last = number == len(self._parts)
            if part == "**" and not last:
                pieces.append("(?:.*/)?" * (pieces[-1:] != ["(?:.*/)?"]))
            else:
                pieces.append(_translate(part) + "/" * (not last))
        end = "/" if self._folders_only else r"(?:/|\Z)"
        try:
            return re.compile("".join(pieces) + end, re.DOTALL)
        except re.error:  # A range such as [z-a] matches nothing in git either.
            return re.compile("(?!)")


@cache
def pattern(text: str, folder: str = "") -> Pattern:
    return Pattern(text, folder)


def escape(path: str) -> str:
    return "".join(f"\\{letter}" if letter in _WILDCARDS else letter for letter in path)


def _translate(part: str) -> str:
    runs = [""]
    for token in re.findall(_TOKEN, part):
        if token[0] == "*":
            runs.append("")
        elif token == "?":
            runs[-1] += "[^/]"
        elif token[0] == "[" and len(token) > 2:
            runs[-1] += _translate_class(token[1:-1])
        else:
            runs[-1] += re.escape(token[-1])
    if len(runs) == 1:
        return runs[0]
    # Atomic groups keep a pattern with many stars from backtracking without end.
    middle = "".join(f"(?>[^/]*?{run})" for run in runs[1:-1])
    return f"(?=[^/]){runs[0]}{middle}[^/]*{runs[-1]}"


def _translate_class(members: str) -> str:
    negated = members[0] in "!^"
    items = re.findall(r"(?s)\[:\w+:\]|\\.|.", members[negated:])
    body = "".join(
        _NAMED_CLASSES.get(item) or ("-" if item == "-" else re.escape(item[-1])) for item in items
    )
    body = re.sub(r"^-|(?<=[^\\]-)-", r"\\-", body)  # Python warns of `--` in a class.
    return f"(?!/)[{'^' * negated}{body}]"
