"""Shell text as a syntax tree."""

import re
import shlex
from functools import cache
from importlib.machinery import ExtensionFileLoader, PathFinder
from importlib.util import find_spec, module_from_spec

from tree_sitter import Language, Node, Parser

_HEREDOC = r"""(?ms)(?<!<)<<-?[ \t]*['"\\]?(\w+)['"]?([^\n]*)\n(.*?)^\t*\1$"""
_MOST_REPAIRS = 20


def parse(script: str) -> Node:
    # The grammar drops a lone dash before a heredoc, as in `git commit -F - <<A`.
    script = re.sub(r"(?<=[ \t])-(?=[ \t]+<<)", r"\\-", script)
    tree = _parse(re.sub(r"(?<=\w)\\\n(?=\w)", "", script))
    if tree.has_error:
        # The grammar trips on some valid heredocs, such as `cat <<A; b`, but not on here-strings.
        for _ in range(min(script.count("<<"), _MOST_REPAIRS)):
            script = re.sub(_HEREDOC, lambda m: f"<<< {shlex.quote(m[3])} {m[2]}", script, count=1)
        return _parse(script)
    return tree


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _parse(script: str) -> Node:
    return _parser().parse(script.encode(errors="replace")).root_node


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
