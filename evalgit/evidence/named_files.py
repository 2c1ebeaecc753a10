"""The files that a command line or a Python module name points to."""

import posixpath
import re
from collections.abc import Iterable
from functools import cache

from evalgit.git.patterns import escape
from evalgit.suite.config import Responder

_VARIABLE = r"\$\{?\w+\}?"  # `$ROOT/bot.py` is taken to start at the root.

# They fix the code that a program runs from outside the repository, where no read is observed.
LOCK_FILES = [
    *("/uv.lock", "/poetry.lock", "/pdm.lock", "/Pipfile.lock", "/pylock.toml"),
    *("/requirements.txt", "/package-lock.json", "/yarn.lock", "/pnpm-lock.yaml", "/bun.lock"),
    *("/deno.lock", "/Cargo.lock", "/go.sum", "/Gemfile.lock", "/composer.lock"),
]


def lock_patterns(dependencies: list[str]) -> list[str]:
    """The lock files at the suite's root, beside each of these folders, and on the way there."""
    folders = {""}
    for path in map(posixpath.normpath, dependencies):
        while (path := posixpath.dirname(path)) not in folders:
            folders.add(path)
    starts = sorted(f"/{escape(folder)}" if folder else "" for folder in folders)
    return [start + name for start in starts for name in LOCK_FILES]


def program_patterns(responder: Responder) -> list[str]:
    """Its own files, and the wrapper or interpreter that starts it."""
    names = filter(None, (responder.executable, responder.interpreter))
    # A bare name is looked up on PATH, and an absolute one differs between machines.
    programs = [f"./{escape(name)}" for name in names if "/" in name and name[0] not in "/~"]
    return support_patterns(responder) + programs


def support_patterns(responder: Responder) -> list[str]:
    """A subject's or judge's own files: its system prompt, tools, module or scripts."""
    if responder.python:
        return _module_patterns(responder.python.partition(":")[0])
    if responder.command:
        return command_patterns(responder.command)
    return [f"./{path}" for path in (responder.system, responder.tools) if path]


@cache
def command_patterns(command: str) -> list[str]:
    """An anchored pattern for each word that could be a path. Most will match nothing."""
    if not command:  # Spares a gate with no commands the compiling of these expressions.
        return []
    words = _words(command)
    folders = dict.fromkeys(posixpath.normpath(f"./{name}") for name in _folders(command))
    bare, slashed = [], []
    # Outer folders first, so that leaving out a folder never drops a file named inside it.
    for folder in sorted(folders, key=lambda name: (name != ".", name)):
        for word in words:
            path = posixpath.normpath(f"{folder}/{word}")
            if "/" in word:
                slashed.append(f"/{path}")
            else:  # A bare word such as `test` or `docs` names a file at most, never a folder.
                bare += [f"/{path}", f"!/{path}/"]
    for module in re.findall(r"""(?:^|\s)-[BEIOPSbdqsu]*m\s*["']?([\w.]+)""", command):
        slashed += _module_patterns(module, folders, "__main__.py")
    return bare + slashed


def _words(command: str) -> list[str]:
    words = re.findall(r"""[^\s"'`;|&<>()=,:]+""", command)
    # As in `curl -d @body.json` and `${RULES:-rules.md}`.
    words += [word[1:].removesuffix("}") for word in words if re.match(r"@|-.*\}$", word)]
    # A name with a space in it is quoted or escaped.
    words += re.findall(r'"([^"]*)"', command) + re.findall(r"'([^']*)'", command)
    words += [word.replace("\\", "") for word in re.findall(r"(?:\\.|[^\s\\])+", command)]
    names = (re.sub(f"^{_VARIABLE}", "", word) for word in words)
    return [name for name in dict.fromkeys(names) if re.search(r"\w", name)]


def _folders(command: str) -> list[str]:
    """The root, and each folder that the command starts names from."""
    folders = [""]
    change = r"(?:\bcd\s+|\s-C\s+|\s--(?:directory|cwd|prefix)[\s=]+|\bPYTHONPATH=)"
    for found in re.findall(rf"""{change}(?:"([^"]*)"|'([^']*)'|([^\s;&|)"']+))""", command):
        for name in re.sub(_VARIABLE, "", "".join(found)).split(":"):
            folders += [name, f"{folders[-1]}/{name}"]
    return folders


def _module_patterns(module: str, folders: Iterable[str] = (".",), *also: str) -> list[str]:
    parts = module.split(".")
    path = "/".join(parts)
    names = [f"{path}.py", *(f"{path}/{name}" for name in also)]
    names += ["/".join([*parts[:end], "__init__.py"]) for end in range(1, len(parts) + 1)]
    return [
        f"/{folder}/{root}{name}" for folder in folders for root in ("", "src/") for name in names
    ]
