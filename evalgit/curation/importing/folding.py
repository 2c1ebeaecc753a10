"""Many candidates with the same checks, as one dataset."""

from collections import defaultdict
from hashlib import sha256
from typing import Any

from evalgit.curation.importing.candidate import as_text

FEWEST_ROWS = 20
ROW_ID = "imported_as"  # The id that the row would have alone, by which a later import knows it.

_PER_ROW = ("prompt", "expected_response_contains", "expected_response_excludes", "assertions")
_LABELS = ("title", "notes", "purpose")

Case = dict[str, Any]


def datasets_of(cases: list[Case]) -> list[Case]:
    groups: dict[str, dict[str, Case]] = defaultdict(dict)
    for case in cases:
        shared = _shared(case)
        # In a dataset, `{{` outside a cell would name a column.
        is_plain = "prompt" in case and "tier" not in case and not case.get("redline")
        if is_plain and "{{" not in as_text(shared) and _has_plain_vars(case):
            key = as_text([sorted(shared.items()), [name in case for name in _PER_ROW]])
            groups[key].setdefault(" ".join(case["prompt"].split()), case)
    return [_dataset([*group.values()]) for group in groups.values() if len(group) >= FEWEST_ROWS]


def _shared(case: Case) -> Case:
    return {key: case[key] for key in case if key not in ("id", "vars", *_PER_ROW, *_LABELS)}


def _has_plain_vars(case: Case) -> bool:
    """A row's cells reach a `check` as its `vars`, and as text."""
    return all(
        isinstance(value, str) and name.islower() and name.isidentifier()
        for name, value in case.get("vars", {}).items()
    ) and not any(name.startswith(("row_", ROW_ID)) for name in case.get("vars", ()))


def _dataset(cases: list[Case]) -> Case:
    first = cases[0]
    fields = _shared(first)
    columns = []
    for name in (*_PER_ROW, *_LABELS):
        is_same = all(case.get(name) == first.get(name) for case in cases)
        if not is_same or "{{" in as_text(first.get(name, "")):
            columns.append(name)
            fields |= {name: f"{{{{row_{name}}}}}"} if name in _PER_ROW else {}
        elif name in first:
            fields[name] = first[name]
    rows = [
        {ROW_ID: case["id"]}
        | {f"row_{name}": case[name] for name in columns if name in case}
        | case.get("vars", {})
        for case in cases
    ]
    digest = sha256(as_text(sorted(case["id"] for case in cases)).encode()).hexdigest()
    return {"id": f"dataset-{digest[:12]}", **fields, "rows": rows}
