"""Codex's rollout files."""

import shlex
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from evalgit.agents.transcripts import (
    Event,
    Header,
    Holds,
    Lines,
    Part,
    decode,
    entries,
    input_text,
    jsonl,
    text_of,
    walk,
)

FOLDER = "sessions"


class _Item(Struct):
    type: str = ""
    content: str | list[Part] | None = None
    command: str | list[str] = ""
    changes: Any = None
    tool: str = ""
    arguments: Any = None
    status: str | None = None


class _Payload(Struct):
    type: str = ""
    id: str | None = None
    cwd: str = ""
    source: Any = None
    item: _Item | None = None
    reason: str | None = None
    message: str = ""
    name: str = ""
    arguments: Any = None
    input: Any = None


class _Line(Struct):
    type: str
    payload: _Payload
    timestamp: str | None = None


_LINE = msgspec.json.Decoder(_Line)


def candidates(folder: str, roots: set[str], hold: Holds) -> Iterator[str]:
    if entries(folder):
        yield from jsonl(list(walk(folder)))


def header(raw: bytes) -> Header | None:
    line = decode(_LINE, raw)
    if line is None or line.type != "session_meta":
        return None
    meta = line.payload
    is_subagent = isinstance(meta.source, dict) and "subagent" in meta.source
    return Header("codex", meta.id or "", meta.cwd, is_side_file=is_subagent)


def events(lines: Lines) -> Iterator[Event]:
    # Older versions write messages and calls instead of items. The first prompt tells which.
    style = ""
    for raw in lines:
        if b'_call_output"' in raw[:200] or (line := decode(_LINE, raw)) is None:
            continue
        payload = line.payload
        if not style and payload.type == "user_message":
            style = "messages"
        elif not style and payload.item and payload.item.type == "UserMessage":
            style = "items"
        if payload.type == "turn_aborted":
            event = Event("interruption") if payload.reason == "interrupted" else None
        elif style == "messages":
            event = _from_message(payload)
        else:
            event = _from_item(payload.item) if payload.type == "item_completed" else None
        if event:
            lines.last_stamp = line.timestamp or lines.last_stamp
            yield event


def _from_item(item: _Item | None) -> Event | None:
    if item is None:
        return None
    rejected = item.status == "declined"
    match item.type:
        case "UserMessage":
            return Event("person", text_of(item.content))
        case "AgentMessage":
            return Event("agent", text_of(item.content))
        case "CommandExecution":
            command = item.command if isinstance(item.command, str) else shlex.join(item.command)
            return Event("tool", command, "shell", rejected)
        case "FileChange":
            return Event("tool", input_text(item.changes), "apply_patch", rejected)
        case "McpToolCall":
            return Event("tool", input_text(item.arguments), item.tool, rejected)
    return None


def _from_message(payload: _Payload) -> Event | None:
    match payload.type:
        case "user_message":
            return Event("person", payload.message)
        case "agent_message":
            return Event("agent", payload.message)
        case "function_call" | "custom_tool_call":
            return Event("tool", input_text(payload.arguments or payload.input), payload.name)
    return None
