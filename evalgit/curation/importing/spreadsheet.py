"""CSV and TSV as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from evalgit.base.errors import EvalgitError
from evalgit.curation.importing.records import field_of
from evalgit.curation.importing.sources import read_text
from evalgit.yamlio.document import MOST_BYTES

MOST_TITLE_ROWS = 20

Row = tuple[int, list[str]]


def names_a_prompt(cells: list[str]) -> bool:
    return any(field_of(cell) == "prompt" or cell.startswith("__expected") for cell in cells)


def read_rows(
    path: str, is_header: Callable[[list[str]], bool] = names_a_prompt
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row under the header, with its place."""
    text = read_text(path)
    declared = re.match(r'"?sep=([^\n"])"?[,;\t]*\n', text, re.IGNORECASE)
    if declared:
        text = text[declared.end() - 1 :]
    separator, start, header = _header(path, text, declared[1] if declared else ",;\t|", is_header)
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
) -> tuple[str, int, list[str]]:
    found = []
    for separator in separators:
        # The wrong separator may trip on quotes; a real fault is met again in the full reading.
        with suppress(EvalgitError):
            for line, cells in islice(_rows(path, text, separator), MOST_TITLE_ROWS + 1):
                if is_header(header := [cell.strip() for cell in cells]):
                    found.append((separator, line, header))
    if not found:
        raise EvalgitError(
            f"{path}: no header row; name one column `prompt` (or `question`, `input`) and "
            "another `expected`, with commas, semicolons or tabs between them"
        )
    # A title such as "Questions" stands alone in its row.
    return min(found, key=lambda header: (sum(map(bool, header[2])) < 2, header[1]))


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
