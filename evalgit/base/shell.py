"""Shell text as a syntax tree."""

import re
import shlex
import time
from functools import cache
from importlib.machinery import ExtensionFileLoader, PathFinder
from importlib.util import find_spec, module_from_spec

from tree_sitter import Language, Node, Parser

_HEREDOC = r"""(?ms)(?<!<)<<-?[ \t]*['"\\]?(\w++)['"]?([^\n]*)\n(.*?)^\t*\1$"""
_MOST_REPAIRS = 20
_MOST_REPAIR_STEPS = 2_000_000
_CHUNK = 512
_SECONDS, _SECONDS_A_BYTE = 0.15, 2e-6


class TooIntricate(Exception):
    """Parsing this text would take too long."""


def parse(script: str) -> Node:
    """The tree of a script that is first rewritten where the grammar would misread it."""
    script = script.replace("\0", "")  # A shell drops them; the grammar would stop at one.
    # The grammar drops a lone dash before a heredoc, as in `git commit -F - <<A`.
    script = re.sub(r"(?<=[ \t])-(?=[ \t]+<<)", r"\\-", script)
    tree = parse_exactly(re.sub(r"(?<=\w)\\\n(?=\w)", "", script).encode(errors="replace"))
    if tree.has_error:
        # The grammar trips on some valid heredocs, such as `cat <<A; b`, but not on here-strings.
        starts = len(re.findall(r"""(?<!<)<<-?[ \t]*['"\\]?\w""", script))
        if starts * len(script) > _MOST_REPAIR_STEPS:
            raise TooIntricate
        for _ in range(min(starts, _MOST_REPAIRS)):
            script = re.sub(_HEREDOC, lambda m: f"<<< {shlex.quote(m[3])} {m[2]}", script, count=1)
        return parse_exactly(script.encode(errors="replace"))
    return tree


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def parse_exactly(source: bytes) -> Node:
    if len(source) > 2 * _CHUNK and _is_slow_to_parse(source):
        raise TooIntricate
    return _parser().parse(source).root_node


def _is_slow_to_parse(source: bytes) -> bool:
    """The grammar takes quadratic time on some broken text. Ending its input early stops it."""
    deadline = time.process_time() + _SECONDS + _SECONDS_A_BYTE * len(source)

    def read(offset: int, _: object) -> bytes:
        return source[offset : offset + _CHUNK] if time.process_time() < deadline else b""

    _parser().parse(read)
    return time.process_time() >= deadline


@cache
def _parser() -> Parser:
    # Only the grammar's binary: the package around it takes longer to import than a whole check.
    package = find_spec("tree_sitter_bash")
    spec = package and PathFinder.find_spec("_binding", package.submodule_search_locations)
    if not spec or not isinstance(spec.loader, ExtensionFileLoader):
        raise ImportError("tree-sitter-bash is missing; install evalgit again")
    grammar = module_from_spec(spec)
    spec.loader.exec_module(grammar)
    return Parser(Language(grammar.language()))
