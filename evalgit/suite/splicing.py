"""Adding, removing and lifting out whole entries of a case file, and no other byte of it."""

import codecs
import re
import textwrap
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from evalgit.base.errors import EvalgitError
from evalgit.suite.editing import holds, spliced, verify
from evalgit.suite.parsing import split
from evalgit.yamlio.document import Document
from evalgit.yamlio.outline import Outline, Span
from evalgit.yamlio.writing import as_text, render, render_comment

Commented = tuple[Mapping[str, Any], str]


def one_case_file(fields: Mapping[str, Any], comment: str = "") -> bytes:
    return (render_comment(comment) + render(fields)).encode()


def append_entries(path: str, content: bytes, new: Sequence[Commented]) -> bytes:
    document = Document(path, content)
    text, items = document.text, split(document)[1]
    if items and not items[0][0]:
        raise EvalgitError(f"{path} holds one case and no list; put that case under `cases:`")
    outline = Outline(text)
    old, added = [item for _, item in items], [as_text(fields) for fields, _ in new]
    start, end, addition = addition_to(outline, new)
    expected = old + added
    if outline.items and not outline.is_flow and start == len(text) and text[-1] != "\n":
        last = outline.span(len(outline.items) - 1)[0]
        if not holds(path, content + b"\n", old):  # A final line break would join a `|` text.
            start, end, addition = last, last, _block(new, outline.indent)
            expected = old[:-1] + added + old[-1:]
    if "\r\n" in text:
        addition = addition.replace("\n", "\r\n")
    edited = spliced(content, text, [(start, end, addition)])
    verify(path, edited, expected)
    return edited


def remove_entries(path: str, content: bytes, ids: Collection[str]) -> bytes | None:
    """The file without these cases and their comments. None if it was one such case's own."""
    document = Document(path, content)
    items = split(document)[1]
    places = [place for place, item in items if item["id"] in ids]
    if places == [()]:
        return None
    outline = Outline(document.text)
    _require_list(path, outline)
    cuts = [(*_cut(outline, int(place[-1])), "") for place in places]
    edited = spliced(content, document.text, cuts)
    verify(path, edited, [item for _, item in items if item["id"] not in ids])
    return edited


def lift_entry(path: str, content: bytes, case_id: str) -> tuple[bytes, str]:
    """A file that holds only this case, as it was typed if it can stand alone; and its comments."""
    document = Document(path, content)
    place, item = next(each for each in split(document)[1] if each[1]["id"] == case_id)
    outline = Outline(document.text)
    if not place:
        return content.removeprefix(codecs.BOM_UTF8), outline.comments((0, len(document.text)))
    _require_list(path, outline)
    start, end = outline.span(int(place[-1]))
    if outline.is_flow:
        start = outline.items[number - 1][1] if (number := int(place[-1])) else start
    comments = outline.comments((start, end))
    typed = document.text[start:end]
    lifted = (("cases:\r\n" if "\r\n" in typed else "cases:\n") + typed).encode()
    if outline.is_flow or not holds(path, lifted, [item]):  # It leans on another's anchor.
        lifted = one_case_file(item, comments)
        verify(path, lifted, [item])
    return lifted, comments


def _require_list(path: str, outline: Outline) -> None:
    if not outline.is_list:
        raise EvalgitError(f"{path}: `cases` is an alias; write the list out, and try again")


def addition_to(outline: Outline, new: Sequence[Commented]) -> tuple[int, int, str]:
    text = outline.text
    if outline.is_flow and (outline.items or _is_in_flow(outline)):
        at = outline.items[-1][1] if outline.items else outline.start.end_mark.index
        entries = ",".join(
            "\n" + textwrap.indent(render_comment(comment) + render(fields, inline=True), "  ")[:-1]
            for fields, comment in new
        )
        return at, at, "," * bool(outline.items) + entries
    if outline.items:
        at, lines = outline.span(len(outline.items) - 1)[1], _block(new, outline.indent)
    elif outline.is_flow:
        start = len(text[: outline.start.start_mark.index].rstrip(" "))
        at = outline.line_end(outline.end)
        return start, at, text[outline.end : at].rstrip("\r\n") + "\n" + _block(new, 2)
    elif outline.start:
        at, lines = outline.line_end(outline.end), _block(new, 2)
    else:
        at = outline.line_end(outline.end) if outline.end else len(text)
        lines = "cases:\n" + _block(new, 2)
    return at, at, "\n" * (text[at - 1 : at] not in ("", "\n")) + lines


def _is_in_flow(outline: Outline) -> bool:
    return bool(outline.root.flow_style) and outline.root is not outline.start


def _block(new: Sequence[Commented], indent: int) -> str:
    entries = (
        render_comment(comment) + "- " + textwrap.indent(render(fields), "  ")[2:]
        for fields, comment in new
    )
    return textwrap.indent("".join(entries), " " * indent)


def _cut(outline: Outline, number: int) -> Span:
    start, end = outline.span(number)
    if not outline.is_flow:
        return start, end
    if number:
        start = outline.items[number - 1][1]
        return start + outline.text[start:end].index(",") + 1, _past_comma(outline.text, end)
    return start, _past_comma(outline.text, end)


def _past_comma(text: str, index: int) -> int:
    found = re.compile(r"\s*,").match(text, index)
    return found.end() if found else index
