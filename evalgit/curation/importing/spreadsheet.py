"""Spreadsheets of cases to import."""

from collections.abc import Callable, Iterator

from evalgit.base.errors import EvalgitError
from evalgit.curation.importing.records import field_of
from evalgit.curation.importing.sources import extension, read_text
from evalgit.curation.importing.workbook import read_sheets
from evalgit.suite.tables import sheet_rows


def names_a_prompt(cells: list[str]) -> bool:
    return any(field_of(cell) == "prompt" or cell.startswith("__expected") for cell in cells)


def read_rows(
    path: str, is_header: Callable[[list[str]], bool] = names_a_prompt
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row under the header, with its place."""
    wanted = "name one column `prompt` (or `question`, `input`) and another `expected`"
    if extension(path) != ".xlsx":
        yield from sheet_rows(path, read_text(path), is_header, wanted)
        return
    rows: list[tuple[str, dict[str, str]]] = []
    skipped = []
    for name, text in read_sheets(path).items():
        try:
            rows += sheet_rows(f"{path}, sheet {name}", text, is_header, wanted)
        except EvalgitError as error:
            if "no header row" not in str(error):
                raise
            skipped.append(name)
    if skipped and not rows:
        raise EvalgitError(f"{path}: no sheet has a header row; {wanted}")
    if skipped:  # Like any further column, it ends up in a note.
        rows[0][1]["sheets with no header row"] = ", ".join(skipped)
    yield from rows
