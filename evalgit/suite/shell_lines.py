"""What a probe's command line does whatever the repository holds. In doubt, nothing is claimed."""

import posixpath
import re

from evalgit.base.command_lines import SHELLS, Command, Pipeline, pipelines

_INERT = frozenset({"echo", "printf", "true", "false", ":", "exit", "sleep"})
_SUCCEEDS = frozenset({"echo", "printf", "true", ":"})
_STEERS = frozenset({"exit", "exec", "set", "trap", "kill", "eval", "source", "."})
_EXPANDS = re.compile(r"[$`*?\[<]")
_ONLY_PRINTS = re.compile(r"""(?:\s*(?:print|console\.log)\((['"])[^'"]*\1\)\s*;?)+""")


def is_constant(command: str) -> bool:
    """It only prints fixed text or exits."""
    stages = [stage for pipeline in pipelines(command) for stage in pipeline.stages]
    return bool(stages) and all(map(_is_inert, stages))


def always_prints(command: str, marker: str) -> bool:
    """As `lint broken; echo FAIL` does, whatever `lint` finds."""
    return any(
        after == ";" and len(stages) == 1 and _echoes(stages[0], marker)
        for _, stages, after in _straight(command)
    )


def always_succeeds(command: str) -> bool:
    """As `lint || true` does."""
    return any(
        after != "&&" and not piped and first.words[0] in _SUCCEEDS and _is_inert(first)
        for _, (first, *piped), after in _straight(command)[-1:]
    )


def _echoes(command: Command, marker: str) -> bool:
    program, *words = command.words
    is_shown = all(re.fullmatch(r"\d?>&\d", each) for each in command.redirects)
    return program in ("echo", "printf") and is_shown and marker in " ".join(words)


def _is_inert(command: Command) -> bool:
    words = command.words
    program = posixpath.basename(words[0]) if words[0].startswith("/") else words[0]
    if len(words) == 3 and words[1] in ("-c", "-e"):
        if program in SHELLS:
            return is_constant(words[2])
        if re.fullmatch(r"python[\d.]*|node", program):
            return bool(_ONLY_PRINTS.fullmatch(words[2]))
    return program in _INERT and not any(map(_EXPANDS.search, words + command.redirects))


def _straight(command: str) -> list[Pipeline]:
    """Those of a line that cannot branch or leave early, apart from `&&` and `||`."""
    found = [] if "`" in command or "$(" in command else pipelines(command)
    is_plain = all(
        after in (";", "&&", "||") and stages[0].words[0] not in _STEERS
        for _, stages, after in found
    )
    return found if is_plain else []
