"""Which files a tool call edits. The guard and `hook edited` both read them here."""

import os
import re
from typing import Any

_SECTION = r"(?m)^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): (.+)\n?"


def named_files(given: dict[str, Any]) -> list[str]:
    """The files in an edit tool's input."""
    return [given[key] for key in ("file_path", "notebook_path") if given.get(key)]


def patch_sections(patch: str) -> list[tuple[str, str, str]]:
    """The action, path and body of each section of a patch for `apply_patch`."""
    parts = re.split(_SECTION, patch)
    return list(zip(parts[1::3], map(str.strip, parts[2::3]), parts[3::3], strict=True))


def edited_paths(payload: dict[str, Any]) -> list[str]:
    given = payload.get("tool_input") or {}
    names = named_files(given)
    if payload.get("tool_name") == "apply_patch":
        names += [path for _, path, _ in patch_sections(given.get("command", ""))]
    return [os.path.join(payload.get("cwd") or ".", name) for name in names]
