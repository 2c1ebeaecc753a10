"""Spreadsheets of cases to import."""

from collections.abc import Callable, Iterator

from evalgit.curation.importing.records import field_of
from evalgit.curation.importing.sources import read_text
from evalgit.suite.tables import sheet_rows


def names_a_prompt(cells: list[str]) -> bool:
    return any(field_of(cell) == "prompt" or cell.startswith("__expected") for cell in cells)


def read_rows(
    path: str, is_header: Callable[[list[str]], bool] = names_a_prompt
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row under the header, with its place."""
    wanted = "name one column `prompt` (or `question`, `input`) and another `expected`"
    return sheet_rows(path, read_text(path), is_header, wanted)
