"""Records of `{query, should_trigger}`, as one trigger set for each skill."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from evalgit.base.errors import EvalgitError
from evalgit.base.terminal import excerpt
from evalgit.curation.importing.candidate import Candidate, as_text
from evalgit.curation.importing.records import field_of, plain_name
from evalgit.suite.guidance import SKILL_FILE

_LIST_OF = dict.fromkeys(("true", "yes", "1"), "should_trigger")
_LIST_OF |= dict.fromkeys(("false", "no", "0"), "should_not_trigger")


def is_trigger_query(record: Any) -> bool:
    return isinstance(record, dict) and "should_trigger" in map(plain_name, record)


def read_trigger_queries(
    path: str, records: Iterable[tuple[str, dict[str, Any]]], skill: str | None
) -> Iterator[Candidate]:
    sets: dict[str, Candidate] = {}
    skill = skill or _skill_around(path)
    for where, record in records:
        rest = {plain_name(key) or key: value for key, value in record.items() if value}
        listed = _LIST_OF.get(as_text(rest.pop("should_trigger", "")).strip().lower())
        prompt = rest.pop(next((key for key in rest if field_of(key) == "prompt"), ""), None)
        name = as_text(rest.pop("skill", None) or rest.pop("skill_name", None) or skill or "")
        if not listed or not isinstance(prompt, str):
            raise EvalgitError(
                f"{where}: it needs a `query`, and true or false as `should_trigger`"
            )
        if not name:
            raise EvalgitError(f"{path} does not say which skill it tests; name it with --skill")
        if name not in sets:
            sets[name] = Candidate(path)
            sets[name].name, sets[name].fields["skill"] = f"{name} triggers", name
        sets[name].add(listed, prompt)
        for key, value in rest.items():
            what = f'`{key}` of "{excerpt(prompt)}"'
            if field_of(key) in ("id", "title", "category", "tags", "notes"):
                sets[name].remark(what, value)
            else:
                sets[name].lose(f"no field for {what}", value)
    for candidate in sets.values():
        for listed in set(_LIST_OF.values()) & candidate.fields.keys():
            candidate.fields[listed] = list(dict.fromkeys(candidate.fields[listed]))
        yield candidate


def _skill_around(path: str) -> str | None:
    folders = Path(os.path.abspath(path)).parents
    return next((folder.name for folder in folders if (folder / SKILL_FILE).is_file()), None)
