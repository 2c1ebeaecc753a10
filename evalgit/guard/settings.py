"""Whether an edit of a settings file leaves evalgit's hooks working."""

import json
import os
import re
from typing import Any

from evalgit.guard.person_only import GUARD_COMMAND, LOCAL_SETTINGS, SETTINGS

_FRAMEWORK = ".pre-commit-config.yaml"
WIRING = (*SETTINGS.values(), LOCAL_SETTINGS, _FRAMEWORK)


def read_text(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read()


def holds_hooks(text: str) -> bool:
    marks = (GUARD_COMMAND, "id: evalgit", "hook pre-", "hook commit-msg", "evalgit.command")
    return "evalgit" in text and any(mark in text for mark in marks)


def keeps_hooks(name: str, before: str, after: str) -> bool:
    if name.endswith(".json"):
        return _keeps_guard(name, before, after)
    if not holds_hooks(before):
        return True
    if name != _FRAMEWORK:
        return before == after
    kept = _framework_hooks(after)
    return all(hook in kept for hook in _framework_hooks(before))


def switches_off(name: str, before: str, after: str, project: str) -> bool:
    """Whether an edit turns off the guard that is in the settings `project`, which may be these."""
    from evalgit.guard.hook_switches import switches

    names = [hook["name"] for _, _, hook in _guards(_load(name, project)) if hook.get("name")]
    old, new = (set(switches(_load(name, text), names)) for text in (before, after))
    return bool(new - old)


def skips_hooks(skipped: str, root: str) -> bool:
    """Whether a value of SKIP may name one of evalgit's hooks, by its id or its alias."""
    names = set(filter(None, map(str.strip, skipped.split(","))))
    # prek also takes projects and patterns, and a value that is not known is no plain name.
    if any("evalgit" in name or not re.fullmatch(r"\w[\w. -]*", name) for name in names):
        return True
    if not names or "evalgit" not in (text := read_text(os.path.join(root, _FRAMEWORK))):
        return False
    hooks = [hook for hook in _framework_hooks(text) if isinstance(hook, dict)]
    return any(str(hook.get(key)) in names for hook in hooks for key in ("id", "alias"))


def _keeps_guard(name: str, before: str, after: str) -> bool:
    from evalgit.guard.hook_switches import claude_faults

    if switches_off(name, before, after, before):
        return False
    old, new = _load(name, before), _load(name, after)
    if not old:  # A file that is being repaired.
        return holds_hooks(after) or not holds_hooks(before)
    guards, kept = _guards(old), _guards(new)
    is_claudes = name in (SETTINGS["claude"], LOCAL_SETTINGS)
    if guards and is_claudes and any(claude_faults(new)) and not any(claude_faults(old)):
        return False
    return all(guard in kept for guard in guards)


def _load(name: str, text: str) -> dict[str, Any]:
    if name == SETTINGS["gemini"]:
        from evalgit.base.json_text import without_comments

        text = without_comments(text)
    try:
        settings = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}


def _guards(settings: dict[str, Any]) -> list[tuple[str, object, dict[str, Any]]]:
    """Each guard with its event and matcher; none if the hooks are misshapen."""
    try:
        return [
            (event, group.get("matcher"), hook)
            for event, groups in settings["hooks"].items()
            if event in ("PreToolUse", "BeforeTool")
            for group in groups
            for hook in group["hooks"]
            if GUARD_COMMAND in hook.get("command", "")
        ]
    except (AttributeError, KeyError, TypeError):
        return []


def _framework_hooks(text: str) -> list[object]:
    import yaml

    try:
        repos = yaml.safe_load(text)["repos"]
        return [hook for repo in repos for hook in repo["hooks"] if "evalgit" in str(hook)]
    except (yaml.YAMLError, KeyError, TypeError):
        return []
