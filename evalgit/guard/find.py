"""Which watched files each action of a `find` may reach. A test that is not known may hold."""

import math
import os
import re
import time
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import NamedTuple

from evalgit.guard import messages
from evalgit.guard.protected import Place
from evalgit.guard.words import MOST_BRACKETS

RUNNERS = ("-exec", "-execdir", "-ok", "-okdir")
_PRINTERS = ("-print", "-print0", "-printf", "-ls")
_ALWAYS = r"-(true|depth|d|xdev|mount|noleaf|follow|daystart|regextype|m(ax|in)depth)"
_WITHOUT_VALUE = r"-(true|false|depth|d|xdev|mount|noleaf|follow|daystart|empty|prune|quit|delete|"
_WITHOUT_VALUE += r"print0?|ls|readable|writable|executable|nouser|nogroup)"
_EXTENDED = ("posix-extended", "posix-egrep", "egrep")
_BYTES = {"c": 1, "w": 2, "": 512, "b": 512, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}
_SECONDS = {"-mtime": 86400, "-mmin": 60}


class _File(NamedTuple):
    shown: str
    path: str
    is_sure: bool = True  # Whether find is certain to come this far in its expression.


class Action(NamedTuple):
    words: list[str]
    paths: list[str]


# None: it may hold or not.
_Test = Callable[[_File], bool | None]


def actions_of(arguments: list[str], place: Place) -> list[Action]:
    first = next((n for n, word in enumerate(arguments) if not re.fullmatch("-[HLPEsx]", word)), 0)
    words = arguments[first:]
    end = next((n for n, word in enumerate(words) if word[:1] in "-(!"), len(words))
    search = _Search(words[end:], "posix-extended" if "-E" in arguments[:first] else "emacs")
    for start in words[:end] or ["."]:
        top = place.resolve(start)
        paths = set()
        for file in [top] if os.path.isfile(top) else place.watched_below(top):
            while file not in paths and len(file) >= len(top):
                paths.add(file)
                file = os.path.dirname(file)
        search.pruned.clear()
        for path in sorted(paths):
            below = path[len(top.rstrip("/")) :] if path != top else ""
            shown = start.rstrip("/") + below if below else start
            search.visit(_File(shown, path), below.count("/"))
    return search.actions


class _Search:
    def __init__(self, words: list[str], dialect: str) -> None:
        self.actions: list[Action] = []
        self.pruned: set[str] = set()
        self._words, self._dialect = words[::-1], dialect
        self._depths = {"-mindepth": 0.0, "-maxdepth": math.inf}
        self._prunes = {"-depth", "-d", "-delete"}.isdisjoint(words)
        self._tests = []
        while self._words:
            self._tests.append(self._either())
            self._take(",", ")")
        if not self.actions:
            self._tests = [_joined([*self._tests[-1:], self._action(["-print"])], ends_on=False)]

    def visit(self, file: _File, depth: int) -> None:
        if os.path.dirname(file.path) in self.pruned:
            self.pruned.add(file.path)
        elif self._depths["-mindepth"] <= depth <= self._depths["-maxdepth"]:
            for test in self._tests:
                test(file)

    def _take(self, *choices: str) -> bool:
        return bool(self._words and self._words[-1] in choices and self._words.pop())

    def _either(self) -> _Test:
        branches = [self._all()]
        while self._take("-o", "-or"):
            branches.append(self._all())
        return _joined(branches, ends_on=True)

    def _all(self) -> _Test:
        tests = []
        while self._words and self._words[-1] not in ("-o", "-or", ")", ","):
            if not self._take("-a", "-and"):
                tests.append(self._one())
        return _joined(tests, ends_on=False)

    def _one(self) -> _Test:
        name = self._words.pop()
        if name in ("!", "-not") and self._words:
            inner = self._one()
            return lambda file: None if (holds := inner(file)) is None else not holds
        if name == "(":
            group = self._either()
            self._take(")")
            return group
        if name in RUNNERS:
            words = [name]
            while self._words and not self._take(";", *["+"] * (words[-1] == "{}")):
                words.append(self._words.pop())
            return self._action(words)
        has_value = self._words and not re.fullmatch(_WITHOUT_VALUE, name)
        value = self._words.pop() if has_value and self._words[-1] != "-delete" else ""
        return self._primary(name, value)

    def _primary(self, name: str, value: str) -> _Test:
        if name in ("-delete", *_PRINTERS):
            return self._action([name])
        if name == "-prune":
            return self._prune
        if name == "-regextype":
            self._dialect = value
        elif name in self._depths and re.fullmatch("[0-9]{1,9}", value):
            self._depths[name] = int(value)
        elif value.count("[") > MOST_BRACKETS:
            raise messages.too_deep()
        elif name in ("-regex", "-iregex"):
            regex = _compiled(value, self._dialect, re.IGNORECASE if name == "-iregex" else 0)
            return lambda file: bool(regex.fullmatch(file.shown)) if regex else None
        return lambda file: _holds(name, value, file)

    def _action(self, words: list[str]) -> _Test:
        self.actions.append(action := Action(words, []))

        def reach(file: _File) -> bool | None:
            action.paths.append(file.shown)
            return None if words[0] in RUNNERS else True

        return reach

    def _prune(self, file: _File) -> bool:
        if file.is_sure and self._prunes:
            self.pruned.add(file.path)
        return True


