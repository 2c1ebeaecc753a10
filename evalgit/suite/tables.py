"""Rows as people save them: CSV, TSV and JSONL."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from evalgit.base.errors import EvalgitError
from evalgit.base.files import decode
from evalgit.base.limits import require_small
from evalgit.yamlio.document import MOST_BYTES, MOST_DEPTH

MOST_TITLE_ROWS = 20

Row = tuple[int, list[str]]


def text_of(path: str, content: bytes) -> str:
    require_small(path, len(content), MOST_BYTES)
    if b"\0" in content:
        raise EvalgitError(f"{path}: NUL bytes, so this is not UTF-8 text; save it as UTF-8")
    return re.sub(r"\r+\n|\r", "\n", decode(content, path))


def sheet_rows(
    path: str, text: str, is_header: Callable[[list[str]], bool], wanted: str
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row under the header, with its place. `wanted` says what a header needs."""
    declared = re.match(r'"?sep=([^\n"])"?[,;\t]*\n', text, re.IGNORECASE)
    if declared:
        text = text[declared.end() - 1 :]
    if not (found := _header(path, text, declared[1] if declared else ",;\t|", is_header)):
        raise EvalgitError(
            f"{path}: no header row; {wanted}, with commas, semicolons or tabs between them"
        )
    separator, start, header = found
    names = [name or f"column {number}" for number, name in enumerate(header, 1)]
    if len(set(names)) < len(names):
        raise EvalgitError(f"{path}:{start}: two columns have the same name; rename one")
    for line, cells in _rows(path, text, separator):
        if line <= start or [cell.strip() for cell in cells] == header:
            continue
        if any(map(str.strip, cells[len(names) :])):
            raise EvalgitError(
                f"{path}:{line}: this row has {len(cells)} cells but the header has {len(names)}; "
                f"put text that holds {separator!r} in double quotes"
            )
        yield f"{path}:{line}", dict(zip(names, cells, strict=False))


def _header(
    path: str, text: str, separators: str, is_header: Callable[[list[str]], bool]
) -> tuple[str, int, list[str]] | None:
    found = []
    for separator in separators:
        # The wrong separator may trip on quotes; a real fault is met again in the full reading.
        with suppress(EvalgitError):
            for line, cells in islice(_rows(path, text, separator), MOST_TITLE_ROWS + 1):
                if is_header(header := [cell.strip() for cell in cells]):
                    found.append((separator, line, header))
    # A title such as "Questions" stands alone in its row.
    return min(found, key=lambda header: (sum(map(bool, header[2])) < 2, header[1]), default=None)


def _rows(path: str, text: str, separator: str) -> Iterator[Row]:
    csv.field_size_limit(MOST_BYTES)
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise EvalgitError(
            f"{path}:{line}: a double quote is unclosed or misplaced ({error}); "
            'inside a quoted cell, write it as ""'
        ) from None


def json_rows(path: str, text: str) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield f"{path}:{number}", parse_json(line, path, number)


def parse_json(text: str, path: str, line: int) -> Any:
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
