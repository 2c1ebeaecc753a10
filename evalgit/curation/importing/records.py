"""A row or JSON object, whose names say what each value is."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from evalgit.base.errors import EvalgitError
from evalgit.curation.importing.candidate import Candidate, absent, as_list, as_text, literal
from evalgit.curation.importing.sources import mapping
from evalgit.suite.schema import Case

MOST_KEYWORD_WORDS = 6
AGREES = "The answer agrees with this reference answer: "

_SYNONYMS = {
    "prompt": "question questions input query user_input user_message user_prompt prompts",
    "expected": "answer answers expected_answer expected_output expected_response expected_result "
    "output ideal reference reference_answer ground_truth target correct_answer",
    "expected_response_contains": "contains must_contain should_contain keywords keyword",
    "expected_response_excludes": "excludes must_not_contain should_not_contain not_contains",
    "expected_response_matches": "regex matches pattern",
    "assertions": "assertion rubric criteria expectations expected_behavior expected_behaviour",
    "id": "case_id test_id no nr number row index",
    "title": "name description",
    "category": "topic",
    "tags": "tag labels",
    "notes": "note comment comments",
}
_NOT_CARRIED = (
    "validated_by_4gate",
    "promoted_from",
    "skill",
    "should_trigger",
    "should_not_trigger",
)
_FIELDS = {name: field for field, names in _SYNONYMS.items() for name in names.split()} | {
    name: name for name in (*Case.__struct_fields__, "expected") if name not in _NOT_CARRIED
}
_KEYWORDS = ("expected_response_contains", "expected_response_excludes")
_LINES = ("assertions", "expected_response_matches", "expected_trajectory", "forbidden_trajectory")
_LISTS = ("tags", "affected_by", "inputs", "allowed_tools")
_LIKE_A_CHECK = re.compile(r"expect|must|should|forbid|assert|check|require|system")
_SEPARATOR = re.compile(r"[;|\n]|,(?!\d{3})")


@cache
def plain_name(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def field_of(name: str) -> str | None:
    return _FIELDS.get(plain_name(name))


def from_record(record: dict[str, Any], where: str, *, is_row: bool = False) -> Candidate:
    candidate = Candidate(where)
    names: dict[str, str] = {}
    for name, value in record.items():
        value = value.strip() if isinstance(value, str) else value
        if not value or _is_row_number(name, value):
            continue
        if (field := field_of(name)) is None:
            if is_row and not _LIKE_A_CHECK.search(name.lower()):
                candidate.remark(f"the column `{name.strip()}`", value)
            else:
                candidate.lose(f"no field for `{name.strip().lower()}`", value)
        elif names.setdefault(field, name) == name:
            _set(candidate, field, value)
        elif field == "prompt":
            raise EvalgitError(
                f"{where}: both `{names[field]}` and `{name}` could be the prompt; rename one"
            )
        else:
            candidate.lose(f"a second value for `{field}`", value)
    return candidate


def _is_row_number(name: str, value: Any) -> bool:
    return (name in ("#", "column 1") or field_of(name) == "id") and as_text(value).isdigit()


def _set(candidate: Candidate, field: str, value: Any) -> None:
    if field == "id":
        candidate.name = as_text(value)
    elif field == "expected":
        _expect(candidate, value)
    elif field == "prompt" and not isinstance(value, str):
        candidate.fields[field] = as_text(value)
        candidate.lost.append("the prompt is not plain text; it was kept as JSON")
    elif field in (*_KEYWORDS, *_LINES, *_LISTS):
        items = _split(candidate, field, value) if isinstance(value, str) else as_list(value)
        candidate.add(field, *items)
    else:
        candidate.fields[field] = value


def _split(candidate: Candidate, field: str, cell: str) -> list[str]:
    items = cell.split("\n") if field in _LINES else _SEPARATOR.split(cell)
    if field in _KEYWORDS and len(items) > cell.count("\n") + 1:
        candidate.lose("taken as several keywords, but it may be one phrase", cell)
    return [item.strip() for item in items if item.strip()]


def _expect(candidate: Candidate, answer: Any) -> None:
    if isinstance(answer, list) and len(answer) == 1:
        answer = answer[0]
    if not isinstance(answer, str):
        candidate.lose("the expected answer is not one text", answer)
    elif len(answer.split()) > MOST_KEYWORD_WORDS:
        candidate.add("assertions", AGREES + answer)
        candidate.lost.append("the expected answer is too long for a keyword; a judge compares it")
    elif re.fullmatch(r"[A-Za-z]{1,3}|[\d.,]+", answer):
        # As keywords, "no" would be found in "know", and 4 in 14 or 4.5.
        whole = rf"(?i)(?<!\w|\d[.,]){literal(answer)}(?!\w|[.,]\d)"
        candidate.add("expected_response_matches", whole)
        candidate.sharpen(*_as_a_label(answer))
    else:
        candidate.add("expected_response_contains", answer)
        candidate.sharpen(*_as_a_label(answer))


def _as_a_label(answer: str) -> list[str]:
    """`spam` is not the answer in "not spam", "spam-free" or "spammer"."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_ -]*", answer):
        return []
    label = r"[\s*_`]+".join(answer.split())
    negated = rf"(?:(?<![a-z])(?:not|non|no|never)|n['’]t)[\s*_`\"'-]+(?:an? )?{label}(?![a-z])"
    whole = rf"(?<![a-z0-9]|[a-z0-9][_-]){label}(?![_-]?[a-z0-9])"
    return [f"(?i){whole}", f"(?i){absent(negated)}"]


def is_skill_eval(record: dict[str, Any]) -> bool:
    claims = as_list(record.get("expectations")) + as_list(record.get("assertions"))
    return any(isinstance(claim, dict) for claim in claims)


def read_skill(path: str, data: dict[str, Any]) -> Iterator[Candidate]:
    """A skill's evals.json."""
    for number, item in enumerate(as_list(data["evals"]), 1):
        where = f"{path}, eval {number}"
        candidate = from_skill_eval(mapping(item, where), where)
        if name := data.get("skill_name"):
            candidate.add("tags", as_text(name))
        yield candidate


def from_skill_eval(record: dict[str, Any], where: str) -> Candidate:
    rest = dict(record)
    claims = as_list(rest.pop("expectations", None)) + as_list(rest.pop("assertions", None))
    success = rest.pop("expected_output", None)
    candidate = from_record(rest, where)
    for claim in claims:
        said = claim.keys() - {"id", "name"} if isinstance(claim, dict) else None
        if isinstance(claim, str):
            candidate.add("assertions", claim)
        elif said in ({"text"}, {"description"}):
            candidate.add(
                "assertions", as_text(claim.get("text") or claim.get("description") or "")
            )
        else:
            candidate.lose("an expectation that is not a sentence", claim)
    # It describes success for people; the expectations are what is graded.
    if success and claims:
        candidate.fields["purpose"] = as_text(success)
    elif success:
        candidate.add("assertions", f"The result fits this description: {as_text(success)}")
    return candidate
