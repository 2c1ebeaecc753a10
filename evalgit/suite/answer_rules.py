"""Admission rules for exact, JSON, similarity, budget and custom checks."""

from collections.abc import Iterator
from typing import Any

import msgspec

from evalgit.base.terminal import excerpt
from evalgit.suite.fields import Budget, CaseFields

# In a schema, the keys under these are names, not keywords.
HOLD_NAMES = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")


def as_json(written: Any) -> Any:
    """Text, such as a flag's or a dataset's, is JSON that is still to be read."""
    return msgspec.json.decode(written) if isinstance(written, str) else written


def is_function(text: str) -> bool:
    module, _, name = text.partition(":")
    return all(part.isidentifier() for part in f"{module}.{name}".split("."))


def equals_teeth(case: CaseFields) -> Iterator[str]:
    if not (case.expected_response_equals or "").strip():
        yield "`expected_response_equals` is empty"


def json_teeth(case: CaseFields) -> Iterator[str]:
    try:
        as_json(case.expected_json)
    except (msgspec.DecodeError, RecursionError):
        yield f"`expected_json` takes a mapping or JSON, not `{excerpt(case.expected_json)}`"


def schema_teeth(case: CaseFields) -> Iterator[str]:
    try:
        fault = case.schema_path is None and schema_fault(as_json(case.expected_json_schema))
    except (msgspec.DecodeError, RecursionError) as error:
        fault = f"is not JSON: {error}"
    if fault:
        yield f"`expected_json_schema` {fault}"


def schema_fault(schema: Any) -> str | None:
    from difflib import get_close_matches

    from jsonschema import SchemaError

    if not isinstance(schema, dict):
        return "must be a mapping"
    kind = validator_of(schema)
    try:
        kind.check_schema(schema)
    except SchemaError as error:
        return f"is not a JSON Schema: at {error.json_path}, {excerpt(error.message)}"
    known = {*kind.VALIDATORS, *HOLD_NAMES}
    unknown = [key for key in schema if key not in known and not key.startswith("$")]
    for key in unknown:
        # A validator ignores what it does not know, so a typo would drop a rule in silence.
        if near := get_close_matches(key, sorted(known), 1, 0.85):
            return f"has `{key}`, which is no keyword of JSON Schema. Did you mean `{near[0]}`?"
    if unknown and len(unknown) == len(schema):
        return "has no keyword of JSON Schema, so any JSON would pass; try `expected_json`"
    return None


def validator_of(schema: dict[str, Any]) -> Any:
    from jsonschema.validators import Draft202012Validator, validator_for

    is_named = isinstance(schema.get("$schema"), str)
    return validator_for(schema if is_named else {}, Draft202012Validator)


def budget_teeth(case: CaseFields) -> Iterator[str]:
    if case.budget == Budget():
        yield "`budget` needs `seconds`, `tokens`, `cost_usd` or `tool_calls`"


def similar_teeth(case: CaseFields) -> Iterator[str]:
    if case.similar and not case.similar.to.strip():
        yield "`similar.to` is empty"
    if case.similar and case.similar.min == 0:
        yield "`min: 0` passes nearly any answer"


def custom_schema(case: CaseFields) -> Iterator[str]:
    for check in case.check or ():
        code = check.python or check.command or ""
        if (check.python is None) == (check.command is None) or not code.strip():
            yield "a `check` needs one of `python` and `command`"
        elif check.python and (not is_function(code) or ".py:" in code):
            yield "a `check` needs `python: module:function`, such as `Eval.checks:is_polite`"
        elif check.command and check.interpreter:
            yield "in a `check`, `interpreter` goes only with `python`"
        elif "\0" in code:
            yield "a command cannot hold a NUL character; put `\\0` in single quotes"
