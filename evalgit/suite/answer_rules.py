"""Admission rules for exact, JSON, similarity, budget and custom checks."""

from collections.abc import Iterator
from typing import Any

import msgspec

from evalgit.base.terminal import excerpt
from evalgit.suite.fields import Budget, CaseFields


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
    from evalgit.suite.answer_schemas import schema_fault

    try:
        fault = case.schema_path is None and schema_fault(as_json(case.expected_json_schema))
    except (msgspec.DecodeError, RecursionError) as error:
        fault = f"is not JSON: {error}"
    if fault:
        yield f"`expected_json_schema` {fault}"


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
