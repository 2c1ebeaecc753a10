"""Which files a tool call edited."""

import os
import re
from typing import Any


def edited_paths(payload: dict[str, Any]) -> list[str]:
    given = payload.get("tool_input") or {}
    names = [given[key] for key in ("file_path", "notebook_path") if given.get(key)]
    if payload.get("tool_name") == "apply_patch":
        header = r"(?m)^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$"
        names += re.findall(header, given.get("command", ""))
    return [os.path.join(payload.get("cwd") or ".", name) for name in names]
