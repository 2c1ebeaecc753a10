"""Strict checks on JSON: other tools take no code fence around it."""

import re
from typing import Any

from evalgit.curation.importing.candidate import Candidate, as_text

_SCHEMA = "expected_json_schema"
_NO_FENCE = r'\A[-{\["0-9tfn]'  # How JSON starts.
_DRAFT_7 = "http://json-schema.org/draft-07/schema#"
_UNCHECKED_FORMAT = re.compile(r'"format":"(?!(date|email|ipv4|ipv6|uuid)")')


def require_json(candidate: Candidate, schema: Any = None) -> bool:
    """False if the case cannot say so, as when it has a schema already."""
    if schema:
        if not isinstance(schema, dict) or candidate.fields.get(_SCHEMA):
            return False
        if _UNCHECKED_FORMAT.search(as_text(schema)):
            return False
        candidate.fields[_SCHEMA] = {"$schema": _DRAFT_7} | schema
    candidate.fields.setdefault(_SCHEMA, {})
    if _NO_FENCE not in candidate.fields.get("expected_response_matches", ()):
        candidate.add("expected_response_matches", _NO_FENCE)
    return True


def require_json_equal(candidate: Candidate, value: Any) -> bool:
    return require_json(candidate, {"const": value})
