"""What a probe's command line does whatever the repository holds. In doubt, nothing is claimed."""

import posixpath
import re
import shlex
from itertools import groupby

_INERT = frozenset({"echo", "printf", "true", "false", ":", "exit", "sleep"})
_SUCCEEDS = frozenset({"echo", "printf", "true", ":"})
_STEERS = frozenset(
    {"exit", "exec", "set", "trap", "kill", "eval", "source", "."}
    | {"if", "case", "for", "while", "until", "{"}
)
_OPERATOR = re.compile(r"[;&|()\n]+")
_EXPANDS = re.compile(r"[$`*?\[<]")
_ONLY_PRINTS = re.compile(r"""(?:\s*(?:print|console\.log)\((['"])[^'"]*\1\)\s*;?)+""")

# The operator before a simple command, and its words.
Part = tuple[str, list[str]]


def is_constant(command: str) -> bool:
    """It only prints fixed text or exits."""
    parts = _parts(command)
    return bool(parts) and all(_is_inert(words) for _, words in parts)


def always_prints(command: str, marker: str) -> bool:
    """As `lint broken; echo FAIL` does, whatever `lint` finds."""
    parts = _straight(command)
    following = [operator for operator, _ in parts[1:]] + [";"]
    return any(
        operator == ";" and after != "|" and _echoes(words, marker)
        for (operator, words), after in zip(parts, following, strict=False)
    )


def always_succeeds(command: str) -> bool:
    """As `lint || true` does."""
    return any(
        operator in (";", "||") and words[0] in _SUCCEEDS and _is_inert(words)
        for operator, words in _straight(command)[-1:]
    )


def _echoes(words: list[str], marker: str) -> bool:
    is_shown = not any(">" in word for word in words)
    return words[0] in ("echo", "printf") and is_shown and marker in " ".join(words[1:])


def _is_inert(words: list[str]) -> bool:
    program = posixpath.basename(words[0]) if words[0].startswith("/") else words[0]
    if len(words) == 3 and words[1] in ("-c", "-e"):
        if program in ("sh", "bash", "zsh", "dash"):
            return is_constant(words[2])
        if re.fullmatch(r"python[\d.]*|node", program):
            return bool(_ONLY_PRINTS.fullmatch(words[2]))
    return program in _INERT and not any(map(_EXPANDS.search, words))


def _straight(command: str) -> list[Part]:
    """The parts of a line that cannot branch or leave early, apart from `&&` and `||`."""
    parts = _parts(command)
    is_plain = all(
        operator in (";", "&&", "||", "|") and words[0] not in _STEERS for operator, words in parts
    )
    return parts if is_plain and "`" not in command else []


def _parts(command: str) -> list[Part]:
    if "<<" in command:
        return []
    text = re.sub(r"(?m)(?:^|(?<=\s))#[^\n'\"]*$|\d?>&\d", "", command.replace("\\\n", ""))
    lexer = shlex.shlex(text, posix=True, punctuation_chars=";&|()\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:
        return []
    parts, operator = [], ";"
    for is_operator, group in groupby(tokens, lambda token: bool(_OPERATOR.fullmatch(token))):
        if is_operator:
            operator = "".join(group).replace("\n", "") or ";"
        else:
            parts.append((operator, list(group)))
    return parts
