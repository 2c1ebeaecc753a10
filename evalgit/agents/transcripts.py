"""What the readers share: a transcript's lines, decoded as far as each reader needs."""

import codecs
import os
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any, Literal, Protocol, TypeVar

import msgspec
from msgspec import Struct

from evalgit.base.errors import EvalgitError
from evalgit.base.files import read_bytes

T = TypeVar("T")
Holds = Callable[[str], bool]  # Whether a folder is in the repository.

MAX_LINE_BYTES = 16 << 20
_BUFFER_BYTES = 1 << 18


class Header(Struct, frozen=True):
    """Whose transcript a file is."""

    source: str
    id: str = ""
    folder: str = ""  # Where the agent was started, if the file says.
    folder_file: str = ""  # Or else the file that does, from the transcript's own folder.
    is_guess: bool = False  # A later line may know better.
    is_side_file: bool = False  # A subagent's, or one with no conversation.
    is_collection: bool = False  # Each line is a whole conversation.


class Event(Struct, frozen=True, omit_defaults=True):
    kind: Literal["person", "agent", "tool", "interruption"]
    text: str = ""  # For a tool, its input.
    tool: str = ""
    rejected: bool = False  # The person refused this tool call.
    correction: bool = False


class Reader(Protocol):
    """Each agent's `transcripts.py`."""

    FOLDER: str  # Where they are, in the user's folder.

    def candidates(self, folder: str, roots: set[str], hold: Holds) -> Iterable[str]:
        """The files that may be those of the worktrees `roots`. A header has the last word."""

    def header(self, raw: bytes) -> Header | None: ...

    def events(self, lines: "Lines") -> Iterator[Event]: ...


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


def folder_named_in(file: str) -> str:
    try:
        return os.fsdecode(read_bytes(file)).strip()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise unreadable(error) from None


def jsonl(files: list[str]) -> list[str]:
    return [file for file in files if file.lower().endswith((".jsonl", ".ndjson"))]


def entries(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise unreadable(error) from None


def walk(top: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise unreadable(error)

    for folder, _, names in os.walk(top, onerror=refuse):
        yield from (os.path.join(folder, name) for name in sorted(names))
