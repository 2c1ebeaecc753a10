"""The calls of each CLI, under the names that all of them share."""

import re
from fnmatch import fnmatchcase
from typing import Any

from evalgit.agents.shell_reads import reads
from evalgit.suite.agent_profiles import PROFILES, SHARED_NAME

Call = tuple[str, Any]

# How a CLI runs its own conversation. These act on nothing, so they are not calls.
_BOOKKEEPING = frozenset(
    (
        *("ToolSearch", "update_topic", "complete_task", "wait_agent", "list_agents"),
        *("close_agent", "send_message", "followup_task", "interrupt_agent", "send_input"),
        *("list_agent_models", "list_background_processes", "read_background_output"),
    )
)
# The model's words about a call. A step must match what it did, not what it said.
_COMMENTARY = ("description", "instruction")
_PATCHED_FILE = re.compile(r"^[ \t]*\*\*\* (Add|Update|Delete) File: (.+?)\s*$", re.MULTILINE)


def shared_calls(agent: str, tool: str, given: Any) -> list[Call]:
    """What a native call amounts to. A patch or a list of commands may be several calls."""
    tool = tool.removeprefix(PROFILES[agent].tool_prefix)
    if tool in _BOOKKEEPING:
        return []
    name = SHARED_NAME.get(tool, tool)
    if not isinstance(given, dict):
        return [(name, given)]
    command = str(given.get("command", ""))
    if tool == "apply_patch":
        return _patched_files(command) or [("Edit", {"patch": command})]
    if name == "Bash":
        parts = reads(command) if PROFILES[agent].reads_through_shell else []
        return [(kind, {"command": text}) for kind, text in parts or [("Bash", command)]]
    if name in ("Edit", "Write"):
        given = {key: value for key, value in given.items() if key not in _COMMENTARY}
    return [(name, given)]


def permits(allowed: list[str], tool: str) -> bool:
    return any(fnmatchcase(tool.lower(), pattern.lower()) for pattern in allowed)


def _patched_files(patch: str) -> list[Call]:
    parts = _PATCHED_FILE.split(patch.rstrip().removesuffix("*** End Patch"))
    calls: list[Call] = []
    for action, path, text in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if action == "Add":
            content = "".join(f"{line[1:]}\n" for line in text.split("\n") if line)
            calls.append(("Write", {"file_path": path, "content": content}))
        else:
            change = text.strip("\n") if action == "Update" else "*** Delete File"
            calls.append(("Edit", {"file_path": path, "patch": change}))
    return calls
