"""Answers from a log of Inspect, read without its library."""

import importlib
import json
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

import msgspec
from msgspec import Struct

from evalgit.base.errors import EvalgitError
from evalgit.base.files import decode
from evalgit.base.limits import require_small
from evalgit.base.terminal import excerpt
from evalgit.suite.boards.records import Challenge

T = TypeVar("T")

MOST_BYTES = 128 << 20
_CUT_SHORT = ("max_tokens", "model_length", "content_filter")


class _Part(Struct):
    type: str
    text: str = ""


class _Message(Struct):
    content: str | list[_Part]
    role: str = ""

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "\n".join(part.text for part in self.content if part.type == "text")


class _Choice(Struct):
    message: _Message
    stop_reason: str = "unknown"


class _Output(Struct):
    choices: list[_Choice] = []
    completion: str = ""  # Older logs have only `choices`.
    error: str | None = None


class _Error(Struct):
    message: str


class Logged(Struct):
    """One epoch of one sample."""

    id: str | int
    epoch: int
    input: str | list[_Message]
    output: _Output = msgspec.field(default_factory=_Output)
    error: _Error | None = None

    @property
    def text(self) -> str:
        choices = self.output.choices
        return self.output.completion or (choices[0].message.text if choices else "")

    def fault(self, challenge: Challenge) -> str | None:
        """Why this is no answer to the challenge."""
        if error := self.error.message if self.error else self.output.error:
            return f"Inspect recorded an error: {excerpt(error)}"
        given = [_Message(self.input, "user")] if isinstance(self.input, str) else self.input
        asked = [message.text.split() for message in given if message.role == "user"]
        if asked != [prompt.split() for prompt in challenge.prompts]:
            return "the log answers a different prompt"
        if self.output.choices and (stop := self.output.choices[0].stop_reason) in _CUT_SHORT:
            return f"the answer was cut short ({stop})"
        return None if self.text.strip() else "the answer is empty"


class _Log(Struct):
    eval: dict[str, object]
    samples: list[Logged] | None = None


def read_log(path: str) -> dict[str, dict[int, Logged]]:
    """By sample id, then by epoch."""
    found: dict[str, dict[int, Logged]] = {}
    try:
        for sample in _archived(path) if zipfile.is_zipfile(path) else _plain(path):
            found.setdefault(str(sample.id), {})[sample.epoch] = sample
    except OSError as error:
        raise EvalgitError(f"cannot read {path}: {error.strerror or error}") from None
    except (msgspec.ValidationError, ValueError, zipfile.BadZipFile, RecursionError) as error:
        raise EvalgitError(f"{path} is not a whole Inspect log: {error}") from None
    if not found:
        raise EvalgitError(f"{path} holds no samples; was it written with --no-log-samples?")
    return found


def _plain(path: str) -> list[Logged]:
    with open(path, "rb") as file:
        data = file.read(MOST_BYTES + 1)
    require_small(path, len(data), MOST_BYTES)
    if data.startswith(b"PK"):
        raise zipfile.BadZipFile("the archive is cut short")
    return _parse(decode(data, path), _Log).samples or []


def _archived(path: str) -> Iterator[Logged]:
    with suppress(ImportError):
        importlib.import_module("zipfile_zstd")  # It teaches zipfile what Python 3.14 knows.
    with zipfile.ZipFile(path) as archive:
        # A sample that was run again repeats its name, and the last entry counts.
        for name in dict.fromkeys(archive.namelist()):
            if name.startswith("samples/") and name.endswith(".json"):
                require_small(f"{name} in {path}", archive.getinfo(name).file_size, MOST_BYTES)
                yield _parse(decode(_unpack(archive, name), path), Logged)


def _unpack(archive: zipfile.ZipFile, name: str) -> bytes:
    try:
        return archive.read(name)
    except NotImplementedError:
        raise EvalgitError(
            f"{archive.filename} is compressed with Zstandard: install evalgit with its `inspect` "
            "extra, or make a JSON log with `inspect log convert --to json`"
        ) from None
    except Exception as error:  # Each decompressor has an error class of its own.
        raise zipfile.BadZipFile(f"{name}: {error}") from None


def _parse(text: str, kind: type[T]) -> T:
    """Inspect writes NaN for a missing score, which only the standard parser takes."""
    return msgspec.convert(json.loads(text), kind)
