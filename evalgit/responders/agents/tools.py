"""One set of names for the tools of all three CLIs. They are Claude Code's."""

import re
from fnmatch import fnmatchcase
from typing import Any

from evalgit.responders.agents.shell_reads import reads

Call = tuple[str, Any]

READ_ONLY = ("Read", "Grep", "Glob", "Skill", "Agent", "TodoWrite")
TOOL_NAME = re.compile(r"[\w*][\w*.-]*")

_NATIVE = {
    "Bash": ("Monitor", "PowerShell", "run_shell_command"),
    "Edit": ("NotebookEdit", "MultiEdit", "replace"),
    "Write": ("write_file",),
    "Read": ("read_file", "read_many_files", "view_image"),
    "Grep": ("grep_search",),
    "Glob": ("glob", "list_directory"),
    "Skill": ("activate_skill",),
    "Agent": ("Task", "invoke_agent", "spawn_agent"),
    "TodoWrite": ("write_todos", "update_plan"),
    "WebFetch": ("web_fetch",),
    "WebSearch": ("google_web_search", "web_search"),
}
_SHARED = {native: name for name, natives in _NATIVE.items() for native in natives}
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
    if agent == "codex":
        tool = tool.removeprefix("collaboration")
    if tool in _BOOKKEEPING:
        return []
    name = _SHARED.get(tool, tool)
    if not isinstance(given, dict):
        return [(name, given)]
    command = str(given.get("command", ""))
    if tool == "apply_patch":
        return _patched_files(command) or [("Edit", {"patch": command})]
    if name == "Bash":
        parts = reads(command) if agent == "codex" else []
        return [(kind, {"command": text}) for kind, text in parts or [("Bash", command)]]
    if name in ("Edit", "Write"):
        given = {key: value for key, value in given.items() if key not in _COMMENTARY}
    return [(name, given)]


def permits(allowed: list[str], tool: str) -> bool:
    return any(fnmatchcase(tool.lower(), pattern.lower()) for pattern in allowed)


def native_names(name: str) -> tuple[str, ...]:
    return _NATIVE[name]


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
