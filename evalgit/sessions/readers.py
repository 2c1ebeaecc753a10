"""Each format of transcript, read as one stream of events."""

from collections.abc import Iterator
from importlib import import_module
from typing import Literal

import msgspec

from evalgit.agents.transcripts import Event, Header, Lines, Reader, decode
from evalgit.sessions import chat
from evalgit.suite.agent_profiles import PROFILES

READERS: dict[str, Reader] = {
    agent: import_module(f"evalgit.agents.{agent}.transcripts") for agent in PROFILES
}
_HEADERS = [*(reader.header for reader in READERS.values()), chat.header]


class _StreamStart(msgspec.Struct):
    """What a headless agent prints opens so. Transcripts spell it `sessionId`."""

    type: Literal["system", "init"]
    session_id: str
    subtype: str = ""
    model: str = ""


_STREAM_START = msgspec.json.Decoder(_StreamStart)


def identify(path: str) -> Header | None:
    """What a file is, from the first line that tells. None if it is no transcript."""
    fallback: Header | None = None
    for raw in Lines(path):
        for found in filter(None, (header(raw) for header in _HEADERS)):
            if not found.is_guess:
                return found
            fallback = found
        if _starts_a_stream(raw):
            return None
    return fallback


def _starts_a_stream(raw: bytes) -> bool:
    start = decode(_STREAM_START, raw)
    return bool(start and (start.subtype if start.type == "system" else start.model))


def events(source: str, lines: Lines) -> Iterator[Event]:
    for event in (chat.events if source == "chat" else READERS[source].events)(lines):
        if event.kind in ("tool", "interruption") or event.text.strip():
            yield event
