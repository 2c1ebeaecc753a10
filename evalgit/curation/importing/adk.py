"""An evalset of Google's Agent Development Kit, under the criteria of its test_config.json."""

import json
import os
import shlex
from collections.abc import Iterator
from typing import Any

from evalgit.curation.importing.candidate import Candidate, as_list, as_text
from evalgit.curation.importing.records import AGREES, plain_name
from evalgit.curation.importing.sources import mapping, read_typed

_TRAJECTORY = "tool_trajectory_avg_score"
_DEFAULT_CRITERIA = {_TRAJECTORY: 1, "response_match_score": 0.8}
_ON_THE_RESPONSE = ("response_match_score", "final_response_match_v2")
_MATCH_TYPES = {"0": "exact", "1": "in_order", "2": "any_order"}
# A step's `args` allow further arguments, and ADK does not.
_SAME_ARGUMENTS = (
    'import json, sys; calls = json.load(sys.stdin.buffer)["trajectory"] or []; '
    'sys.exit([call["input"] or {} for call in calls] != json.loads(sys.argv[1]))'
)


def is_evalset(data: dict[str, Any]) -> bool:
    return "eval_cases" in map(plain_name, data)


def read_evalset(path: str, data: dict[str, Any]) -> Iterator[Candidate]:
    config = os.path.join(os.path.dirname(path), "test_config.json")
    given = _fields(read_typed(config), config).get("criteria") if os.path.isfile(config) else None
    criteria = mapping(given, config) or _DEFAULT_CRITERIA
    for number, item in enumerate(as_list(_fields(data, path).get("eval_cases")), 1):
        yield _candidate(
            _fields(item, f"{path}, case {number}"), f"{path}, case {number}", criteria
        )


def _fields(value: Any, where: str) -> dict[str, Any]:
    """ADK takes each name in camel case too, and writes null for what is absent."""
    return {plain_name(k): item for k, item in mapping(value, where).items() if item is not None}


def _candidate(rest: dict[str, Any], where: str, criteria: dict[str, Any]) -> Candidate:
    candidate = Candidate(where)
    candidate.name = as_text(rest.pop("eval_id", ""))
    turns = [_fields(turn, where) for turn in as_list(rest.pop("conversation", None))]
    prompts = [_text(candidate, turn.get("user_content")) for turn in turns]
    if len(turns) > 1:
        candidate.fields["scenario"] = {"turns": [{"input": prompt} for prompt in prompts]}
        answers = [_text(candidate, turn.get("final_response")) for turn in turns[:-1]]
        candidate.lose("ADK scores each turn on its own; the earlier answers", answers)
    elif turns:
        candidate.fields["prompt"] = prompts[0]
    for name, criterion in criteria.items() if turns else ():
        if name == _TRAJECTORY:
            calls = [call for turn in turns for call in _calls(turn, where)]
            _expect_calls(candidate, calls, criterion)
            continue
        answer = _text(candidate, turns[-1].get("final_response"))
        if name in _ON_THE_RESPONSE and answer:
            candidate.fields["assertions"] = [AGREES + answer]
        if name != "final_response_match_v2" or not answer:
            instead = "; a judge compares the answers" * (name in _ON_THE_RESPONSE and bool(answer))
            candidate.lose(f"the criterion `{name}` was left out{instead}", criterion)
    session = _fields(rest.pop("session_input", None), where)
    rest |= {key: session.get(key) for key in ("state", "events")}
    rest["turn_rubrics"] = [each for turn in turns for each in as_list(turn.get("rubrics"))]
    for key, value in rest.items():
        if value and key != "creation_timestamp":
            candidate.lose(f"`{key}`", value)
    return candidate


def _parts(content: Any, where: str) -> list[dict[str, Any]]:
    return [_fields(part, where) for part in as_list(_fields(content, where).get("parts"))]


def _text(candidate: Candidate, content: Any) -> str:
    parts = _parts(content, candidate.where)
    if others := [list(part) for part in parts if part and "text" not in part]:
        candidate.lose("parts that are not text", others)
    return "\n".join(as_text(part["text"]) for part in parts if "text" in part).strip()


def _calls(turn: dict[str, Any], where: str) -> list[dict[str, Any]]:
    data = _fields(turn.get("intermediate_data"), where)
    events = [_fields(event, where) for event in as_list(data.get("invocation_events"))]
    parts = [part for event in events for part in _parts(event.get("content"), where)]
    calls = as_list(data.get("tool_uses")) + [part.get("function_call") for part in parts]
    return [_fields(call, where) for call in calls if call]


def _expect_calls(candidate: Candidate, calls: list[dict[str, Any]], criterion: Any) -> None:
    options = criterion if isinstance(criterion, dict) else {"threshold": criterion}
    options = _fields(options, candidate.where)
    mode = plain_name(str(options.get("match_type", "exact")))
    mode = _MATCH_TYPES.get(mode, mode)
    if options.get("threshold") == 0:  # One turn scores 0 or 1, so any other asks for a match.
        candidate.remark("tool calls, whose threshold is 0", calls)
        return
    if not calls:
        if mode == "exact":
            candidate.limit("tool_calls", 0)
        return
    arguments = [mapping(call.get("args"), candidate.where) for call in calls]
    for call, args in zip(calls, arguments, strict=True):
        given = {key: value for key, value in args.items() if value is not None}
        named = {"args": given} if given and not options.get("ignore_args") else {}
        candidate.add("expected_trajectory", {"tool": as_text(call.get("name")), **named})
    candidate.fields["trajectory_match"] = mode
    if options.get("ignore_args"):
        return
    if mode == "exact":
        words = ["python3", "-c", _SAME_ARGUMENTS, json.dumps(arguments, ensure_ascii=False)]
        candidate.add("check", {"command": shlex.join(words)})
    else:
        candidate.lost.append("a call may have further arguments here, but not in ADK")
