"""A pydantic-evals dataset, as `Dataset.to_file` writes it."""

from collections.abc import Iterator
from typing import Any

from evalgit.curation.importing.candidate import Candidate, as_list, as_text, literal
from evalgit.curation.importing.json_checks import require_json, require_json_equal
from evalgit.curation.importing.sources import mapping

_MATCHES = "expected_response_matches"
# An evaluator's one bare argument is its first field.
_FIRST_FIELD = {"LLMJudge": "rubric", "MaxDuration": "seconds", "IsInstance": "type_name"}


def is_dataset(data: dict[str, Any]) -> bool:
    cases = as_list(data.get("cases"))
    return any(isinstance(case, dict) and "inputs" in case and "id" not in case for case in cases)


def read_dataset(path: str, data: dict[str, Any]) -> Iterator[Candidate]:
    for number, item in enumerate(as_list(data["cases"]), 1):
        candidate = Candidate(f"{path}, case {number}")
        rest = dict(mapping(item, candidate.where))
        candidate.name = as_text(rest.pop("name", None) or "")
        _ask(candidate, rest.pop("inputs", ""))
        expected = rest.pop("expected_output", None)
        specs = as_list(rest.pop("evaluators", None)) + as_list(data.get("evaluators"))
        for spec in specs:
            name, arguments = _parts(spec)
            if not _carry(candidate, name, arguments, expected):
                candidate.lose("an evaluator was left out", spec)
            elif arguments:
                candidate.lose(f"settings of `{name}`", arguments)
        if expected is not None and "expected" not in as_text(specs).lower():
            candidate.remark("an expected output that no evaluator reads", expected)
        for key, value in (rest | {"report_evaluators": data.get("report_evaluators")}).items():
            if value:
                note = (
                    candidate.remark if key in ("metadata", "report_evaluators") else candidate.lose
                )
                note(f"`{key}`", value)
        yield candidate


def _ask(candidate: Candidate, inputs: Any) -> None:
    if isinstance(inputs, dict) and [type(value) for value in inputs.values()] == [str]:
        ((name, inputs),) = inputs.items()
        candidate.remark("the name of the only input", name)
    candidate.fields["prompt"] = as_text(inputs)
    if not isinstance(inputs, str):
        candidate.lost.append("the inputs are not one text; they were kept as JSON")


def _parts(spec: Any) -> tuple[str, dict[str, Any]]:
    if not (isinstance(spec, dict) and len(spec) == 1):
        return as_text(spec), {}
    ((name, given),) = spec.items()
    arguments = dict(given) if isinstance(given, dict) else {_FIRST_FIELD.get(name, "value"): given}
    arguments.pop("evaluation_name", None)
    return name, arguments


def _carry(candidate: Candidate, name: str, arguments: dict[str, Any], expected: Any) -> bool:
    """It takes from `arguments` what it carries over."""
    if name == "EqualsExpected":
        return expected is None or _equals(candidate, expected)
    if name == "Equals":
        return _equals(candidate, arguments.pop("value", None))
    if name == "Contains":
        return _contains(candidate, arguments, expected)
    if name == "IsInstance":
        return bool(arguments.pop("type_name", None) == "str")  # Every answer is text here.
    if name == "MaxDuration" and isinstance(arguments.get("seconds"), int | float):
        candidate.limit("seconds", arguments.pop("seconds"))
        return True
    if name == "LLMJudge" and isinstance(arguments.get("rubric"), str):
        rubric = arguments.pop("rubric")
        arguments.pop("include_input", None)  # The judge always sees the prompt.
        if arguments.pop("include_expected_output", None) and expected is not None:
            rubric += f"\nThe expected output: {as_text(expected)}"
        candidate.add("assertions", rubric)
        return True
    return False


def _equals(candidate: Candidate, value: Any) -> bool:
    if not isinstance(value, str):
        return require_json_equal(candidate, value)
    candidate.add(_MATCHES, rf"\A{literal(value.strip())}\Z")
    return True


def _contains(candidate: Candidate, arguments: dict[str, Any], expected: Any) -> bool:
    value = arguments.pop("value", None)
    flag = "" if arguments.pop("case_sensitive", True) else "(?i)"
    as_strings = arguments.pop("as_strings", False)
    if isinstance(value, dict) and not as_strings:
        properties = {key: {"const": item} for key, item in value.items()}
        schema = {"type": "object", "required": list(value), "properties": properties}
        return require_json(candidate, schema)
    # In a list or mapping, it looks for an item or a key.
    if not isinstance(value, str) or isinstance(expected, dict | list):
        return False
    candidate.add(_MATCHES, flag + literal(value))
    return True
