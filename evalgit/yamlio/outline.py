"""Where the values of a YAML text, and their comments, stand in it. It is known to parse."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import yaml
from msgspec import Struct

from evalgit.yamlio.typing_rules import Place

_ENDS = (yaml.MappingEndEvent, yaml.SequenceEndEvent)
_REST_OF_LINE = re.compile(r"[^\n]*\n?")
Span = tuple[int, int]


class Node(Struct, gc=False):
    """Unlike PyYAML's nodes, an alias has its own span, and a block ends with its last value."""

    start: int
    end: int
    column: int = 0
    value: str | None = None
    is_flow: bool = False
    children: "tuple[Node, ...]" = ()
    key: "Node | None" = None
    anchored: "Node | None" = None  # What an alias stands for.

    @property
    def is_block(self) -> bool:
        return bool(self.children) and not self.is_flow

    def child(self, step: str | int) -> "Node | None":
        if isinstance(step, int):
            return self.children[step]
        return next((each for each in self.children if each.key and each.key.value == step), None)

    def holder(self, place: Place) -> "tuple[Node, int]":
        """The innermost list or mapping on the way to a place, and how many steps lead to it."""
        inner = self.child(place[0]) if place[1:] else None
        inner = inner and (inner.anchored or inner)
        if not inner or not (inner.children or inner.is_flow):
            return self, 0
        node, depth = inner.holder(place[1:])
        return node, depth + 1


def read_tree(text: str) -> Node:
    next_event: Any = yaml.CBaseLoader(text).get_event
    anchors: dict[str, Node] = {}

    def read(event: Any) -> Node:
        kind, mark = type(event), event.start_mark
        node = Node(mark.index, event.end_mark.index, mark.column)
        if kind is yaml.AliasEvent:
            node.anchored = anchors[event.anchor]
            return node
        if event.anchor:
            anchors[event.anchor] = node
        if kind is yaml.ScalarEvent:
            node.value = event.value
            return node
        children = []
        while type(inner := next_event()) not in _ENDS:
            child = read(inner)
            if kind is yaml.MappingStartEvent:
                key, child = child, read(next_event())
                child.key = key
            children.append(child)
        node.is_flow, node.children = bool(event.flow_style), tuple(children)
        node.end = inner.end_mark.index if node.is_flow else children[-1].end
        return node

    next_event()
    return read(next_event()) if type(next_event()) is yaml.DocumentStartEvent else Node(0, 0)


class Outline:
    """The entries of the list at a place. `node` is None if nothing is there."""

    def __init__(self, text: str, place: Place = (), root: Node | None = None) -> None:
        self.text, self.place, self.root = text, place, root or read_tree(text)
        node: Node | None = self.root
        for step in place:
            node = node and node.child(step)
        self.node, self.is_flow = node, bool(node and node.is_flow)
        self.items: list[Span] = [(each.start, each.end) for each in node.children] if node else []

    @property
    def indent(self) -> int:
        """The column of a block list's dashes."""
        return self.text.index("-", line := self._dash_line(0)) - line

    def line_end(self, index: int) -> int:
        found = _REST_OF_LINE.match(self.text, max(index - 1, 0))
        assert found
        return found.end()

    def span(self, number: int) -> Span:
        """An entry. In a block list: its lines, the comments right above and those inside."""
        if self.is_flow:
            return self.items[number]
        start = self._dash_line(number)
        floor = self._bottom(number - 1) if number else 0
        while start > floor:
            above = self._line_start(start - 1)
            line = self.text[above:start].lstrip()
            if not line.startswith("#") or "yaml-language-server" in line:
                break
            start = above
        return start, self._bottom(number)

    def comments(self, span: Span) -> str:
        """The words of the comments in a span, one to a line."""
        position, end = span
        gaps = []
        scalars = self._scalars
        first, last = (bisect_left(scalars, (index,)) for index in span)
        for start, stop, is_block in scalars[first:last]:
            gaps.append(self.text[position : self.line_end(start + 1) if is_block else start])
            position = stop
        gaps.append(self.text[position:end])
        return "\n".join(re.findall(r"# ?([^\r\n]*)", "\n".join(gaps)))

    @cached_property
    def _scalars(self) -> list[tuple[int, int, bool]]:
        tokens: Iterable[Any] = yaml.scan(self.text, yaml.CBaseLoader)
        return [
            (token.start_mark.index, token.end_mark.index, token.style in ("|", ">"))
            for token in tokens
            if token.id == "<scalar>"
        ]

    def _line_start(self, index: int) -> int:
        return self.text.rfind("\n", 0, index) + 1

    def _dash_line(self, number: int) -> int:
        line = self._line_start(self.items[number][0])
        while line and not self.text[line : self.line_end(line + 1)].lstrip().startswith("-"):
            line = self._line_start(line - 1)
        return line

    def _bottom(self, number: int) -> int:
        inner_comments = re.compile(rf"(?:(?: *\r?\n)* {{{self.indent + 1},}}#[^\n]*\n?)*")
        found = inner_comments.match(self.text, self.line_end(self.items[number][1]))
        assert found
        return found.end()
