"""Plain chat messages from any app: one `{"role", "content"}` object on each line."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from evalgit.sessions.readers.lines import Header, Lines, decode, input_text
from evalgit.sessions.records import Event

_PERSON = ("user", "human")
_AGENT = ("assistant", "ai", "model")


class _Block(Struct):
    type: str = "text"
    text: str = ""
    name: str = ""
    input: Any = None


class _Function(Struct):
    name: str = ""
    arguments: Any = None


class _Call(Struct):
    function: _Function | None = None


class _Message(Struct):
    role: str
    content: str | list[_Block] | None = None
    tool_calls: list[_Call] | None = None
    timestamp: str | float | None = None


_MESSAGE = msgspec.json.Decoder(_Message)


def header(raw: bytes) -> Header | None:
    message = decode(_MESSAGE, raw)
    if message and message.content and message.role.lower() in _PERSON + _AGENT:
        return Header("chat")
    return None


def events(lines: Lines) -> Iterator[Event]:
    for raw in lines:
        message = decode(_MESSAGE, raw)
        if message is None or (role := message.role.lower()) not in _PERSON + _AGENT:
            continue
        lines.last_stamp = message.timestamp or lines.last_stamp
        content = message.content or []
        blocks = [_Block(text=content)] if isinstance(content, str) else content
        text = "\n".join(block.text for block in blocks if block.text)
        yield Event("person" if role in _PERSON else "agent", text)
        for block in blocks:
            if block.type == "tool_use":
                yield Event("tool", input_text(block.input), block.name)
        for call in message.tool_calls or ():
            if call.function:
                yield Event("tool", input_text(call.function.arguments), call.function.name)
