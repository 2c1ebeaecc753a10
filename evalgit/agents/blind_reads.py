"""What reading commands may have read, where a read-only mount keeps access times still."""

import os
import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from evalgit.agents.shell_reads import pipelines, tool_of

_PLAIN_FLAGS = re.compile(r"-[nrilwFHSsvcox]+|--(hidden|no-heading|line-number|ignore-case)")
_READ_NOTHING = ("cd", "pwd", "echo", "printf", "true", "ls", "find")


def files_behind(commands: Iterable[str], root: str, held: Collection[str]) -> set[str] | None:
    """Those of the `held` files, or None if it may be any.

    No hook is told in which folder a command runs, so a name stands for each path that ends so.
    """
    found: set[str] = set()
    for command in commands:
        for pipeline in pipelines(command):
            for place, words in enumerate(pipeline.stages):
                if words[0] in _READ_NOTHING or tool_of(words) == "Glob":
                    continue
                options = [word for word in words[1:] if word.startswith("-")]
                names = [word for word in words[1:] if not word.startswith("-")]
                is_search = tool_of(words) == "Grep"
                if is_search:
                    names = names[1:]
                    is_filter = place and not any("r" in option for option in options)
                    if not all(map(_PLAIN_FLAGS.fullmatch, options)) or not (names or is_filter):
                        return None
                for name in names:
                    matched = _ending_in(name, root, held)
                    if is_search and not matched:
                        return None
                    found |= matched or _ending_in(os.path.basename(name), root, held)
    return found


def _ending_in(name: str, root: str, held: Collection[str]) -> set[str]:
    real = os.path.relpath(os.path.realpath(os.path.join(root, name)), os.path.realpath(root))
    ends = {re.sub(r"^(\.\.?(/|$))+", "", each) for each in (os.path.normpath(name), real)}
    return {
        path
        for path in held
        for end in ends
        if not end or f"/{end}/" in f"/{path}/" or fnmatchcase(f"/{path}/", f"*/{end}/*")
    }
