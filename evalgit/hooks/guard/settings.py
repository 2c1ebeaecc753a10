"""Whether an edit of a settings file leaves evalgit's hooks working."""

import json
import os
from typing import Any

from evalgit.hooks.reserved import GUARD_COMMAND, LOCAL_SETTINGS, SETTINGS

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
        return _keeps_guard(before, after)
    if not holds_hooks(before):
        return True
    if name != _FRAMEWORK:
        return before == after
    kept = _framework_hooks(after)
    return all(hook in kept for hook in _framework_hooks(before))


def _keeps_guard(before: str, after: str) -> bool:
    old, new = _load(before), _load(after)
    if _switched_off(new) and not _switched_off(old):
        return False
    if not old:  # A file that has comments, or is being repaired.
        return holds_hooks(after) or not holds_hooks(before)
    kept = _guards(new)
    return all(guard in kept for guard in _guards(old))


def _load(text: str) -> dict[str, Any]:
    try:
        settings = json.loads(text)
    except ValueError:
        return {}
    return settings if isinstance(settings, dict) else {}


def _switched_off(settings: dict[str, Any]) -> bool:
    gemini = settings.get("hooksConfig")
    gemini = gemini if isinstance(gemini, dict) else {}
    return bool(
        settings.get("disableAllHooks")
        or gemini.get("enabled") is False
        or "evalgit" in str(gemini.get("disabled"))
    )


def _guards(settings: dict[str, Any]) -> list[object]:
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
