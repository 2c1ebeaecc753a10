"""Each format of transcript, read as one stream of events."""

from collections.abc import Iterator
from typing import Literal

import msgspec

from evalgit.sessions.readers import chat, claude, codex, gemini
from evalgit.sessions.readers.lines import Header, Lines, decode
from evalgit.sessions.records import Event

_EVENTS = {
    "claude": claude.events,
    "codex": codex.events,
    "gemini": gemini.events,
    "chat": chat.events,
}


class _StreamStart(msgspec.Struct):
    """What a headless agent prints opens so. Transcripts spell it `sessionId`."""

    type: Literal["system", "init"]
    session_id: str
    subtype: str = ""  # Claude Code's.
    model: str = ""  # Gemini CLI's.


_STREAM_START = msgspec.json.Decoder(_StreamStart)


def identify(path: str) -> Header | None:
    """What a file is, from the first line that tells. None if it is no transcript."""
    fallback = None
    for raw in Lines(path):
        found = codex.header(raw) or gemini.header(raw) or claude.header(raw) or chat.header(raw)
        if found:
            return found
        if _starts_a_stream(raw):
            return None
        if claude.is_bookkeeping(raw):
            fallback = Header("claude", is_side_file=True)
    return fallback


def _starts_a_stream(raw: bytes) -> bool:
    start = decode(_STREAM_START, raw)
    return bool(start and (start.subtype if start.type == "system" else start.model))


def events(source: str, lines: Lines) -> Iterator[Event]:
    for event in _EVENTS[source](lines):
        if event.kind in ("tool", "interruption") or event.text.strip():
            yield event
