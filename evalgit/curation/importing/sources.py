"""Reading a file to import as text, JSON or YAML."""

import json
import os
from collections.abc import Iterator
from typing import Any

from evalgit.base.errors import EvalgitError
from evalgit.base.files import read_bytes
from evalgit.base.limits import require_small
from evalgit.suite.tables import json_rows, parse_json, text_of
from evalgit.yamlio.document import MOST_BYTES, Document


def extension(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def read_text(path: str) -> str:
    if not os.path.isfile(path):
        raise EvalgitError(f"cannot read {path}: there is no such file")
    try:
        require_small(path, os.path.getsize(path), MOST_BYTES)
        content = read_bytes(path)
    except OSError as error:
        raise EvalgitError(f"cannot read {path}: {error.strerror}") from None
    return text_of(path, content)


def read_data(path: str) -> Any:
    """JSON or YAML as dicts, lists, text and None."""
    text = read_text(path)
    if extension(path) == ".json":
        return parse_json(text, path, 1)
    return Document(path, text.encode()).data


def read_typed(path: str) -> Any:
    """As `read_data`, but with numbers and booleans, for formats in which 1 is not "1"."""
    return parse_typed(read_text(path), path, is_json=extension(path) == ".json")


def parse_typed(text: str, path: str, *, is_json: bool = False) -> Any:
    if not is_json:
        return Document(path, text.encode(), typed=True).data
    parse_json(text, path, 1)  # Its limits and messages.
    try:
        return json.loads(text)
    except ValueError as error:
        raise EvalgitError(f"{path}: {error}") from None


def typed_lines(path: str) -> Iterator[tuple[str, Any]]:
    lines = filter(str.strip, read_text(path).split("\n"))
    for (where, _), line in zip(json_lines(path), lines, strict=True):
        yield where, parse_typed(line, where, is_json=True)


def json_lines(path: str) -> Iterator[tuple[str, Any]]:
    return json_rows(path, read_text(path))


def mapping(value: Any, where: str) -> dict[str, Any]:
    if value is not None and not isinstance(value, dict):
        raise EvalgitError(f"{where}: expected keys with values here, not a list or bare text")
    return value or {}
