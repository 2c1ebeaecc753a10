"""The files that a command line or a Python module name points to."""

import posixpath
import re
from functools import cache

from evalgit.cases.config import Responder


def support_patterns(responder: Responder) -> list[str]:
    """A subject's or judge's own files: its system prompt, module or scripts."""
    if responder.python:
        return _module_patterns(responder.python.partition(":")[0])
    if responder.command:
        return command_patterns(responder.command)
    return [f"./{responder.system}"] if responder.system else []


@cache
def command_patterns(command: str) -> list[str]:
    """An anchored pattern for each word that could be a path. Most will match nothing."""
    words = re.findall(r"""[^\s"'`;|&<>()=,:]+""", command)
    # A name with a space in it is quoted or escaped.
    words += [
        double or single for double, single in re.findall(r""""([^"]*)"|'([^']*)'""", command)
    ]
    words += [word.replace("\\", "") for word in re.findall(r"(?:\\.|[^\s\\])+", command)]
    folders = ["", *re.findall(r"""(?:\bcd|\s-C)\s+["']?([\w./-]+)""", command)]
    bare, slashed = [], []
    for word in dict.fromkeys(words):
        name = re.sub(r"^\$\{?\w+\}?", "", word)  # `$ROOT/bot.py` is taken to start at the root.
        for folder in folders if re.search(r"\w", name) else ():
            path = posixpath.normpath(f"./{folder}/{name}")
            if "/" in name:
                slashed.append(f"/{path}")
            else:  # A bare word such as `test` or `docs` names a file at most, never a folder.
                bare += [f"/{path}", f"!/{path}/"]
    modules = re.findall(r"(?:^|\s)-m\s*([\w.]+)", command)
    return (
        bare
        + slashed
        + [text for name in modules for text in _module_patterns(name, "__main__.py")]
    )


def _module_patterns(module: str, *also: str) -> list[str]:
    parts = module.split(".")
    path = "/".join(parts)
    names = [f"{path}.py", *(f"{path}/{name}" for name in also)]
    names += ["/".join([*parts[:end], "__init__.py"]) for end in range(1, len(parts) + 1)]
    return [f"{root}/{name}" for root in ("", "/src") for name in names]
