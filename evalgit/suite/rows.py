"""A case that is many rows. Each row is a case of its own to the evidence, under `ID@KEY`."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from evalgit.base.terminal import excerpt
from evalgit.suite.entries import Entry
from evalgit.suite.schema import Case
from evalgit.suite.stamps import fingerprint, hashes

_MARK = "@"


class Row(NamedTuple):
    identity: str  # While this stays, it is the same row, wherever it moves and whatever it checks.
    fields: dict[str, Any]  # These replace the case's.


def rows_of(entry: Entry) -> list[Entry]:
    """What has a digest and trials: the rows of a case, or else the case itself."""
    if entry.case.skill is None or entry.row_of:
        return [entry]
    rows = {}
    for identity, fields in _trigger_rows(entry.case):
        case = replace(entry.case, id=entry.case.id + _MARK + fingerprint(identity)[:12], **fields)
        _, tested, asked = hashes(case)
        label = f'"{excerpt(identity, 120)}"'
        # It keeps the stamp and the problems of the whole.
        rows[case.id] = replace(
            entry, case=case, tested=tested, asked=asked, row_of=entry.case.id, label=label
        )
    return list(rows.values()) or [entry]


def with_rows(entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """All that an id can name."""
    return {row.case.id: row for entry in entries.values() for row in rows_of(entry)} | {**entries}


def _trigger_rows(case: Case) -> Iterator[Row]:
    lists = {"should_trigger": case.should_trigger, "should_not_trigger": case.should_not_trigger}
    for name, prompts in lists.items():
        for prompt in prompts or ():
            yield Row(prompt, {**dict.fromkeys(lists), name: [prompt], "prompt": prompt})
