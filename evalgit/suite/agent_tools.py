"""The admission rules on the tools that a case names, when its subject is an agent CLI."""

import re
from collections.abc import Iterator

from evalgit.base.terminal import excerpt
from evalgit.suite.agent_profiles import PROFILES, SHARED_NAME, SHARED_TOOLS
from evalgit.suite.entries import Problem
from evalgit.suite.schema import Case
from evalgit.suite.steps import Step, step

_WHOLE_TOOL = re.compile(r"[\w*][\w*.-]*")
_RECORDED = {name.lower() for name in SHARED_TOOLS}
_RECORDED_AS = {native.lower(): name for native, name in SHARED_NAME.items()}
_RECORDED_AS |= {"exec_command": "Bash", "write_stdin": "Bash", "apply_patch": "Edit|Write"}


def tool_problems(case: Case, agent: str) -> Iterator[Problem]:
    allowed = case.allowed_tools or []
    if faulty := [name for name in allowed if not _WHOLE_TOOL.fullmatch(name)]:
        yield Problem("schema", _not_whole(faulty[0], allowed))
    named = {name.lower() for name in allowed}
    for written in (*(case.expected_trajectory or ()), *(case.forbidden_trajectory or ())):
        if fault := _unknown_argument(step(written), agent):
            yield Problem(
                "teeth", f"no call can match the step `{excerpt(step(written).text)}`: {fault}"
            )
    for ban in map(step, case.forbidden_trajectory or ()):
        text, tools = ban.text, ban.tools
        if ban.is_valid and not any(_can_be_called(each, agent, named) for each in tools):
            cause = f"no call can match the forbidden step `{excerpt(text)}`"
            yield Problem(
                "teeth",
                f"{cause}: {_remedy(min(tools), ban.mapping.tool if ban.mapping else text)}",
            )
        elif tools == {"skill"} and PROFILES[agent].reads_through_shell:
            cause = f"no call can match the forbidden step `{excerpt(text)}`"
            names = [each.partition("=")[2] for each in ban.phrases] if ban.mapping else ban.phrases
            remedy = " ".join(["Skill|Read", *(names or ["SKILL.md"])])
            why = f"{PROFILES[agent].title} reads its skills"
            yield Problem("teeth", f"{cause}: {why}, so write `{excerpt(remedy)}`")


def _unknown_argument(named: Step, agent: str) -> str | None:
    if not (mapping := named.mapping):
        return None
    if mapping.runs and "bash" not in named.tools and named.tools <= _RECORDED:
        return "`runs` needs `tool: Bash`"
    if named.tools == {"bash"} and set(mapping.args or ()) - {"command"}:
        return "the only argument of `Bash` is `command`"
    if PROFILES[agent].reads_through_shell and (keys := set(mapping.args or ())):
        title = PROFILES[agent].title
        if named.tools & {"read", "grep", "glob"} and keys != {"command"}:
            return f"{title} reads through its shell, so write the step as text: `Read FILE`"
        if named.tools == {"edit"} and keys - {"file_path", "patch"}:
            return f"the arguments of an edit by {title} are `file_path` and `patch`"
    if named.tools <= {"read", "edit", "write"} and {"path", "file"} & set(mapping.args or ()):
        return "the file is in the argument `file_path`"
    return None


def _not_whole(faulty: str, allowed: list[str]) -> str:
    # In `[Bash(git add, git commit)]`, YAML has already split the rule at its comma.
    bare = re.sub(r"\([^)]*\)?", "", ",".join(allowed))
    tools = ", ".join(dict.fromkeys(_WHOLE_TOOL.findall(bare))) or "Bash"
    remedy = f"write `allowed_tools: [{excerpt(tools, 200)}]`"
    if "(" in faulty:
        remedy += ", and put the calls that must not happen in `forbidden_trajectory`"
    return f"`allowed_tools` takes whole tools, one to an entry, not `{excerpt(faulty)}`; {remedy}"


def _can_be_called(tool: str, agent: str, allowed: set[str]) -> bool:
    if tool in _RECORDED or tool in _RECORDED_AS:
        return tool in _RECORDED
    if tool.startswith("mcp_"):
        return bool(re.fullmatch("mcp__.+__.+", tool))
    # The tools that a CLI keeps for itself have snake_case names.
    return tool in allowed or (not PROFILES[agent].has_only_given_tools and "_" in tool)


def _remedy(tool: str, text: str) -> str:
    if tool in _RECORDED_AS:
        return f"that tool is recorded as `{_RECORDED_AS[tool]}`, so write that"
    if tool.startswith("mcp_"):
        return "name one tool, as `mcp__SERVER__TOOL`"
    rule = f"a step starts with one of {', '.join(SHARED_TOOLS)} or a tool in `allowed_tools`"
    if text[:1].isupper():  # A tool's name: as a command it would be admitted, and never match.
        return f"{rule}. The agent has no such tool, so correct the name or remove the step"
    return f"{rule}. For a command, write `Bash {excerpt(text)}`"
