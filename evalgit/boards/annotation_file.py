"""Changing one entry of `annotations.yaml`, and no other byte of it."""

import os
from typing import Any, NamedTuple

import msgspec

from evalgit.base.errors import EvalgitError
from evalgit.base.files import locked, write_atomically
from evalgit.base.limits import read_limited
from evalgit.suite.boards.document import BoardDocument
from evalgit.suite.boards.records import Annotation
from evalgit.yamlio.editor import encode_like
from evalgit.yamlio.outline import Outline
from evalgit.yamlio.writing import render, render_comment, render_entry

_KEY = "annotations"


class Entry(NamedTuple):
    """An annotation's data, and its lines with the comments that go with them."""

    fields: dict[str, Any]
    text: str


class ChangedElsewhereError(EvalgitError):
    """Another annotator, or an editor, changed the entry after it was read."""


class AnnotationFile:
    """It is parsed again only when another process has written to it, so that a save is quick."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.entries: dict[str, Entry] = {}
        self._content = b""
        self._load(self._read())

    def entry_for(self, annotation: Annotation) -> Entry:
        """A new entry, with the comments and extra keys of the one that it would replace."""
        own = msgspec.structs.asdict(annotation)
        fields = {key: value for key, value in own.items() if value}
        comments = ""
        if old := self.entries.get(annotation.id):
            fields |= {key: value for key, value in old.fields.items() if key not in own}
            comments = Outline(old.text).comments((0, len(old.text))) if "#" in old.text else ""
        lines = render_entry(fields, comments, self._indent)
        return Entry(fields, lines.replace("\n", self._newline))

    def swap(self, name: str, old: Entry | None, new: Entry | None) -> None:
        """Save `new` in the place of `old`. None stands for no entry."""
        with locked(os.path.dirname(self.path) or "."):
            if (content := self._read()) != self._content:
                self._load(content)
            present = self.entries.get(name)
            if (present and present.fields) != (old and old.fields):
                raise ChangedElsewhereError(f"the grade of {name} was just changed elsewhere")
            changed = sorted({**self.entries, name: new}.items())
            entries = {key: entry for key, entry in changed if entry}
            content = self._assemble(entries)
            write_atomically(self.path, content)
            self._content, self.entries = content, entries
            if not entries:
                self._load(content)

    def _read(self) -> bytes:
        return read_limited(self.path) if os.path.exists(self.path) else b""

    def _load(self, content: bytes) -> None:
        document = BoardDocument(self.path, content)
        text, items = document.text, list(document.entries(_KEY))
        self._newline = "\r\n" if "\r\n" in text else "\n"
        text += self._newline * (text[-1:] not in ("", "\n"))
        if document.data is None:
            text += f"{_KEY}:{self._newline}"
        outline = Outline(text, (_KEY,))
        if items and not outline.items:
            raise EvalgitError(f"{self.path}: `{_KEY}` is an alias; write the list out")
        if outline.root.is_flow or (outline.items and outline.is_flow):
            outline = Outline(_as_block(outline, document.data, self._newline), (_KEY,))
        self._head, position = _opening(outline)
        self._indent = outline.indent if outline.items else 0
        self._content, self.entries = content, {}
        for place, item in items:
            end = outline.span(int(place[-1]))[1]
            self.entries[item["id"]] = Entry(item, outline.text[position:end])
            position = end
        self._tail = outline.text[position:]

    def _assemble(self, entries: dict[str, Entry]) -> bytes:
        head = self._head
        if not entries:  # The original tools expect a list, and a bare key is null.
            head = head.replace(f"{_KEY}:", f"{_KEY}: []", f"\n{_KEY}:" in f"\n{head}")
        text = head + "".join(entry.text for entry in entries.values()) + self._tail
        content = encode_like(self._content, text)
        if "*" in text and "&" in self._content.decode() and not self._holds(content, entries):
            raise EvalgitError(
                f"{self.path}: saving would change an entry that uses an alias (`*name`); "
                "write its value out, and grade again"
            )
        return content

    def _holds(self, content: bytes, entries: dict[str, Entry]) -> bool:
        try:
            found = [item for _, item in BoardDocument(self.path, content).entries(_KEY)]
        except EvalgitError:
            return False
        return found == [entry.fields for entry in entries.values()]


def _opening(outline: Outline) -> tuple[str, int]:
    """The text that goes before the entries, without any `[]`, and where they start."""
    text, node = outline.text, outline.node
    assert node
    if outline.items:
        start = outline.span(0)[0]
        return text[:start], start
    start = outline.line_end(node.end)
    return text[: node.start].rstrip(" ") + text[node.end : start], start


def _as_block(outline: Outline, data: dict[str, Any], newline: str) -> str:
    """A list in brackets, as in JSON, with a dash before each entry instead."""
    assert outline.node
    text, position = outline.text, outline.node.start
    head, tail = text[:position].rstrip(), text[outline.node.end :].removeprefix(newline)
    if outline.root.is_flow:
        others = {key: value for key, value in data.items() if key != _KEY}
        head, tail, position = (render(others) if others else "") + f"{_KEY}:", "", 0

    def comments(end: int) -> str:
        return render_comment(outline.comments((position, end))).replace("\n", newline)

    lines = [head, newline]
    for start, end in outline.items:
        lines += [comments(start), "- ", text[start:end], newline]
        position = end
    return "".join(
        [*lines, comments(len(text) if outline.root.is_flow else outline.node.end), tail]
    )
