"""Which reader a file needs."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from evalgit.base.errors import EvalgitError
from evalgit.curation.importing.candidate import Candidate, as_list, as_text
from evalgit.curation.importing.plugin_evals import CASE_FILES, read_plugin_evals
from evalgit.curation.importing.promptfoo import Promptfoo, test_of_row
from evalgit.curation.importing.records import from_record, read_skill
from evalgit.curation.importing.sources import extension, json_lines, mapping, read_data
from evalgit.curation.importing.spreadsheet import read_rows
from evalgit.curation.importing.trigger_queries import is_trigger_query, read_trigger_queries


def read_candidates(path: str, root: str = ".", skill: str | None = None) -> list[Candidate]:
    """`root` is the suite's folder. `skill` is the one that trigger queries test."""
    is_plugins = os.path.isdir(path) or os.path.basename(path) in CASE_FILES
    candidates = list(read_plugin_evals(path, root) if is_plugins else _read(path, skill))
    if skill and (is_plugins or not any("skill" in each.fields for each in candidates)):
        raise EvalgitError(f"--skill is for records with `should_trigger`, and {path} has none")
    if not candidates:
        raise EvalgitError(f"{path} holds no cases")
    return candidates


def _read(path: str, skill: str | None) -> Iterator[Candidate]:
    kind = extension(path)
    if kind in (".csv", ".tsv", ".tab", ".txt"):
        return _records(path, read_rows(path), skill)
    if kind in (".jsonl", ".ndjson"):
        return _records(path, json_lines(path), skill)
    if kind not in (".json", ".yaml", ".yml"):
        raise EvalgitError(
            f"{path}: import reads .csv, .tsv, .jsonl, .json and .yaml files; "
            "save a workbook as CSV UTF-8"
        )
    data = read_data(path)
    for key in data if isinstance(data, dict) else ():
        if isinstance(data[key], list) and any(map(is_trigger_query, data[key])):
            return _wrapped_queries(path, data, key, skill)
    if not isinstance(data, dict):
        items = enumerate(as_list(data), 1)
        return _records(path, ((f"{path}, item {number}", item) for number, item in items), skill)
    if "evals" in data:
        return read_skill(path, data)
    if data.keys() & {"tests", "defaultTest", "scenarios"}:
        return Promptfoo(path, data).read()
    raise EvalgitError(f"{path} has neither promptfoo's `tests` nor a skill's `evals`")


def _wrapped_queries(
    path: str, data: dict[str, Any], key: str, skill: str | None
) -> Iterator[Candidate]:
    rest = dict(data)
    items = ((f"{path}, item {number}", item) for number, item in enumerate(rest.pop(key), 1))
    named = rest.pop("skill_name", None) or rest.pop("skill", None)
    for candidate in _records(path, items, skill or (as_text(named) if named else None)):
        for name, value in rest.items():
            note = candidate.remark if isinstance(value, str) else candidate.lose
            note(f"the file's `{name}`", value)
        yield candidate


def _records(
    path: str, records: Iterable[tuple[str, Any]], skill: str | None
) -> Iterator[Candidate]:
    promptfoo = Promptfoo(path, {})
    queries = []
    for where, item in records:
        record = mapping(item, where)
        if "vars" in record or "assert" in record:
            yield from promptfoo.candidates(record, where)
        elif any(name.startswith("__expected") for name in record):
            cells = {name: str(cell or "") for name, cell in record.items()}
            yield from promptfoo.candidates(test_of_row(cells), where)
        elif is_trigger_query(record):
            queries.append((where, record))
        else:
            yield from_record(record, where)
    yield from read_trigger_queries(path, queries, skill) if queries else ()
