"""The canonical form of a case, and the hashes made from it."""

from hashlib import sha256
from typing import Any

import msgspec

from evalgit.suite.schema import Case

STAMP_KEY = "validated_by_4gate"

_NOT_STAMPED = frozenset({STAMP_KEY, "tags", "notes", "promoted_from"})
_ASKED = frozenset({"prompt", "scenario", "allowed_tools"})
# Listing what is left out means that a new field counts until someone decides otherwise.
_NOT_TESTED = _NOT_STAMPED | {
    *("id", "title", "category", "dimension", "level", "source", "purpose", "eval_method"),
    *("tier", "archive_reason", "gating", "redline", "trials", "min_pass", "scenario_timeout"),
    # These choose settings and files, which the digest covers by their content.
    *("subject", "affected_by", "inputs"),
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
    asked = {key: value for key, value in fields.items() if key in _ASKED} or case.prompts
    for key in _NOT_STAMPED:
        fields.pop(key, None)
    return fingerprint(fields)[:16], fingerprint(tested), fingerprint(asked)
