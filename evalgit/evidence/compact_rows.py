"""The trials of a dataset as a report holds them: what they have in common is written once."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from evalgit.evidence.answers import Usage
from evalgit.evidence.results import Result
from evalgit.suite.rows import MARK, row_key

# A row's digest is cut to this, as a report holds thousands.
ROW_DIGEST = 24

_OWN = ("digest", "trial", "tested", "duration_ms", "usage", "used")


class RowTrial(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    names: str  # The row's key, `digest`, `trial` and `tested`, with a space between.
    duration_ms: int | float
    input_tokens: int | None = None
    output_tokens: int = 0
    cost_usd: float | None = None


class RowGroup(Struct, frozen=True):
    shared: dict[str, Any]  # The other fields of each result, with the dataset's own id.
    trials: list[RowTrial]


def group_rows(results: Iterable[Result]) -> tuple[list[Result], list[RowGroup]]:
    """The results in the order that a reader will have them, and the groups that the last make."""
    plain = []
    grouped: dict[object, list[Result]] = {}
    for each in results:
        if len(each.digest) == ROW_DIGEST and MARK in each.id:
            grouped.setdefault(tuple(_shared(each).items()), []).append(each)
        else:
            plain.append(each)
    groups = []
    for alike in grouped.values():
        shared = {name: value for name, value in _shared(alike[0]).items() if value is not None}
        groups.append(RowGroup(shared, list(map(_trial, alike))))
        plain += alike
    return plain, groups


def _shared(result: Result) -> dict[str, Any]:
    fields = msgspec.structs.asdict(result)
    for name in _OWN:
        del fields[name]
    return fields | {"id": result.id.rpartition(MARK)[0]}


def _trial(result: Result) -> RowTrial:
    names = f"{row_key(result.id)} {result.digest} {result.trial} {result.tested}"
    usage = result.usage
    paid = (usage.input_tokens, usage.output_tokens, usage.cost_usd) if usage else ()
    return RowTrial(names, result.duration_ms, *paid)


def spelled_out(groups: list[RowGroup]) -> Iterator[Result]:
    """Each trial as a result. It raises ValueError if a group is malformed."""
    for group in groups:
        blank = {"digest": "", "trial": "", "duration_ms": 0}
        shared = msgspec.convert(group.shared | blank, Result)
        for each in group.trials:
            key, digest, trial, tested = each.names.split(" ")
            tokens = each.input_tokens
            yield msgspec.structs.replace(
                shared,
                id=shared.id + MARK + key,
                digest=digest,
                trial=trial,
                tested=tested,
                duration_ms=each.duration_ms,
                usage=None if tokens is None else Usage(tokens, each.output_tokens, each.cost_usd),
            )


def group_lines(group: RowGroup) -> bytes:
    """One trial to a line."""
    trials = b",\n".join(map(msgspec.json.encode, group.trials))
    return b'{"shared":%s,"trials":[\n%s]}' % (msgspec.json.encode(group.shared), trials)
