"""Shell commands that only read. Codex has no other way to read or search files."""

import re
from typing import NamedTuple

_TOOL_OF = {
    **dict.fromkeys(("cat", "head", "tail", "nl", "wc", "sed"), "Read"),
    **dict.fromkeys(("grep", "rg"), "Grep"),
    **dict.fromkeys(("ls", "find"), "Glob"),
    **dict.fromkeys(("cd", "pwd", "echo", "printf", "true", "sort", "cut"), ""),
}
# Options that write a file or start a program.
_UNSAFE = {
    "find": re.compile(r"-(exec|ok|delete|fprint|fls)"),
    "rg": re.compile(r"--(pre|hostname-bin)"),
    "sort": re.compile(r"-[^-]*o|--(o|co)"),
    "printf": re.compile(r"-v"),
}
_PRINTS_LINES = re.compile(r"([\d$]+(,[\d$]+)?p;? ?)+")
_QUIET = ("2>&1", "2>/dev/null", "2> /dev/null")


class Pipeline(NamedTuple):
    text: str
    stages: list[list[str]]
    after: str  # The operator before it.


def reads(command: str) -> list[tuple[str, str]]:
    """The tool and text of each pipeline, or nothing if the command may do more than read."""
    found = []
    for text, stages, _ in pipelines(command):
        tools = [tool_of(words) for words in stages]
        if None in tools:
            return []
        if tool := next(filter(None, tools), None):
            found.append((tool, text))
    return found


def pipelines(command: str) -> list[Pipeline]:
    """Empty if anything in the command expands, groups or redirects."""
    if not command:
        return []
    from evalgit.base import command_lines

    found = []
    for text, stages, after in command_lines.pipelines(command):
        is_plain = all(each.is_literal and set(each.redirects) <= set(_QUIET) for each in stages)
        if not is_plain or after not in (";", "&&", "||"):
            return []
        found.append(Pipeline(text, [each.words for each in stages], after))
    return found


def tool_of(words: list[str]) -> str | None:
    """Empty for a harmless program that reads nothing of its own; None for any other."""
    program, *arguments = words
    if program in _UNSAFE and any(map(_UNSAFE[program].match, arguments)):
        return None
    if program == "sed" and not _prints_lines(arguments):
        return None
    return "Glob" if program == "rg" and "--files" in arguments else _TOOL_OF.get(program)


def _prints_lines(arguments: list[str]) -> bool:
    if len(arguments) < 2 or arguments[0] != "-n" or not _PRINTS_LINES.fullmatch(arguments[1]):
        return False
    return not any(word.startswith("-") for word in arguments[2:])
