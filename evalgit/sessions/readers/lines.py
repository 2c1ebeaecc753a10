"""What the readers share: a transcript's lines, decoded as far as each reader needs."""

import codecs
from collections.abc import Iterator
from datetime import datetime
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from evalgit.base.errors import EvalgitError

T = TypeVar("T")

MAX_LINE_BYTES = 16 << 20
_BUFFER_BYTES = 1 << 18


class Header(Struct, frozen=True):
    """Whose transcript a file is."""

    source: str
    id: str = ""
    folder: str = ""  # Where the agent was started, if the file says.
    is_side_file: bool = False  # A subagent's, or one with no conversation.
    is_collection: bool = False  # Each line is a whole conversation.


class Part(Struct):
    text: str = ""


class Lines:
    """The lines of a file, one in memory at a time."""

    def __init__(self, path: str, start: int = 0) -> None:
        self.path = path
        self._start = start
        self.offset = start  # Of the line last given.
        self.too_long = 0
        self.last_stamp: str | float | None = None  # Kept up to date by the reader.

    def __iter__(self) -> Iterator[bytes]:
        try:
            with open(self.path, "rb", buffering=_BUFFER_BYTES) as file:
                mark = len(codecs.BOM_UTF8) if file.read(3) == codecs.BOM_UTF8 else 0
                end = file.seek(max(mark, self._start))
                while line := file.readline(MAX_LINE_BYTES):
                    if len(line) < MAX_LINE_BYTES or line.endswith(b"\n"):
                        self.offset, end = end, end + len(line)
                        yield line
                        continue
                    self.too_long += 1
                    while line and not line.endswith(b"\n"):
                        line = file.readline(_BUFFER_BYTES)
                    end = file.tell()
        except OSError as error:
            raise unreadable(error) from None

    def last_activity(self) -> float | None:
        if not isinstance(self.last_stamp, str):
            return self.last_stamp
        try:
            return datetime.fromisoformat(self.last_stamp).timestamp()
        except (ValueError, OverflowError):
            return None


def unreadable(error: OSError) -> EvalgitError:
    return EvalgitError(f"cannot read transcripts from {error.filename}: {error.strerror}")


def decode(decoder: "msgspec.json.Decoder[T]", line: bytes) -> T | None:
    """None for a line of another shape, or one that is half written."""
    try:
        return decoder.decode(line)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


def text_of(content: str | list[Part] | None) -> str:
    if isinstance(content, list):
        return "\n".join(part.text for part in content if part.text)
    return content or ""


def input_text(given: Any) -> str:
    """A tool's input, as text."""
    if given is None or isinstance(given, str):
        return given or ""
    return msgspec.json.encode(given).decode()
