"""Reading a roster. Keys that a board does not use are ignored."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from evalgit.base.errors import EvalgitError
from evalgit.base.files import decode
from evalgit.suite.boards.document import BoardDocument
from evalgit.suite.boards.records import Adjacent, Boundary, Role, Roster, Scope
from evalgit.yamlio.document import MOST_BYTES

_MAPPINGS = {(Roster, "boundaries"): Boundary, (Roster, "roles"): Role}
_LISTS = {(Role, "scoped_boundaries"): Scope, (Role, "adjacents"): Adjacent}


def parse_roster(path: str, content: bytes) -> Roster:
    document = BoardDocument(path, _as_yaml(path, content))
    roster = document.build(_used(document.data or {}, Roster), Roster)
    if not roster.roles:
        raise EvalgitError(f"{path}: a roster needs `roles`")
    for fault in _faults(roster):
        raise EvalgitError(f"{path}: {fault}")
    return replace(
        roster,
        role_order=list(dict.fromkeys([*roster.role_order, *roster.roles])),
        boundary_order=list(dict.fromkeys([*roster.boundary_order, *roster.boundaries])),
    )


def _as_yaml(path: str, content: bytes) -> bytes:
    """JSON is YAML, except for the surrogate pairs in which it spells an emoji."""
    if not path.lower().endswith(".json") or b"\\ud" not in content.lower():
        return content
    if len(content) > MOST_BYTES:
        return content
    try:
        return msgspec.json.format(msgspec.json.encode(msgspec.json.decode(decode(content, path))))
    except (msgspec.DecodeError, RecursionError) as error:
        raise EvalgitError(f"{path}: not valid JSON: {error}") from None


def _used(value: Any, kind: Any) -> Any:
    if not isinstance(value, dict):
        return value
    used = {}
    for key in kind.__struct_fields__:
        item = value.get(key)
        if (inner := _MAPPINGS.get((kind, key))) and isinstance(item, dict):
            item = {name: _used(each or {}, inner) for name, each in item.items()}
        elif (listed := _LISTS.get((kind, key))) and isinstance(item, list):
            item = [_used(each, listed) for each in item]
        if item is not None:
            used[key] = item
    return used


def _faults(roster: Roster) -> Iterator[str]:
    for name in roster.role_order:
        if name not in roster.roles:
            yield f"`role_order` names `{name}`, which is not in `roles`"
    for name in roster.boundary_order:
        if name not in roster.boundaries:
            yield f"`boundary_order` names `{name}`, which is not in `boundaries`"
    for name, boundary in roster.boundaries.items():
        if boundary.owner not in roster.roles:
            yield f"the owner of `{name}`, `{boundary.owner}`, is not in `roles`"
    for name, role in roster.roles.items():
        held = set()
        for each in [*role.boundaries, *(scope.name for scope in role.scoped_boundaries)]:
            if each not in roster.boundaries:
                yield f"the role `{name}` names `{each}`, which is not in `boundaries`"
            elif each in held or roster.boundaries[each].owner == name:
                yield f"the role `{name}` may own, defer or scope `{each}`, but only one, once"
            held.add(each)
        for adjacent in role.adjacents:
            if adjacent.role not in roster.roles:
                yield f"the role `{name}` is adjacent to `{adjacent.role}`, which is not in `roles`"
