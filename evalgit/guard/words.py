"""A shell word's values: quotes, variables, braces and globs."""

import glob
import os
import re
from collections.abc import Callable
from itertools import islice

from tree_sitter import Node

from evalgit.base.shell import text_of
from evalgit.guard.failsafes import contained
from evalgit.guard.scope import GUESSED, UNKNOWN, Scope

# Checks the commands of a substitution, and gives their output.
Substitute = Callable[[Node, Scope], str]

_MOST_VALUES = 1000
_MOST_EXPANDED = 100_000  # Characters, in all the values of one word.
MOST_BRACKETS = 100  # Each one can cost a scan of the word.
# Quoted characters are moved to a private Unicode range, where nothing expands them.
_HIDE = {ord(character): 0xF0000 + ord(character) for character in "*?[]{},~ \t\n"}
_REVEAL = {hidden: code for code, hidden in _HIDE.items()}
_REVEAL_ESCAPED = {hidden: glob.escape(chr(code)) for code, hidden in _HIDE.items()}


def literal(node: Node, scope: Scope, substitute: Substitute) -> str:
    return _settled(assigned(node, scope, substitute))


def assigned(node: Node, scope: Scope, substitute: Substitute) -> str:
    """A variable's value, in which a guess stays marked."""
    return _value(node, scope, substitute).translate(_REVEAL)


def _settled(text: str) -> str:
    """A guess is taken as it is, but not for the hooks to skip, where any other value may harm."""
    if GUESSED not in text:
        return text
    skipped = rf"(SKIP=[^\s{' '.translate(_HIDE)}]*){GUESSED}"
    return re.sub(skipped, rf"\1{UNKNOWN}", text).replace(GUESSED, "")


def expand(nodes: list[Node], scope: Scope, substitute: Substitute) -> list[str]:
    text, end = "", -1
    for node in nodes:
        # The grammar cuts some words in two, as at a backslash.
        text += ("" if node.start_byte == end else " ") + (_value(node, scope, substitute) or "\0")
        end = node.end_byte
    fields = (field.replace("\0", "") for field in _settled(text).split())
    return [path for field in fields for word in _braces(field) for path in _glob(word, scope)]


def _value(node: Node, scope: Scope, substitute: Substitute) -> str:
    kind, text = node.type, text_of(node)
    if kind == "raw_string":
        return text[1:-1].translate(_HIDE)
    if kind == "ansi_c_string":
        escaped = text[2:-1].encode("latin-1", "backslashreplace")
        return escaped.decode("unicode_escape", "replace").translate(_HIDE)
    if kind in ("string", "heredoc_body"):
        inside = _interpolate(node, scope, substitute)
        return (inside[1:-1] if kind == "string" else inside).translate(_HIDE)
    if kind in ("command_substitution", "process_substitution"):
        output = substitute(node, scope).rstrip("\n")
        return output if kind == "command_substitution" else UNKNOWN
    if kind in ("simple_expansion", "expansion"):
        name, _, default = text.strip("${} ").partition(":-")
        for child in node.named_children:
            _value(child, scope, substitute)
        value = scope.value(name)
        if default and value in ("", UNKNOWN):
            return default + GUESSED * (value == UNKNOWN)
        return value
    if kind in ("concatenation", "command_name", "translated_string", "array"):
        joint = " " if kind == "array" else ""
        return joint.join(_value(child, scope, substitute) for child in node.named_children)
    return re.sub(r"(?s)\\(.)", lambda m: m[1].strip("\n").translate(_HIDE), text)


def _interpolate(node: Node, scope: Scope, substitute: Substitute) -> str:
    source, done, text = node.text or b"", 0, ""
    for child in node.named_children:
        if not child.type.endswith("_content"):
            start = child.start_byte - node.start_byte + text_of(child).find(text_of(child).strip())
            text += _unescape(source[done:start]) + _value(child, scope, substitute)
            done = child.end_byte - node.start_byte
    return text + _unescape(source[done:])


def _unescape(source: bytes) -> str:
    return re.sub(r'\\([$`"\\])|\\\n', r"\1", source.decode(errors="replace"))


def _braces(word: str) -> list[str]:
    done: list[str] = []
    if word.count("{") > MOST_BRACKETS:
        return [word]
    pending = [word]
    most = min(_MOST_VALUES, 1 + _MOST_EXPANDED // (len(word) + 1))
    while pending and len(done) < most:
        word = pending.pop()
        if "{" in word and (group := re.search(r"\{([^{},]*,[^{}]*)\}", word)):
            start, end = word[: group.start()], word[group.end() :]
            pending += [start + choice + end for choice in reversed(group[1].split(","))]
        else:
            done.append(word)
    return done


def _glob(word: str, scope: Scope) -> list[str]:
    matches: list[str] = []
    with contained():
        word = os.path.expanduser(word)
        if glob.has_magic(word) and word.count("[") <= MOST_BRACKETS:
            found = glob.iglob(word.translate(_REVEAL_ESCAPED), root_dir=scope.place.folder)
            matches = sorted(islice(found, _MOST_VALUES))
    return matches or [word.translate(_REVEAL)]