def _joined(tests: list[_Test], *, ends_on: bool) -> _Test:
    def joined(file: _File) -> bool | None:
        result: bool | None = not ends_on
        for test in tests:
            if (holds := test(file)) is ends_on:
                return ends_on
            if holds is None:
                result, file = None, file._replace(is_sure=False)
        return result

    return joined


def _holds(name: str, value: str, file: _File) -> bool | None:
    if re.fullmatch("-i?(name|path|wholename)", name):
        if re.search(r"\\|\[[:^]", value):  # fnmatch reads these in another way than find.
            return None
        is_name = name in ("-name", "-iname")
        text = os.path.basename(file.shown.rstrip("/")) if is_name else file.shown
        return fnmatchcase(*((text.lower(), value.lower()) if name[1] == "i" else (text, value)))
    if name == "-false" or re.fullmatch(_ALWAYS, name):
        return name != "-false"
    if os.path.islink(file.path) or not os.path.exists(file.path):
        return None
    if name in ("-type", "-xtype"):
        return ("d" if os.path.isdir(file.path) else "f") in value
    if name in ("-lname", "-ilname"):
        return False
    if name == "-empty":
        return os.path.isfile(file.path) and not os.path.getsize(file.path)
    return _compares(name, value, os.stat(file.path))


def _compares(name: str, value: str, status: os.stat_result) -> bool | None:
    if not (found := re.fullmatch("([+-]?)([0-9]{1,18})([cwbkMG]?)", value)):
        return None
    sign, wanted = found[1], int(found[2])
    if name == "-size":
        size = math.ceil(status.st_size / _BYTES[found[3]])
        return {"+": size > wanted, "-": size < wanted, "": size == wanted}[sign]
    if name in _SECONDS and sign:
        age = (time.time() - status.st_mtime) / _SECONDS[name]
        # Versions of find round an age in different ways.
        return None if abs(age - wanted) < 2 else (age > wanted) == (sign == "+")
    return None


def _compiled(regex: str, dialect: str, flags: int) -> re.Pattern[str] | None:
    """None for a pattern that Python might read in another way than find."""
    if re.search(r"\[[:=.\[]|\\[\w<>`'{]|\[[^\]]*\\|[(*+?][?+]", regex):
        return None
    if dialect == "emacs":  # There, brackets and bars are operators only after a backslash.
        if re.search(r"\[[^\]]*[(){}|]", regex):
            return None
        swapped = {f"\\{mark}": mark for mark in "()|"} | {mark: f"\\{mark}" for mark in "()|{}"}
        regex = re.sub(r"\\.|[(){}|]", lambda found: swapped.get(found[0], found[0]), regex)
    elif dialect not in _EXTENDED:
        return None
    try:
        return re.compile(regex, flags)
    except re.error:
        return None
