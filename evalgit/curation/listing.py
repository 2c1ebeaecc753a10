"""Finding cases, and what may be shown of a private one."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from evalgit.base.errors import EvalgitError
from evalgit.base.terminal import suggestion
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.suite.breakdown import FACETS, labels, origin
from evalgit.suite.entries import Entry
from evalgit.suite.loading import Suite, load_suite
from evalgit.suite.schema import Case, full_dimension

# An allowlist, so that a new field stays hidden until someone decides otherwise.
_SHOWN = ("id", "category", "dimension", "level", "tier", "gating", "redline", "trials", "min_pass")


def whole_suite(repo: Repository) -> Suite:
    return load_suite(Snapshot.of_worktree(repo), private=True)


def find(suite: Suite, ids: Iterable[str]) -> list[Entry]:
    wanted = list(dict.fromkeys(ids))
    for name in wanted:
        if name not in suite.entries:
            raise EvalgitError(f"no case has the id `{name}`.{suggestion(name, suite.entries)}")
    return [suite.entries[name] for name in wanted]


def project(entry: Entry, *, reveal: bool) -> Entry:
    if reveal or not entry.private:
        return entry
    case, kind = entry.case, origin(entry.case)
    # A source with no `kind:` in front is free text.
    source = case.source and (kind if kind.replace("-", "_").isidentifier() else "other")
    shown = {field: getattr(case, field) for field in _SHOWN}
    return replace(entry, case=Case(**shown, source=source, eval_method=case.method))


def select(
    entries: Iterable[Entry], facets: Mapping[str, Collection[str]], tags: Collection[str] = ()
) -> list[Entry]:
    """The cases that have one of the given labels in each facet, and one of the tags."""
    chosen = [entry for entry in entries if not tags or set(tags) & set(entry.case.tags or ())]
    for facet, names in facets.items():
        spell = full_dimension if facet == "dimension" else str.lower
        if wanted := set(map(spell, names)):
            chosen = [entry for entry in chosen if FACETS[facet](entry.case).lower() in wanted]
    return chosen


def row(entry: Entry) -> dict[str, Any]:
    case = entry.case
    return {"id": case.id, **_place(entry), **labels(case), "title": case.title}


def detail(entry: Entry, *, reveal: bool) -> dict[str, Any]:
    return {
        **_place(entry),
        "stamped": entry.is_stamped,
        "withheld": entry.private and not reveal,
        "case": msgspec.to_builtins(project(entry, reveal=reveal).case),
    }


def _place(entry: Entry) -> dict[str, Any]:
    return {"file": entry.path, "line": entry.line, "private": entry.private}
