"""Reading a file to import as text, JSON or YAML."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any

from evalgit.base.errors import EvalgitError
from evalgit.base.files import decode, read_bytes
from evalgit.base.limits import require_small
from evalgit.yamlio.document import MOST_BYTES, MOST_DEPTH, Document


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
    if b"\0" in content:
        raise EvalgitError(f"{path}: NUL bytes, so this is not UTF-8 text; save it as UTF-8")
    return re.sub(r"\r+\n|\r", "\n", decode(content, path))


def read_data(path: str) -> Any:
    """JSON or YAML as dicts, lists, text and None."""
    text = read_text(path)
    if extension(path) == ".json":
        return _parse_json(text, path, 1)
    return Document(path, text.encode()).data


def json_lines(path: str) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            yield f"{path}:{number}", _parse_json(line, path, number)


def mapping(value: Any, where: str) -> dict[str, Any]:
    if value is not None and not isinstance(value, dict):
        raise EvalgitError(f"{where}: expected keys with values here, not a list or bare text")
    return value or {}


def _parse_json(text: str, path: str, line: int) -> Any:
    try:
        # Numbers stay as typed: 3.10 is not 3.1.
        value = json.loads(
            text, parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=_unique
        )
        return _plain(value, 0)
    except json.JSONDecodeError as error:
        cause = f"{line + error.lineno - 1}: not valid JSON: {error.msg}"
    except RecursionError:
        cause = f"{line}: this is nested deeper than the limit of {MOST_DEPTH} levels"
    except UnicodeEncodeError:
        cause = f"{line}: a \\u escape spells only half of a character"
    except KeyError as error:
        cause = f"{line}: the key {error} is repeated; merge the two or remove one"
    raise EvalgitError(f"{path}:{cause}")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = {}
    for key, value in pairs:
        if key in found:
            raise KeyError(key)
        found[key] = value
    return found


def _plain(value: Any, depth: int) -> Any:
    if depth > MOST_DEPTH:
        raise RecursionError
    if isinstance(value, dict):
        return {_plain(key, depth): _plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item, depth + 1) for item in value]
    if isinstance(value, str):
        value.encode()
    return str(value).lower() if isinstance(value, bool) else value
