"""Where the entries of a case file, and their comments, stand in its text."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, cast

import yaml

_OPENS = (yaml.MappingStartEvent, yaml.SequenceStartEvent)
_CLOSES = (yaml.MappingEndEvent, yaml.SequenceEndEvent)
_REST_OF_LINE = re.compile(r"[^\n]*\n?")
Span = tuple[int, int]


class Outline:
    """Of a text that is known to parse. It reads events, which cost far less than nodes."""

    def __init__(self, text: str, key: str = "cases") -> None:
        self.text = text
        self._key = key
        self.items: list[Span] = []
        self.root: Any = None  # The first event of the document.
        self.start: Any = None  # The first event of the value that holds the cases.
        self.end = 0  # Where that value ends, or else the document.
        self._next: Callable[[], Any] = yaml.CBaseLoader(text).get_event
        self._next()
        if type(self._next()) is yaml.DocumentStartEvent:
            self._read_root()

    @property
    def is_list(self) -> bool:
        return type(self.start) is yaml.SequenceStartEvent

    @property
    def is_flow(self) -> bool:
        return self.is_list and bool(self.start.flow_style)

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

    def _read_root(self) -> None:
        self.root = self._next()
        if type(self.root) is yaml.SequenceStartEvent:
            self._read_cases(self.root)
        elif type(self.root) is yaml.MappingStartEvent:
            while type(key := self._next()) is not yaml.MappingEndEvent:
                if getattr(key, "value", None) == self._key:
                    self._read_cases(self._next())
                    return
                self.end = self._skip(self._next())

    def _read_cases(self, start: Any) -> None:
        self.start, self.end = start, start.end_mark.index
        if self.is_list:
            while type(event := self._next()) is not yaml.SequenceEndEvent:
                self.items.append((event.start_mark.index, self._skip(event)))
            self.end = cast(Any, event).end_mark.index

    def _skip(self, event: Any) -> int:
        """Pass over one value, and say where its last character ends."""
        flows: list[bool] = []
        last = event
        while True:
            if (kind := type(event)) in _OPENS:
                flows.append(event.flow_style)
            elif kind not in _CLOSES or flows.pop():
                last = event
            if not flows:
                return int(last.end_mark.index)
            event = self._next()
