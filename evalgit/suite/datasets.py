"""The rows of a dataset: its case, filled in once for each."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec

from evalgit.base.errors import EvalgitError
from evalgit.base.terminal import excerpt, some
from evalgit.suite import layout
from evalgit.suite.case_gates import row_problems
from evalgit.suite.config import Privacy
from evalgit.suite.entries import Problem, Row, Table
from evalgit.suite.filling import Template, Unfit, column_name
from evalgit.suite.privacy import may_be_private, private_field
from evalgit.suite.rows import row_id
from evalgit.suite.schema import Case
from evalgit.suite.stamps import canonical, hashes
from evalgit.suite.tables import json_rows, sheet_rows, text_of

MOST_ROWS = 100_000
_MOST_PROBLEMS = 5

_Records = Iterable[tuple[str, Any]]  # Each with its place.


def inline_table(case: Case) -> Table:
    records = ((f"row {number}", cells) for number, cells in enumerate(case.rows or (), 1))
    return _table(case, lambda _: records, None)  # The case's own gate has read its rows.


def file_table(case: Case, path: str, content: bytes, privacy: Privacy | None) -> Table:
    return _table(case, lambda template: _records(path, content, template.columns), privacy)


def _records(path: str, content: bytes, columns: set[str]) -> _Records:
    text = text_of(path, content)
    if posixpath.splitext(path)[1].lower() == ".jsonl":
        return _with_json_types(path, text)
    wanted = f"name the columns {some([f'`{name}`' for name in sorted(columns)], 8)}"
    rows = sheet_rows(path, text, lambda cells: columns <= set(map(column_name, cells)), wanted)
    return ((place, _tidied(cells, columns)) for place, cells in rows)


def _with_json_types(path: str, text: str) -> _Records:
    """A cell is text, but inside a list or an object a number stays one."""
    lines = filter(str.strip, text.split("\n"))
    for (place, cells), line in zip(json_rows(path, text), lines, strict=True):
        if isinstance(cells, dict) and any(isinstance(c, dict | list) for c in cells.values()):
            cells |= {k: v for k, v in _typed(place, line).items() if isinstance(v, dict | list)}
        yield place, cells


def _typed(place: str, line: str) -> dict[str, Any]:
    try:
        return msgspec.json.decode(line, type=dict[str, Any])
    except msgspec.DecodeError as error:
        raise Unfit(f"{place}: {error}") from None


def _tidied(cells: dict[str, str], columns: set[str]) -> dict[str, str]:
    """A spreadsheet may pad its cells, and leave out the empty ones at the end of a row."""
    absent = dict.fromkeys(sorted(columns.difference(map(column_name, cells))), "")
    return {name: cell.strip() for name, cell in cells.items()} | absent


def _table(case: Case, read: Callable[[Template], _Records], privacy: Privacy | None) -> Table:
    table = Table([], [])
    template = Template(case)
    places: dict[str, str] = {}
    try:
        template.require_usable()
        for number, (place, cells) in enumerate(read(template)):
            if number == MOST_ROWS:
                raise Unfit(f"{place}: a dataset holds at most {MOST_ROWS:,} rows; split it")
            for gate, message in _add(table.rows, places, template, place, cells, privacy):
                table.problems.append(Problem(gate, f"{place}: {message}"))
            if len(table.problems) >= _MOST_PROBLEMS:
                break
    except (EvalgitError, Unfit) as error:
        table.problems.append(Problem("schema", str(error)))
    if not (table.rows or table.problems):
        table.problems.append(Problem("non-vacuous", f"{case.dataset or '`rows`'} has no rows"))
    return table


def _add(
    rows: list[Row],
    places: dict[str, str],
    template: Template,
    place: str,
    cells: Any,
    privacy: Privacy | None,
) -> Iterator[tuple[str, str]]:
    """Add a row if it can be filled in, and give what admission holds against it."""
    if not isinstance(cells, dict):
        yield "schema", "a row must be an object, with a key for each column"
        return
    is_suspect = privacy is not None and may_be_private(canonical(cells).decode(), privacy)
    if privacy is not None and is_suspect and (found := private_field(cells, privacy)):
        allow = f"if it may be published, list it under `privacy.allow` in {layout.CONFIG}"
        yield "privacy", f"a cell holds {found[1]}. Remove it or, {allow}"
        return
    try:
        identity, fields = template.filled(cells)
        name = row_id(template.id, identity)
        case = msgspec.convert(fields | {"id": name}, Case)
    except (Unfit, msgspec.ValidationError) as fault:
        yield getattr(fault, "gate", "schema"), str(fault)
        return
    if name in places:
        yield "duplicate", f"it asks the same as {places[name]}, and would count twice; remove one"
        return
    places[name] = place
    for problem in row_problems(case, template.kinds):
        yield problem.gate, problem.message
    rows.append(Row(case, *hashes(case)[1:], f'"{excerpt(" | ".join(identity), 120)}"'))
