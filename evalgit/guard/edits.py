"""What an edit tool's call, a patch for `apply_patch` or a unified diff does to which files."""

import os
import re
from functools import partial
from typing import Any

from evalgit.guard.protected import Place

_SECTION = r"(?m)^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): (.+)\n?"
_DIFF_NAME = r'(?m)^(?:--- |\+\+\+ |rename (?:from|to) |diff --git \S+ )"?([^\t\r\n"]+)'


def _named_files(given: dict[str, Any]) -> list[str]:
    """The files in an edit tool's input."""
    return [given[key] for key in ("file_path", "notebook_path") if given.get(key)]


def _patch_sections(patch: str) -> list[tuple[str, str, str]]:
    """The action, path and body of each section of a patch for `apply_patch`."""
    parts = re.split(_SECTION, patch)
    return list(zip(parts[1::3], map(str.strip, parts[2::3]), parts[3::3], strict=True))


def edited_paths(payload: dict[str, Any]) -> list[str]:
    given = payload.get("tool_input") or {}
    names = _named_files(given)
    if payload.get("tool_name") == "apply_patch":
        names += [path for _, path, _ in _patch_sections(given.get("command", ""))]
    return [os.path.join(payload.get("cwd") or ".", name) for name in names]


def check_edit(given: dict[str, Any], place: Place) -> None:
    for path in _named_files(given):
        place.check_write(path, partial(_edited, given))


def check_patch(patch: str, place: Place) -> None:
    sections = _patch_sections(patch)
    for index, (action, path, body) in enumerate(sections):
        if action == "Delete File":
            place.check_removal(path)
        elif action == "Move to":
            place.check_removal(sections[index - 1][1])
            place.check_write(path)
        else:
            place.check_write(path, partial(_patched, body, action == "Add File"))


def check_diff(diff: str, place: Place) -> None:
    for name in re.findall(_DIFF_NAME, diff):
        place.check_write(re.sub(r"^[ab]/", "", name))


def _edited(given: dict[str, Any], text: str) -> str | None:
    if "content" in given:
        return str(given["content"])
    for edit in given.get("edits", [given]):
        old, new = edit.get("old_string", ""), edit.get("new_string", "")
        if old not in text:
            return None  # The tools also match loosely, so the result is unknown.
        several = any(map(edit.get, ("replace_all", "allow_multiple", "expected_replacements")))
        text = text.replace(old, new, -1 if several else 1)
    return text


def _patched(body: str, is_new: bool, text: str) -> str | None:
    if is_new:
        return _side(body, "+")
    for hunk in re.split(r"(?m)^@@.*\n", body):
        old = _side(hunk, "-")
        if old not in text:
            return None
        new = _side(hunk, "+")
        text = text.replace(old, new, 1) if old else text + new
    return text


def _side(hunk: str, sign: str) -> str:
    return "\n".join(line[1:] for line in hunk.splitlines() if line[:1] in (" ", "", sign))
