"""The commands of a shell line, as far as its text shows them. Nothing is expanded or run."""

import os
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from evalgit.base.shell import TooIntricate, parse, parse_exactly, text_of

SHELLS = ("sh", "bash", "zsh", "dash")
_JOINS = ("program", "list", "pipeline", "subshell", "redirected_statement")
_OPERATORS = (";", "&&", "||", "|", "(", ")")
_BUILTINS = ("variable_assignment", "declaration_command", "test_command", "negated_command")
_KEYWORDS = ("if", "case", "for", "while", "until", "function", "{")
# The grammar lets a word hold more than a shell does, such as a line break.
_LITERAL = re.compile(r"""(?!#)(?:[^\s'"\\|&;<>(){}`$]|'[^']*'|"(?:[^"\\$`]|\\.)*+"|\\.)++""")


class Command(NamedTuple):
    words: list[str]
    redirects: list[str]
    is_literal: bool  # No word holds a variable, a substitution or braces.


class Pipeline(NamedTuple):
    text: str
    stages: list[Command]
    after: str  # The operators and parentheses before it. A line break counts as `;`.


def simple_commands(line: str) -> list[list[str]]:
    """The words of each command in any branch, substitution or `sh -c` of a line, in order.

    Comments, quoted text and the bodies of functions are not commands. Raises TooIntricate.
    """
    found, pending = [], [parse(line)]
    while pending:
        node = pending.pop()
        if node.type == "command":
            parts = node.children_by_field_name("name") + node.children_by_field_name("argument")
            found.append(words := [unquoted(text_of(part)) for part in parts])
            if len(words) > 2 and os.path.basename(words[0]) in SHELLS:
                found += simple_commands(words[2]) if re.fullmatch(r"-\w*c", words[1]) else []
        if node.type != "function_definition":
            pending += reversed(node.named_children)
    return found


def pipelines(line: str) -> list[Pipeline]:
    """Those of a plain line. One with `if`, a loop, `&`, a heredoc or any doubt has none."""
    source = line.encode(errors="surrogatepass")
    try:
        root = parse_exactly(source.replace(b"\0", b"_"))
    except TooIntricate:
        return []

    def text(start: int, end: int) -> str:
        return source[start:end].decode(errors="surrogatepass")

    found: list[tuple[str, list[list[Node]]]] = []
    operator, position = "", 0
    for node, starts in _pieces(root):
        gap = text(position, node.start_byte).replace("\\\n", "")
        if "\n" in gap and _is_word(node):  # The grammar misses some breaks after a pipeline.
            starts = True
        if starts and text_of(node) in _KEYWORDS:
            return []
        is_inside = not starts and node.type not in (*_OPERATORS, "comment")
        if gap.strip(" \t" if is_inside else " \t\n") or node.type == "heredoc_redirect":
            return []
        if node.type == "comment":
            if position and not gap:
                return []
        elif node.type in _OPERATORS:
            operator += node.type
        elif starts:
            if operator != "|":
                found.append((operator or ";", []))
            found[-1][1].append([node])
            operator = ""
        elif found and not operator and (node.type == "file_redirect" or _is_word(node)):
            found[-1][1][-1].append(node)
        else:
            return []
        position = node.end_byte
    if root.has_error or source[position:].strip(b" \t\n"):
        return []

    def command(nodes: list[Node]) -> Command:
        words: list[str] = []
        redirects, end = [], -1
        for node in nodes:
            typed = text(node.start_byte, node.end_byte)
            if node.type.endswith("_redirect"):
                redirects.append(typed)
            elif words and not text(end, node.start_byte).replace("\\\n", ""):
                words[-1] += typed  # The grammar cuts some words in two, as at a backslash.
            else:
                words.append(typed)
            end = node.end_byte
        is_literal = all(map(_LITERAL.fullmatch, words))
        return Command([unquoted(word) for word in words] or [""], redirects, is_literal)

    return [
        Pipeline(text(each[0][0].start_byte, each[-1][-1].end_byte), [*map(command, each)], after)
        for after, each in found
    ]


def _pieces(root: Node) -> Iterator[tuple[Node, bool]]:
    """Words, redirects, operators and whole compound commands; and whether each starts one."""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in _JOINS:
            pending += reversed(node.children)
        elif node.type == "command":
            yield from ((child, not number) for number, child in enumerate(node.children))
        else:
            yield node, node.type in _BUILTINS


def _is_word(node: Node) -> bool:
    return node.parent is not None and node.parent.type == "command"


def unquoted(word: str) -> str:
    return shlex.split(word)[0] if _LITERAL.fullmatch(word) else word
