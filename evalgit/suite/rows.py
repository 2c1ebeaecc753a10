"""A case that is many rows. Each row is a case of its own to the evidence, under `ID@KEY`."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from evalgit.base.terminal import excerpt
from evalgit.suite.entries import Entry, Row
from evalgit.suite.schema import Case
from evalgit.suite.stamps import fingerprint, hashes

MARK = "@"


def row_id(case_id: str, identity: object) -> str:
    """While its identity stays, it is the same row, wherever it moves and whatever it checks."""
    return case_id + MARK + fingerprint(identity)[:12]


def row_key(name: str) -> str:
    """The part of a row's id that stays when its case is renamed."""
    return name.rpartition(MARK)[2]


def rows_of(entry: Entry) -> list[Entry]:
    """What has a digest and trials: the rows of a case, or else the case itself."""
    case = entry.case
    if entry.row_of or (case.skill is None and not entry.rows):
        return [entry]
    rows = entry.rows or list({row.case.id: row for row in _trigger_rows(case)}.values())
    has_rate = case.is_dataset or case.min_pass_rate is not None
    spare = may_miss(len(rows), case.min_pass_rate) if has_rate else None
    # Each keeps the stamp and the problems of the whole.
    shared = replace(entry, row_of=case.id, may_miss=spare, rows=None)
    return [
        replace(
            shared,
            case=replace(row.case, validated_by_4gate=case.validated_by_4gate),
            tested=row.tested,
            asked=row.asked,
            label=row.label,
        )
        for row in rows
    ] or [entry]


def may_miss(total: int, rate: float | None) -> int:
    """The most rows that need not pass. It divides, as 0.07 * 100 is more than 7 to a computer."""
    rate = rate or 1
    enough = (n for n in range(max(1, int(total * rate)), total + 1) if n / total >= rate)
    return total - next(enough, total)


def with_rows(entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """All that an id can name."""
    return {row.case.id: row for entry in entries.values() for row in rows_of(entry)} | {**entries}


def _trigger_rows(case: Case) -> Iterator[Row]:
    lists = {"should_trigger": case.should_trigger, "should_not_trigger": case.should_not_trigger}
    for name, prompts in lists.items():
        for prompt in prompts or ():
            fields: dict[str, Any] = {**dict.fromkeys(lists), name: [prompt], "prompt": prompt}
            row = replace(case, id=row_id(case.id, prompt), **fields)
            yield Row(row, *hashes(row)[1:], f'"{excerpt(prompt, 120)}"')
