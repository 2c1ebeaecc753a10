"""Programs that only run another command."""

import re
import shlex
from contextlib import suppress

from evalgit.guard.options import Options
from evalgit.guard.person_only import MARKERS
from evalgit.guard.scope import Command

_UV = (
    "-p --python -w --with --with-editable --with-requirements --from --project --directory "
    "--extra --group --only-group --no-group --package --env-file --index --index-url "
    "--default-index --cache-dir --config-file --color"
)
# program -> its options that take a value
_WRAPPERS = {
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "busybox", "chronic", "{"), ""),
    "env": "-u --unset -C --chdir -S --split-string",
    "sudo": "-u --user -g --group -h --host -p --prompt -C -D --chdir -R -T -U",
    "doas": "-u -C",
    "exec": "-a",
    "time": "-f --format -o --output",
    "timeout": "-s --signal -k --kill-after",
    "flock": "-w --timeout -E",
    "nice": "-n --adjustment",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "watch": "-n --interval",
    "xargs": "-I -n --max-args -P --max-procs -L -d --delimiter -s -E -a --arg-file",
    "uvx": _UV,
}
# The same, for those that do so after `run`.
_RUNNERS = {
    **dict.fromkeys(("pipenv", "pdm", "hatch", "rye", "pixi"), "-e --environment"),
    **dict.fromkeys(("conda", "mamba", "micromamba"), "-n --name -p --prefix"),
    "uv": _UV,
    "poetry": "-C --directory -P --project",
    "pipx": "--spec --python",
}


def is_python(name: str) -> bool:
    return name.startswith("py") and bool(re.fullmatch(r"(python|pypy)[\d.]*", name))


def unwrap(command: Command) -> Command | None:
    """The command that a wrapper runs; None if this is no wrapper."""
    name, arguments = command.name, command.words[1:]
    if is_python(name):
        return _module(command)
    if name not in _WRAPPERS and name not in _RUNNERS:
        return None
    valued = _WRAPPERS.get(name) or _RUNNERS.get(name, "")
    options = Options(arguments, valued, leading=True)
    words = options.operands
    if name in _RUNNERS:
        words = words[1:] if words[:1] == ["tool"] else words
        if words[:1] != ["run"]:
            return None
        after = Options(words[1:], valued, leading=True)
        options.given += after.given
        words = after.operands
    if name == "command" and options.has("-v", "-V"):
        return None
    inner = Command(words, command.scope.child(), command.stdin)
    for folder in options.values("--chdir", "--directory", "-C"):
        inner.scope.place = inner.scope.place.at(folder)
    if name in ("timeout", "flock"):
        inner.words = words[1:]
    elif name == "xargs":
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
    for index, word in enumerate(command.words[1:], 1):
        if found := re.fullmatch(r"-[BEIOPSbdqsuv]*m(.*)", word):
            words = [*filter(None, [found[1]]), *command.words[index + 1 :]]
            return Command(words, command.scope, command.stdin)
        if not word.startswith("-") and command.words[index - 1] not in ("-W", "-X"):
            is_script = word.endswith("bin/evalgit")
            return Command(command.words[index:], command.scope) if is_script else None
    return None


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
