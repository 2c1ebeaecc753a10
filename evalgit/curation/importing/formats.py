"""Which reader a file needs."""

from collections.abc import Iterable, Iterator
from typing import Any

from evalgit.base.errors import EvalgitError
from evalgit.curation.importing.candidate import Candidate, as_list
from evalgit.curation.importing.promptfoo import Promptfoo, test_of_row
from evalgit.curation.importing.records import from_record, read_skill
from evalgit.curation.importing.sources import extension, json_lines, mapping, read_data
from evalgit.curation.importing.spreadsheet import read_rows


def read_candidates(path: str) -> list[Candidate]:
    if not (candidates := list(_read(path))):
        raise EvalgitError(f"{path} holds no cases")
    return candidates


def _read(path: str) -> Iterator[Candidate]:
    kind = extension(path)
    if kind in (".csv", ".tsv", ".tab", ".txt"):
        return _records(path, read_rows(path))
    if kind in (".jsonl", ".ndjson"):
        return _records(path, json_lines(path))
    if kind not in (".json", ".yaml", ".yml"):
        raise EvalgitError(
            f"{path}: import reads .csv, .tsv, .jsonl, .json and .yaml files; "
            "save a workbook as CSV UTF-8"
        )
    data = read_data(path)
    if not isinstance(data, dict):
        items = enumerate(as_list(data), 1)
        return _records(path, ((f"{path}, item {number}", item) for number, item in items))
    if "evals" in data:
        return read_skill(path, data)
    if data.keys() & {"tests", "defaultTest", "scenarios"}:
        return Promptfoo(path, data).read()
    raise EvalgitError(f"{path} has neither promptfoo's `tests` nor a skill's `evals`")


def _records(path: str, records: Iterable[tuple[str, Any]]) -> Iterator[Candidate]:
    promptfoo = Promptfoo(path, {})
    for where, item in records:
        record = mapping(item, where)
        if "vars" in record or "assert" in record:
            yield from promptfoo.candidates(record, where)
        elif any(name.startswith("__expected") for name in record):
            cells = {name: str(cell or "") for name, cell in record.items()}
            yield from promptfoo.candidates(test_of_row(cells), where)
        else:
            yield from_record(record, where)
