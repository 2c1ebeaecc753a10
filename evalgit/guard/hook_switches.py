"""What in an agent's settings file keeps its hooks from running. The guard imports this."""

from collections.abc import Collection, Iterator
from typing import Any

# Claude Code drops a whole file, without a word, for one of these with another type.
CLAUDE_TYPES = {
    "an object": "env permissions hooks statusLine sandbox sandbox.network sandbox.filesystem "
    "enabledPlugins worktree fileSuggestion modelOverrides spinnerVerbs",
    "a list": "permissions.allow permissions.deny permissions.ask "
    "permissions.additionalDirectories companyAnnouncements availableModels claudeMdExcludes "
    "sandbox.excludedCommands",
    "text": "model apiKeyHelper outputStyle language awsAuthRefresh awsCredentialExport agent "
    "plansDirectory otelHeadersHelper autoUpdatesChannel attribution.commit attribution.pr",
    "true or false": "disableAllHooks includeCoAuthoredBy enableAllProjectMcpServers verbose "
    "alwaysThinkingEnabled respectGitignore spinnerTipsEnabled includeGitInstructions fastMode "
    "autoMemoryEnabled showThinkingSummaries showTurnDuration prefersReducedMotion "
    "autoCompactEnabled syntaxHighlightingDisabled skipWebFetchPreflight sandbox.enabled "
    "sandbox.autoAllowBashIfSandboxed sandbox.allowUnsandboxedCommands",
}
_KINDS = {"an object": dict, "a list": list, "text": str, "true or false": bool}
_MODES = ("default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions")
_HOOK_TYPES = ("command", "prompt", "agent", "http", "mcp_tool")
_ABSENT = object()


def switches(settings: dict[str, Any], guard_names: Collection[object] = ()) -> Iterator[str]:
    """The settings that turn the guard off. Gemini lists a hook by its name, if it has one."""
    if settings.get("disableAllHooks"):
        yield "disableAllHooks"
    if _at(settings, "hooksConfig.enabled") not in (_ABSENT, None, True):
        yield "hooksConfig.enabled"
    listed = _at(settings, "hooksConfig.disabled")
    for name in listed if isinstance(listed, list) else [listed]:
        if name in guard_names or "evalgit" in str(name):
            yield "hooksConfig.disabled"


def claude_faults(settings: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each setting for which Claude Code ignores the whole file, and what it has to be."""
    for kind, names in CLAUDE_TYPES.items():
        for name in names.split():
            if (value := _at(settings, name)) is not _ABSENT and type(value) is not _KINDS[kind]:
                yield name, kind
    if not isinstance(settings.get("attribution", {}), dict | bool):
        yield "attribution", "an object"
    if not _is_positive(days := settings.get("cleanupPeriodDays", 1)) or days % 1:
        yield "cleanupPeriodDays", "a whole number above 0"
    if _at(settings, "permissions.defaultMode") not in (_ABSENT, *_MODES):
        yield "permissions.defaultMode", f"one of {', '.join(_MODES)}"
    line = settings.get("statusLine")
    if isinstance(line, dict) and not (line.get("type") == "command" and _is_handler(line)):
        yield "statusLine", 'an object with "type": "command" and a command'
    plugins = settings.get("enabledPlugins")
    for name, value in plugins.items() if isinstance(plugins, dict) else ():
        if not isinstance(value, bool | list):
            yield f"enabledPlugins.{name}", "true or false"
    # In other events it drops only the faulty entry.
    for event in ("hooks.PreToolUse", "hooks.PermissionRequest"):
        groups = _at(settings, event)
        for number, group in enumerate(groups if isinstance(groups, list) else []):
            if not _is_group(group):
                yield f"{event}[{number}]", 'like {"hooks": [{"type": "command", "command": "x"}]}'


def _is_group(group: object) -> bool:
    if not isinstance(group, dict) or not isinstance(group.get("matcher", ""), str):
        return False
    return isinstance(group.get("hooks"), list) and all(map(_is_handler, group["hooks"]))


def _is_handler(hook: object) -> bool:
    if not isinstance(hook, dict) or hook.get("type") not in _HOOK_TYPES:
        return False
    has_command = hook["type"] != "command" or isinstance(hook.get("command"), str)
    return has_command and _is_positive(hook.get("timeout", 1))


def _is_positive(value: Any) -> bool:
    return type(value) in (int, float) and value > 0


def _at(value: Any, name: str) -> Any:
    for key in name.split("."):
        value = value.get(key, _ABSENT) if isinstance(value, dict) else _ABSENT
    return value
