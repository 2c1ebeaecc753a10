"""What a wrapper does to the command that it runs: its folder, variables and arguments."""

import re
import shlex
from contextlib import suppress

from evalgit.base.options import Options
from evalgit.base.wrappers import is_python, module_run, wrapped
from evalgit.guard.person_only import MARKERS
from evalgit.guard.scope import Command


def unwrap(command: Command) -> Command | None:
    """The command that a wrapper runs; None if this is no wrapper."""
    name, arguments = command.name, command.words[1:]
    if is_python(name):
        return _module(command)
    if not (found := wrapped(name, arguments)):
        return None
    words, options = found
    inner = Command(words, command.scope.child(), command.stdin)
    for folder in options.values("--chdir", "--directory", "-C"):
        inner.scope.place = inner.scope.place.at(folder)
    if name == "xargs":
        marks = sum(word.count(mark) for mark in _marks(options)[:1] for word in words)
        inner.scope.spend(marks * len(command.stdin))
        inner.words, inner.stdin = _fed(words, options, command.stdin), ""
    elif name == "watch":
        inner.words = ["eval", *words]
    elif name == "env":
        _change_environment(inner, options)
    while inner.words and re.match(r"\w+=", inner.words[0]):
        variable, _, value = inner.words.pop(0).partition("=")
        inner.scope.variables[variable] = value
    return inner


def _module(command: Command) -> Command | None:
    words, is_module = module_run(command.words[1:]) or ([""], False)
    if is_module:
        return Command(words, command.scope, command.stdin)
    return Command(words, command.scope) if words[0].endswith("bin/evalgit") else None


def _marks(options: Options) -> list[str]:
    return options.values("-I") or ["{}"] * options.has("-i")


def _fed(words: list[str], options: Options, stdin: str) -> list[str]:
    items = stdin.split()
    for mark in _marks(options):
        return [
            word.replace(mark, item) for word in words for item in (items if mark in word else [""])
        ]
    return [*(words or ["echo"]), *items]


def _change_environment(inner: Command, options: Options) -> None:
    removed = options.values("-u", "--unset")
    if options.has("-i", "--ignore-environment") or inner.words[:1] == ["-"]:
        removed += MARKERS
        inner.words = inner.words[inner.words[:1] == ["-"] :]
    inner.scope.variables.update(dict.fromkeys(removed, ""))
    for text in options.values("-S", "--split-string"):
        with suppress(ValueError):  # env refuses it too, and the rest of the script goes on.
            inner.words = [*shlex.split(text), *inner.words]
