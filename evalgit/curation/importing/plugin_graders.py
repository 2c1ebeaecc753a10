"""The graders of `claude plugin eval` as checks. All must pass, as at its default threshold."""

import re
from collections.abc import Callable
from typing import Any

from evalgit.curation.importing.candidate import Candidate, absent, as_text
from evalgit.curation.importing.promptfoo_checks import from_javascript

Grader = dict[str, Any]

# A skill's name, bare or as the CLI's docs anchor it to the `skill` argument.
_ONE_SKILL = re.compile(
    r'("skill"(?:\\s\*| \*)?:(?:\\s\*| \*)?")?(?:\(\?:\[\\w-\]\+:\)\?)?([\w:-]+)(?(1)")'
)
_MOST_CALLS = 20
_MAIN_ARGUMENT = {"Bash": "command", "Skill": "skill", "Agent": "subagent_type", "WebFetch": "url"}
_MAIN_ARGUMENT |= dict.fromkeys(("Read", "Edit", "Write"), "file_path")


def carry_graders(candidate: Candidate, graders: list[Grader]) -> None:
    if len(graders) == 1 and _as_trigger(candidate, graders[0]):
        return
    for grader in graders:
        keys, translate = _TYPES.get(as_text(grader.get("type")), ((), None))
        extras = grader.keys() - {"type", "name", "weight", "arm", *keys}
        if extras or not translate or not translate(candidate, grader):
            candidate.lose("a grader was left out", grader)


def _as_trigger(candidate: Candidate, grader: Grader) -> bool:
    listed = {("1", None): "should_trigger", ("0", "0"): "should_not_trigger"}.get(_bounds(grader))
    skill = _skill_of(grader) if grader.get("type") == "tool_used" else None
    if not (listed and skill and "prompt" in candidate.fields):
        return False
    candidate.fields |= {"skill": skill, listed: [candidate.fields.pop("prompt")]}
    return True


def _regex(candidate: Candidate, grader: Grader) -> bool:
    pattern, target = grader.get("pattern"), grader.get("target", "last_message")
    flags, match = as_text(grader.get("flags") or ""), grader.get("match", "contains")
    if not isinstance(pattern, str) or match not in ("contains", "not_contains") or "y" in flags:
        return False
    is_file = isinstance(target, dict) and target.get("source") == "file" and "path" in target
    if is_file and (match != "contains" or "verification" in candidate.fields):
        return False
    if not is_file and target != "last_message":
        return False
    if {"u", "v"} & set(flags):
        candidate.lose("this regex may mean something else in JavaScript", pattern)
    inline = "".join(flag for flag in "ims" if flag in flags)
    regex = from_javascript(candidate, pattern) + (f"(?{inline})" if inline else "")
    regex += pattern if match == "contains" else absent(pattern)
    if is_file:
        candidate.fields["verification"] = {"file": target["path"], "grep": regex}
    else:
        candidate.add("expected_response_matches", regex)
    return True


def _llm(candidate: Candidate, grader: Grader) -> bool:
    if not isinstance(criteria := grader.get("criteria"), str):
        return False
    candidate.add("assertions", criteria.strip())
    if (focus := grader.get("focus", "last_message")) not in ("last_message", "trace"):
        candidate.lose("the judge is not pointed at this `focus`", focus)
    return True


def _tool_used(candidate: Candidate, grader: Grader) -> bool:
    least, most = _bounds(grader)
    if not (step := _step(candidate, grader)):
        return False
    if (least, most) == ("0", "0"):
        candidate.add("forbidden_trajectory", step)
        return True
    is_ordered = candidate.fields.get("trajectory_match") == "in_order"
    if most or is_ordered or least not in map(str, range(1, _MOST_CALLS + 1)):
        return False
    candidate.add("expected_trajectory", *[step] * int(least))
    candidate.fields["trajectory_match"] = "any_order"
    return True


def _tool_order(candidate: Candidate, grader: Grader) -> bool:
    sides = (grader.get("before"), grader.get("after"))
    before, after = (
        _step(candidate, side if isinstance(side, dict) else {"tool": side}) for side in sides
    )
    if not (before and after) or "expected_trajectory" in candidate.fields:
        return False
    candidate.fields |= {"expected_trajectory": [before, after], "trajectory_match": "in_order"}
    candidate.lose("any two such calls in order now pass, not only the first of each", grader)
    return True


def _file_exists(candidate: Candidate, grader: Grader) -> bool:
    """The workspace starts empty, so a file that has changed is one that was made."""
    field = {"true": "changed", "false": "unchanged"}.get(as_text(grader.get("exists", "true")))
    if not field or not isinstance(path := grader.get("path"), str):
        return False
    candidate.add(field, "/" + path.removeprefix("./").replace("[", r"\["))
    return True


def _step(candidate: Candidate, grader: Grader) -> Any:
    """`input_match` is a regex on the JSON of all of a call's arguments."""
    if not isinstance(tool := grader.get("tool"), str):
        return None
    if not (pattern := grader.get("input_match")):
        return tool
    if skill := _skill_of(grader):
        return {"tool": tool, "args": {"skill": {"matches": f"(^|:){skill}$"}}}
    if tool not in _MAIN_ARGUMENT:
        return None
    candidate.lose(f"this regex now sees only the `{_MAIN_ARGUMENT[tool]}` of {tool}", pattern)
    return {"tool": tool, "args": {_MAIN_ARGUMENT[tool]: {"matches": as_text(pattern)}}}


def _skill_of(grader: Grader) -> str | None:
    found = _ONE_SKILL.fullmatch(as_text(grader.get("input_match") or ""))
    return found[2] if found and grader.get("tool") == "Skill" else None


def _bounds(grader: Grader) -> tuple[str, str | None]:
    most = grader.get("max")
    return as_text(grader.get("min", "1")), None if most is None else as_text(most)


_TYPES: dict[str, tuple[tuple[str, ...], Callable[[Candidate, Grader], bool] | None]] = {
    "regex": (("pattern", "flags", "match", "target"), _regex),
    "llm": (("criteria", "focus"), _llm),
    "tool_used": (("tool", "input_match", "min", "max"), _tool_used),
    "tool_order": (("before", "after"), _tool_order),
    "file_exists": (("path", "exists"), _file_exists),
}
