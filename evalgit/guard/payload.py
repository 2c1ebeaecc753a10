"""One tool call, in the shape that an agent CLI sends it."""

import json
import os
from typing import Any

from evalgit.guard.edited_paths import named_files
from evalgit.guard.protected import Place, guarded_root
from evalgit.suite.agent_profiles import PROFILES, SHARED_NAME

_SHELLS = {tool: each for each in PROFILES.values() for tool in each.shell_tools}


def check_call(data: bytes) -> None:
    """Raises Denied."""
    call = json.loads(data)
    if call == {}:  # With this, the installed command asks whether evalgit works.
        return
    tool, given = call["tool_name"], call["tool_input"]
    folder = os.path.realpath(call.get("cwd") or ".")
    place = Place(folder, guarded_root(folder))
    if tool in _SHELLS:
        from evalgit.guard.commands import check_script
        from evalgit.guard.scope import Scope

        hookless = _SHELLS[tool].shell_skips_git_hooks
        scope = Scope(place.at(given.get("dir_path") or "."), hookless=hookless)
        check_script(given.get("command", ""), scope)
    elif tool == "apply_patch":
        from evalgit.guard.patches import check_patch

        check_patch(given["command"], place)
    elif SHARED_NAME.get(tool, tool) in ("Edit", "Write"):
        for path in named_files(given):
            place.check_write(path, lambda text: _edited(text, given))


def _edited(text: str, given: dict[str, Any]) -> str | None:
    if "content" in given:
        return str(given["content"])
    for edit in given.get("edits", [given]):
        old, new = edit.get("old_string", ""), edit.get("new_string", "")
        if old not in text:
            return None  # The tools also match loosely, so the result is unknown.
        several = any(map(edit.get, ("replace_all", "allow_multiple", "expected_replacements")))
        text = text.replace(old, new, -1 if several else 1)
    return text
