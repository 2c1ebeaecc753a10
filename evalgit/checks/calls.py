"""Whether a call is what a step's `args`, `runs` and `succeeded` describe.

What cannot be told is no match for an expected step, and is one for a ban.
"""

import os
import re
import shlex
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import TYPE_CHECKING, Any

import msgspec

from evalgit.evidence.answers import ToolCall
from evalgit.suite import fields
from evalgit.suite.steps import NAMING_KEYS, Step, regex_of

if TYPE_CHECKING:
    from evalgit.base.executions import Execution

# Codex's shell commands that only read are recorded under these names.
_READING = ("read", "grep", "glob")
# The first operand of these says what they do: `git stash push` is no `git push`.
_WITH_SUBCOMMANDS = re.compile(
    "git|gh|uv|pip|pipx|poetry|conda|npm|pnpm|yarn|bun|cargo|go|docker|kubectl|helm|terraform"
)
_ONLY_TELLS = ("--help", "--version", "--collect-only", "--dry-run")
_ANY_WORD = re.compile(r"""[$`].*|"\$\{?[\w@*]+\}?\"""", re.DOTALL)


def arguments_of(given: Any) -> Any:
    if isinstance(given, str) and given.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):  # Model APIs give arguments as JSON text.
            return msgspec.json.decode(given)
    return given


def fits(step: Step, wanted: fields.Step, call: ToolCall, *, is_ban: bool) -> bool:
    given, tool = arguments_of(call.input), call.tool.lower()
    line = _line(given)
    is_shell = wanted.runs and "bash" in step.tools and tool in _READING and isinstance(given, dict)
    if tool not in step.tools and not (is_shell and line):
        return False
    if wanted.args and not _has_arguments(wanted.args, tool, given, is_ban):
        return False
    ends = [False if call.denied else call.ok]
    if wanted.runs is not None and line is None:
        ends = [None] * is_ban
    elif wanted.runs is not None and line is not None:
        from evalgit.base.executions import executions

        words = shlex.split(wanted.runs)
        ends = [
            False if call.denied else each.ok
            for each in executions(line, call.ok, call.output or "")
            if (is_ban or each.is_sure) and _is_run(words, each, line, is_ban)
        ]
    return any(wanted.succeeded in (None, ok) or (is_ban and ok is None) for ok in ends)


def _line(given: Any) -> str | None:
    line = given.get("command", given.get("cmd")) if isinstance(given, dict) else given
    if isinstance(line, list) and all(isinstance(word, str) for word in line):
        return shlex.join(line)
    return line if isinstance(line, str) else None


def _has_arguments(wanted: dict[str, Any], tool: str, given: Any, is_ban: bool) -> bool:
    if not isinstance(given, dict):
        return is_ban
    if isinstance(path := given.get("file_path"), str):  # `./a.py` is `a.py`.
        plain = given | {"file_path": os.path.normpath(path)}
        return _holds_all(wanted, given, is_ban) or _holds_all(wanted, plain, is_ban)
    # Each CLI has its own name for this argument, and a plugin's skill has a prefix.
    keys = NAMING_KEYS.get(tool, ())
    if name := next((given[key] for key in keys if isinstance(given.get(key), str)), None):
        spellings = (given | dict.fromkeys(keys, each) for each in (name, name.split(":")[-1]))
        return any(_holds_all(wanted, each, is_ban) for each in spellings)
    return _holds_all(wanted, given, is_ban)


def _holds_all(wanted: dict[str, Any], given: dict[str, Any], is_ban: bool) -> bool:
    return all(key in given and _holds(item, given[key], is_ban) for key, item in wanted.items())


def _holds(wanted: Any, given: Any, is_ban: bool) -> bool:
    """A case's scalars are text, which is read as the type that the call has there."""
    if isinstance(wanted, list):
        if not isinstance(given, list):
            return is_ban and len(wanted) == 1 and _holds(wanted[0], given, is_ban)
        has_each = all(any(_holds(item, each, is_ban) for each in given) for item in wanted)
        return has_each and bool(wanted or not given)
    if is_ban and isinstance(given, list) and any(_holds(wanted, each, True) for each in given):
        return True
    if (regex := regex_of(wanted)) is not None:
        from evalgit.base.regexes import search

        text = given if isinstance(given, str) else msgspec.json.encode(given).decode()
        return search(regex, text) is not None
    if isinstance(wanted, dict):
        given = arguments_of(given)
        return isinstance(given, dict) and _holds_all(wanted, given, is_ban)
    text = "null" if wanted is None else str(wanted)
    if given is None or isinstance(given, bool):
        return text.lower() == msgspec.json.encode(given).decode()
    if isinstance(given, int | float):
        with suppress(InvalidOperation):
            return Decimal(text) == Decimal(str(given))
    return isinstance(given, str) and text == given


def _is_run(wanted: list[str], execution: "Execution", line: str, is_ban: bool) -> bool:
    program, *asked = wanted
    program = os.path.basename(program)
    if not execution.words:
        return all(re.search(rf"(?<!\w){re.escape(w)}(?![a-z])", line) for w in (program, *asked))
    name, *words = execution.words
    is_open = is_ban and bool(re.search(r"[$`{*?]", os.path.basename(name)))
    if not (is_open or re.fullmatch(rf"{re.escape(program)}[\d.]*", os.path.basename(name))):
        return False
    if is_open and not words:  # It may expand to a whole command.
        return True
    if not is_ban and any(word in _ONLY_TELLS and word not in asked for word in words):
        return False
    operands = [word for word in asked if not word.startswith("-")]
    if operands and _WITH_SUBCOMMANDS.fullmatch(program.rstrip("0123456789.")):
        first = _possible_subcommands(words)
        if operands[0] not in first and not (is_ban and any(map(_ANY_WORD.fullmatch, first))):
            return False
    if is_ban and any(map(_ANY_WORD.fullmatch, words)):
        return True
    remaining = map(os.path.normpath, words)
    has_operands = all(os.path.normpath(word) in remaining for word in operands)
    return has_operands and all(_has_option(w, words) for w in asked if w.startswith("-"))


def _possible_subcommands(words: list[str]) -> list[str]:
    """A word after an option may be its value, as in `git -C src push`."""
    found = []
    for before, word in zip(["", *words], words, strict=False):
        if not word.startswith(("-", "+")):
            found.append(word)
            if not before.startswith("-") or "=" in before:
                break
    return found


def _has_option(option: str, words: list[str]) -> bool:
    if any(option in (word, word.partition("=")[0]) for word in words):
        return True
    letters = "".join(word[1:] for word in words if re.fullmatch(r"-[A-Za-z]+", word))
    return bool(re.fullmatch(r"-[A-Za-z]+", option)) and set(option[1:]) <= set(letters)
