"""The canonical form of a case, and the hashes made from it."""

from hashlib import sha256
from typing import Any

import msgspec

from evalgit.suite.roles import CASE_ROLES
from evalgit.suite.schema import Case

STAMP_KEY = "validated_by_4gate"

_NOT_STAMPED = frozenset({STAMP_KEY, "tags", "notes", "promoted_from"})
_NOT_TESTED = {
    name for name, role in CASE_ROLES.items() if role in ("label", "lifecycle", "binding")
}

canonical = msgspec.json.Encoder(order="sorted").encode


def fingerprint(value: object) -> str:
    return sha256(canonical(value)).hexdigest()


def stamp(case: Case) -> str:
    return hashes(case)[0]


def hashes(case: Case) -> tuple[str, str, str]:
    """The stamp; the hash of what the case asks and checks; the hash of what it asks."""
    fields: dict[str, Any] = msgspec.to_builtins(case)
    tested = {key: value for key, value in fields.items() if key not in _NOT_TESTED}
    if case.is_judged and case.affected_by:
        tested["affected_by"] = case.affected_by  # The judge reads the sections that these name.
    asked = {key: value for key, value in fields.items() if CASE_ROLES.get(key, "asked") == "asked"}
    for key in _NOT_STAMPED:
        fields.pop(key, None)
    return fingerprint(fields)[:16], fingerprint(tested), fingerprint(asked or case.prompts)
