"""DeepEval's goldens. They name no metric, so each field gets the check that it exists for."""

from typing import Any

from evalgit.curation.importing.candidate import Candidate, as_list, as_text
from evalgit.curation.importing.records import AGREES, plain_name
from evalgit.curation.importing.sources import parse_typed

_MARKS = {"actual_output", "retrieval_context", "expected_tools", "tools_called", "source_file"}
_NOT_CHECKED = _MARKS - {"expected_tools"} | {
    *("additional_metadata", "custom_column_key_values", "token_cost", "multimodal"),
    *("input_token_count", "output_token_count", "id"),
}


def is_golden(record: dict[str, Any]) -> bool:
    names = set(map(plain_name, record))
    return bool("input" in names and names & _MARKS) or {"scenario", "expected_outcome"} <= names


def from_golden(record: dict[str, Any], where: str) -> Candidate:
    candidate = Candidate(where)
    for key, value in record.items():
        name = plain_name(key)
        if not value or (name, value) == ("multimodal", "false"):
            continue
        if name == "name":
            candidate.name = as_text(value)
        elif name in ("input", "comments"):
            candidate.fields["prompt" if name == "input" else "notes"] = as_text(value)
        elif name == "expected_output":
            candidate.add("assertions", AGREES + as_text(value))
        elif name == "context":
            facts = "\n".join(map(as_text, as_list(value)))
            candidate.add("assertions", f"The answer contradicts none of these facts:\n{facts}")
        elif name == "expected_tools":
            _expect_tools(candidate, value)
        else:
            (candidate.remark if name in _NOT_CHECKED else candidate.lose)(f"`{name}`", value)
    return candidate


def _expect_tools(candidate: Candidate, tools: Any) -> None:
    """By name and in any order, as its tool correctness metric does by default."""
    if isinstance(tools, str) and tools.startswith("["):  # A cell of a CSV file.
        tools = parse_typed(tools, candidate.where, is_json=True)
    for tool in as_list(tools):
        if not (isinstance(tool, dict) and isinstance(tool.get("name"), str)):
            candidate.lose("an expected tool with no name", tool)
            continue
        candidate.add("expected_trajectory", tool["name"])
        candidate.fields["trajectory_match"] = "any_order"
        if rest := {
            key: item for key, item in tool.items() if item and key not in ("name", "type")
        }:
            candidate.remark(f"the details of `{tool['name']}`", rest)
