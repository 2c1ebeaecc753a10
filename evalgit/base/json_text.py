"""JSON text that may have comments, and editing it so that no other byte changes."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

Path = Sequence[str | int]

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"?|//[^\r\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_GAP = re.compile(r"[\s,:]*")
_SPACE = " \t\r\n"


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def without_comments(text: str) -> str:
    """Comments become spaces, so that every position and line number still holds."""
    return _STRING_OR_COMMENT.sub(
        lambda found: found[0] if found[0][0] == '"' else re.sub(r"[^\r\n]", " ", found[0]), text
    )


def comments(text: str) -> list[str]:
    return [found for found in _STRING_OR_COMMENT.findall(text) if found[0] != '"']


def append(text: str, path: Path, value: object, key: str | None = None) -> str:
    """Add a last member to the list at `path`, or with a `key` to the object there."""
    plain = without_comments(text)
    members, opening, closing = _container(plain, path)
    newline = "\r\n" if "\r\n" in text else "\n"
    indented = re.search(r'^([ \t]+)"', plain, re.MULTILINE)
    step = indented[1] if indented else "  "
    lines = ("" if key is None else f"{json.dumps(key)}: ") + json.dumps(value, indent=step)
    margin = _margin(text, opening)
    added = "".join(newline + margin + step + line for line in lines.splitlines())
    at = len(text[:closing].rstrip(_SPACE))
    if not members:
        return text[:at] + added + (text[at:closing] or newline + margin) + text[closing:]
    last = members[-1].end
    return text[:last] + "," + text[last:at] + added + text[at:]


def remove(text: str, path: Path) -> str:
    """Take out the member at `path`. This undoes `append`."""
    plain = without_comments(text)
    members, opening, closing = _container(plain, path[:-1])
    member = _find(members, path[-1])
    start, end = len(text[: member.start].rstrip(_SPACE)), member.end
    if len(members) == 1 and not (text[opening + 1 : start] + text[end:closing]).strip():
        return text[: opening + 1] + text[closing:]
    if plain[start - 1] != text[start - 1] and not text[end:].lstrip(" \t").startswith(
        ("\r", "\n")
    ):
        start = member.start  # The line break that ends a comment has to stay.
    if member is not members[-1]:
        comma = plain.index(",", end)
        return text[:start] + text[end:comma] + text[comma + 1 :]
    if len(members) == 1:
        return text[:start] + text[end:]
    comma = plain.index(",", members[-2].end)
    return text[:comma] + text[comma + 1 : start] + text[end:]


def _container(plain: str, path: Path) -> tuple[list[_Member], int, int]:
    """The members of the list or object at `path`, and where its two brackets are."""
    opening = _skip(plain, 0)
    members, closing = _members(plain, opening)
    for key in path:
        opening = _find(members, key).value
        members, closing = _members(plain, opening)
    return members, opening, closing


def _members(plain: str, opening: int) -> tuple[list[_Member], int]:
    read = json.JSONDecoder().raw_decode
    members: list[_Member] = []
    at = _skip(plain, opening + 1)
    while plain[at] not in "]}":
        key, after_key = read(plain, at) if plain[opening] == "{" else (len(members), at)
        value = _skip(plain, after_key)
        members.append(_Member(key, at, value, read(plain, value)[1]))
        at = _skip(plain, members[-1].end)
    return members, at


def _find(members: list[_Member], key: str | int) -> _Member:
    """Of a repeated key, readers take the last."""
    return next(member for member in reversed(members) if member.key == key)


def _skip(plain: str, at: int) -> int:
    gap = _GAP.match(plain, at)
    return gap.end() if gap else at


def _margin(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]
